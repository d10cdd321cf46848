"""A digest of what an algorithm or a problem does, the same in every process."""

import hashlib
import re
from collections.abc import Mapping, Set
from functools import cache, cached_property
from importlib.metadata import distributions
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from linkmix.fingerprint.modules import imported_sources, installed

_BOOKKEEPING = re.compile(r"_abc_impl|__\w+__")


def fingerprint(thing: Any) -> str:
    """Follows fields, closures and the user's own code. Installed code counts by its name."""
    return _digest(thing, {})


@cache
def release() -> str:
    """The version of linkmix, which stands for its code."""
    return next((each.version for each in distributions(name="linkmix")), "not installed")


def _digest(thing: Any, seen: dict[int, tuple[str, Any]]) -> str:
    """`seen` also keeps each object alive, so that no other gets its id."""
    if id(thing) in seen:
        return seen[id(thing)][0]
    digest = hashlib.sha256(type(thing).__name__.encode())
    if isinstance(thing, bytes):
        digest.update(thing)
    elif isinstance(thing, str | int | float | complex | None):
        digest.update(ascii(thing).encode())
    else:
        seen[id(thing)] = "itself", thing
        parts = [_digest(part, seen) for part in _parts(thing)]
        digest.update("".join(sorted(parts) if isinstance(thing, Set) else parts).encode())
        seen[id(thing)] = digest.hexdigest()[:32], thing
    return digest.hexdigest()[:32]


def _parts(thing: Any) -> Any:
    if type(thing) in (list, tuple, set, frozenset):
        return thing
    if type(thing) is dict:
        return list(thing.items())
    if isinstance(thing, np.ndarray):
        content = thing.tolist() if thing.dtype.hasobject else thing.tobytes()
        return str(thing.dtype), thing.shape, content
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_consts, thing.co_names
    if isinstance(thing, ModuleType):
        return [thing.__name__ if installed(thing.__name__) else members(vars(thing))]
    if isinstance(thing, type):
        if installed(thing.__module__):
            return [thing.__qualname__]
        return thing.__bases__, members(vars(thing))
    if isinstance(thing, FunctionType):
        return _function_parts(thing)
    if isinstance(thing, staticmethod | classmethod):
        return [thing.__func__]
    if isinstance(thing, property | cached_property):
        return [thing.fget if isinstance(thing, property) else thing.func]
    if hasattr(thing, "__wrapped__"):  # compiled by Numba, or cached
        return [thing.__wrapped__]
    return _state(thing)


def _function_parts(function: FunctionType) -> list:
    closure = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
    if installed(function.__globals__.get("__name__")):
        return [function.__qualname__, closure]
    scope = function.__globals__
    used = {name: scope[name] for name in global_names(function.__code__) if name in scope}
    parts = [function.__code__, function.__defaults__, function.__kwdefaults__, closure, used]
    return [*parts, imported] if (imported := imported_sources(function)) else parts


def global_names(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in global_names(each))]


def members(scope: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: member
        for name, member in scope.items()
        if isinstance(member, FunctionType) or not _BOOKKEEPING.fullmatch(name)
    }


def _state(thing: Any) -> list:
    """What pickle would keep, or else the object's own description."""
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:
        return [type(thing), re.sub(r"0x[0-9a-fA-F]+", "", repr(thing))]
    if isinstance(reduced, str):
        return [reduced]
    make, arguments, state, items, pairs = [*reduced, None, None, None][:5]
    if isinstance(state, dict):  # what an object has cached says only that it was used
        state = {name: state[name] for name in state if not _cached(type(thing), name)} or None
    return [make, arguments, state, list(items or ()), list(pairs or ())]


def _cached(kind: type, name: Any) -> bool:
    return isinstance(getattr(kind, str(name), None), cached_property)
