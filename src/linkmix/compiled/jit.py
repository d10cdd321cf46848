"""Decorators that compile on first use, and keep the code on disk until its sources change."""

import ctypes
import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba import types
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc

F = TypeVar("F", bound=Callable[..., Any])

_SOURCES = Path(__file__).parents[2]
_OPTIONS = {"error_model": "numpy"}


def jit(function: F) -> F:
    """Compile a function of arrays and numbers that Python calls. It releases the GIL."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    _keep_on_disk(dispatcher, function)
    return dispatcher


def helper(function: F) -> F:
    """Compile a function that only compiled code calls. It cannot allocate arrays."""
    return numba.njit(
        no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, _nrt=False, **_OPTIONS
    )(function)


class Kernel:
    """A compiled function from structs to an integer, for Python and for `call` by address."""

    def __init__(self, function: Callable[..., int], foreign: bool = False) -> None:
        """A `foreign` kernel wraps a user's function: it may allocate, and is not stored."""
        self._function = function
        self._foreign = foreign
        parameters = inspect.signature(function).parameters.values()
        self._structs = [parameter.annotation for parameter in parameters]

    @cached_property
    def _compiled(self) -> CFunc:
        signature = tuple(kind.numba_type for kind in self._structs), types.int64
        options = {**_OPTIONS, "_nrt": self._foreign}
        compiled = CFunc(self._function, signature, locals={}, options=options)
        if not self._foreign:
            _keep_on_disk(compiled, self._function)
        compiled.compile()
        return compiled

    @cached_property
    def address(self) -> int:
        return int(self._compiled.address or 0)

    @cached_property
    def run(self) -> Callable[..., int]:
        """Call while holding the GIL. An exception from Python code inside is raised as itself."""
        return self._bind(ctypes.PYFUNCTYPE)

    @cached_property
    def run_without_gil(self) -> Callable[..., int]:
        return self._bind(ctypes.CFUNCTYPE)

    def _bind(self, prototype: Any) -> Callable[..., int]:
        return prototype(ctypes.c_int64, *map(ctypes.POINTER, self._structs))(self.address)


def kernel(function: Callable[..., int]) -> Kernel:
    """Make a `Kernel` of a function whose parameters are annotated with struct classes."""
    return Kernel(function)


class _Cache(FunctionCache):
    """Numba's cache looks at the function's own file only; this one follows its imports too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _stamp(Path(inspect.getfile(function)))
        self._cache_file._source_stamp = stamp, numba.config.BOUNDSCHECK

    def load_overload(self, signature: Any, context: Any) -> Any:
        loaded = super().load_overload(signature, context)
        if loaded is None:
            _announce("once for each installation")
        return loaded


def _keep_on_disk(compiled: Any, function: Callable[..., Any]) -> None:
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _announce("in each process: no folder is writable; set NUMBA_CACHE_DIR")


@cache
def _announce(when: str) -> None:
    print(f"linkmix: compiling kernels ({when})", file=sys.stderr)


def _stamp(path: Path) -> str:
    """A digest of a source file and of all that it imports from this package."""
    paths, digest = [path], hashlib.sha256()
    for each in paths:
        own, imported = _scan(each)
        digest.update(own)
        paths += [other for other in imported if other not in paths]
    return digest.hexdigest()


@cache
def _scan(path: Path) -> tuple[bytes, list[Path]]:
    source = path.read_bytes()
    modules = re.findall(rb"^from (linkmix[\w.]*) import", source, re.MULTILINE)
    bases = [_SOURCES.joinpath(*module.decode().split(".")) for module in dict.fromkeys(modules)]
    imported = [
        base / "__init__.py" if base.is_dir() else base.with_suffix(".py") for base in bases
    ]
    return hashlib.sha256(source).digest(), imported
