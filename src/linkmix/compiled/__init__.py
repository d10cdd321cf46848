"""What kernels are written with: decorators, structs, random numbers and machine operations."""

from linkmix.compiled.clock import clock
from linkmix.compiled.intrinsics import call, popcount
from linkmix.compiled.jit import Kernel, helper, jit, jit_sums, kernel
from linkmix.compiled.random import Stream, below, shuffle_step, stream_seed
from linkmix.compiled.structs import (
    Floats,
    Floats2D,
    GeneRows,
    Genes,
    Indices,
    Ints,
    Ints2D,
    Struct,
    struct,
)

__all__ = [
    "Floats",
    "Floats2D",
    "GeneRows",
    "Genes",
    "Indices",
    "Ints",
    "Ints2D",
    "Kernel",
    "Stream",
    "Struct",
    "below",
    "call",
    "clock",
    "helper",
    "jit",
    "jit_sums",
    "kernel",
    "popcount",
    "shuffle_step",
    "stream_seed",
    "struct",
]
