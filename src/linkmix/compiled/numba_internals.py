"""Every use of a name that Numba does not promise to keep.

The tests in `test_compiled.py` fail if one of them changes, and `pyproject.toml` caps Numba at the
newest release that has passed them.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.ccallback import CFunc
from numba.core.cgutils import create_struct_proxy, intp_t, voidptr_t
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.errors import NumbaError
from numba.core.event import Event, Listener, register
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr

__all__ = [
    "COMPILER_LOCK",
    "COMPILER_PASS",
    "NO_ALLOCATION",
    "AttributeTemplate",
    "Event",
    "InlineOnly",
    "Listener",
    "NumbaError",
    "array_view",
    "c_function",
    "create_struct_proxy",
    "infer_getattr",
    "intp_t",
    "keep_on_disk",
    "lower_getattr_generic",
    "lower_setattr_generic",
    "register",
    "voidptr_t",
]

COMPILER_LOCK, COMPILER_PASS = "numba:compiler_lock", "numba:run_pass"  # kinds of event
NO_ALLOCATION = {"_nrt": False}  # an option that also removes all reference counting


class _Unassembled(JITCodeLibrary):
    """Code that its callers link in, and then optimize and assemble as a part of their own."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # a copy, which keeps the functions
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM emits no code for it
        super()._finalize_specific()


class InlineOnly(Compiler):
    """A pipeline for helpers. Numba's own makes machine code of each, which nothing would run."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Unassembled(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def c_function(function: Callable[..., Any], signature: tuple, options: dict[str, Any]) -> Any:
    """Like `numba.cfunc`, but compiling waits for `compile`, so that a cache can be set first."""
    return CFunc(function, signature, locals={}, options=options)


def array_view(context: Any, builder: Any, kind: Any, **layout: Any) -> Any:
    """Generate an array that does not own its `data`, with a `shape`, `strides` and `itemsize`."""
    array = context.make_array(kind)(context, builder)
    context.populate_array(array, meminfo=None, **layout)
    return array._getvalue()


class _LabelledFiles(IndexDataCacheFile):
    """Each file says what it was compiled from.

    Numba writes its index first, and numbers the files in turn. So after a kill, or while another
    process compiles, the index can point to the code of older sources or of other argument types.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, ((self._source_stamp, key), data))

    def load(self, key: Any) -> Any:
        stored = super().load(key)
        return stored[1] if stored and stored[0] == (self._source_stamp, key) else None


def keep_on_disk(compiled: Any, stamp: str, on_miss: Callable[[], None]) -> None:
    """Store the machine code, and reuse it while `stamp` stays the same.

    Numba's own stamp covers only the function's file. RuntimeError means no folder is writable.
    """

    class Cache(FunctionCache):
        def load_overload(self, signature: Any, context: Any) -> Any:
            loaded = super().load_overload(signature, context)
            if loaded is None:
                on_miss()
            return loaded

    cache = Cache(compiled.__wrapped__)
    place = cache.cache_path, cache._impl.filename_base
    _replace(cache, "_cache_file", _LabelledFiles(*place, (stamp, numba.config.BOUNDSCHECK)))
    _replace(compiled, "_cache", cache)


def _replace(owner: Any, name: str, value: Any) -> None:
    """Set a private attribute of Numba's, and fail if it no longer exists under that name."""
    if not hasattr(owner, name):
        raise ImportError(f"linkmix does not work with Numba {numba.__version__}: {name} is gone")
    setattr(owner, name, value)
