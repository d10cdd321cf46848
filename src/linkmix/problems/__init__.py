"""Spaces, problem types and benchmark families."""

from linkmix.problems.benchmarks import HIFF, NK, OneMax, Trap
from linkmix.problems.function_sum import FunctionSum
from linkmix.problems.generators import GENERATORS, generate
from linkmix.problems.maxsat import MaxSat
from linkmix.problems.pairwise import Ising, MaxCut, Quadratic
from linkmix.problems.problem import BlackBox, Problem
from linkmix.problems.sums import Sum, TableSum
from linkmix.space import Space

__all__ = [
    "GENERATORS",
    "HIFF",
    "NK",
    "BlackBox",
    "FunctionSum",
    "Ising",
    "MaxCut",
    "MaxSat",
    "OneMax",
    "Problem",
    "Quadratic",
    "Space",
    "Sum",
    "TableSum",
    "Trap",
    "generate",
]
