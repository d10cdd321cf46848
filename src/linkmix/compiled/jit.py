"""Decorators that compile on first use, and keep the code on disk until its sources change.

With NUMBA_DISABLE_JIT=1 they leave every function as Python, for a debugger.
"""

import ctypes
import inspect
import sys
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba import types

from linkmix.compiled.interrupts import hold_signals_while_compiling
from linkmix.compiled.numba_internals import NO_ALLOCATION, InlineOnly, c_function, keep_on_disk
from linkmix.compiled.sources import stamp

F = TypeVar("F", bound=Callable[..., Any])

INTERPRETED = bool(numba.config.DISABLE_JIT)
interpreted_kernels: dict[int, Callable[..., int]] = {}  # by what stands for their address
# Unless `fastmath` is given, a function takes it from its first caller.
_OPTIONS = {"error_model": "numpy", "fastmath": False}

hold_signals_while_compiling()


def jit(function: F, **options: Any) -> F:
    """Compile a function of arrays and numbers that Python calls. It releases the GIL."""
    if INTERPRETED:
        return _with_silent_overflow(function)
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS | options)(function)
    _store(dispatcher, _stamp_of(function))
    return dispatcher


def jit_sums(function: F) -> F:
    """As `jit`, but sums may be taken in any fixed order, so that they use vector instructions."""
    return jit(function, fastmath={"reassoc", "contract"})


def helper(function: F) -> F:
    """Compile a function that only compiled code calls. It cannot allocate arrays."""
    inlined = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return numba.njit(pipeline_class=InlineOnly, **inlined, **_OPTIONS, **NO_ALLOCATION)(function)


class Kernel:
    """A compiled function from structs to an integer, for Python and for `call` by address."""

    def __init__(self, function: Callable[..., int], foreign: bool = False) -> None:
        """A `foreign` kernel wraps a user's function: it may allocate, and is not stored."""
        self._function = function
        self._foreign = foreign
        # Taken now: by the first use, the files may no longer hold the code that was imported.
        self._stamp = None if foreign else _stamp_of(function)
        parameters = inspect.signature(function).parameters.values()
        self._structs = [parameter.annotation for parameter in parameters]

    @cached_property
    def _compiled(self) -> Any:
        signature = tuple(kind.numba_type for kind in self._structs), types.int64
        options = _OPTIONS if self._foreign else _OPTIONS | NO_ALLOCATION
        compiled = c_function(self._function, signature, dict(options))
        _store(compiled, self._stamp)
        compiled.compile()
        return compiled

    @cached_property
    def address(self) -> int:
        if INTERPRETED:
            interpreted_kernels[id(self._function)] = self._function
            return id(self._function)
        return int(self._compiled.address or 0)

    @cached_property
    def run(self) -> Callable[..., int]:
        """Call while holding the GIL. An exception from Python code inside is raised as itself."""
        return self._bind(ctypes.PYFUNCTYPE)

    @cached_property
    def run_without_gil(self) -> Callable[..., int]:
        return self._bind(ctypes.CFUNCTYPE)

    def _bind(self, prototype: Any) -> Callable[..., int]:
        if INTERPRETED:
            return _with_silent_overflow(self._function)
        return prototype(ctypes.c_int64, *map(ctypes.POINTER, self._structs))(self.address)


def kernel(function: Callable[..., int]) -> Kernel:
    """Make a `Kernel` of a function whose parameters are annotated with struct classes."""
    return Kernel(function)


def _with_silent_overflow(function: F) -> F:
    """Hashes and random streams wrap around on purpose, which NumPy would warn about."""
    return np.errstate(all="ignore")(function)


def _stamp_of(function: Callable[..., Any]) -> str | None:
    """The digest of a function's sources, or None if it has no file, as at a prompt."""
    path = Path(inspect.getfile(function))
    return stamp(path) if path.is_file() else None


def _store(compiled: Any, stamp: str | None) -> None:
    if stamp is None:
        return
    try:
        keep_on_disk(compiled, stamp, on_miss=partial(_announce, "once for each installation"))
    except RuntimeError:
        _announce("in each process: no folder is writable; set NUMBA_CACHE_DIR")


@cache
def _announce(when: str) -> None:
    print(f"linkmix: compiling kernels ({when})", file=sys.stderr)
