"""A fingerprint for each named part of a function or an object.

An objective may count its calls or fill a cache. With a digest for each part, those that it
changes itself can be left out, and a message can name the part that the user changed.
"""

import random
from collections.abc import Collection, Mapping
from functools import cached_property, partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from linkmix.fingerprint.digest import fingerprint, global_names, members
from linkmix.fingerprint.modules import imported_sources, installed

_SEPARATOR = " > "
_MAX_ENTRIES = 100  # a longer list or dict is one part
_MAX_DEPTH = 12
_RANDOM = np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random


def fingerprint_parts(things: Mapping[str, Any]) -> dict[str, str]:
    """A digest for each path, such as "objective > weights"."""
    digests: dict[str, str] = {}
    seen: dict[int, Any] = {}
    queue = [(name, thing, 0) for name, thing in things.items()]
    for path, thing, depth in queue:
        inner = _named_parts(thing) if depth < _MAX_DEPTH else None
        if inner is None:
            digests[path] = fingerprint(thing)[:16]
            continue
        # Attributes come and go as an object is used, but a list or dict that grows has changed.
        digests[path] = fingerprint(list(inner) if type(thing) in (list, tuple, dict) else "")[:16]
        if id(thing) not in seen:  # its first path has its parts
            seen[id(thing)] = thing
            queue += [
                (f"{path}{_SEPARATOR}{name}", part, depth + 1) for name, part in inner.items()
            ]
    return digests


def changed_parts(
    old: Mapping[str, str], new: Mapping[str, str], ignored: Collection[str]
) -> list[str]:
    """The paths whose digests differ, except the ignored ones and those below any of these."""
    differing = {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}
    covering = differing | set(ignored)
    return sorted(path for path in differing - set(ignored) if covering.isdisjoint(_above(path)))


def _above(path: str) -> list[str]:
    names = path.split(_SEPARATOR)
    return [_SEPARATOR.join(names[:end]) for end in range(1, len(names))]


def _named_parts(thing: Any) -> dict[str, Any] | None:
    """None for what is digested whole."""
    if isinstance(thing, _RANDOM):  # it differs in each run, and means the same
        return {}
    if isinstance(thing, FunctionType):
        return _function_parts(thing)
    if isinstance(thing, MethodType):
        return {"function": thing.__func__, "self": thing.__self__}
    if isinstance(thing, partial):
        return {"function": thing.func, "arguments": thing.args, "keywords": thing.keywords}
    if isinstance(thing, staticmethod | classmethod):
        return {"function": thing.__func__}
    if isinstance(thing, property | cached_property):
        return {"function": thing.fget if isinstance(thing, property) else thing.func}
    if type(thing) in (list, tuple) and len(thing) <= _MAX_ENTRIES:
        plain = all(isinstance(each, str | int | float | None) for each in thing)
        return None if plain else {str(i): each for i, each in enumerate(thing)}
    if type(thing) is dict and len(thing) <= _MAX_ENTRIES:
        return dict(thing) if all(isinstance(key, str) for key in thing) else None
    if isinstance(thing, ModuleType):
        return None if installed(thing.__name__) else members(vars(thing))
    if isinstance(thing, type):
        return (
            None
            if installed(thing.__module__)
            else {"bases": thing.__bases__, **members(vars(thing))}
        )
    if hasattr(type(thing), "__call__") and hasattr(thing, "__wrapped__"):  # noqa: B004
        return {"function": thing.__wrapped__}  # compiled by Numba, or cached
    # An object that derives from a built-in type has content beyond its attributes.
    own = all(not installed(kind.__module__) for kind in type(thing).__mro__[:-1])
    if own and hasattr(thing, "__dict__") and type(thing) is not object:
        return {"class": type(thing), **vars(thing)}
    return None


def _function_parts(function: FunctionType) -> dict[str, Any]:
    code, scope = function.__code__, function.__globals__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    closure = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
    if installed(scope.get("__name__")):
        return {"its name": f"{function.__module__}.{function.__qualname__}", **closure}
    return {
        **{name: scope[name] for name in global_names(code) if name in scope},
        **closure,
        "its code": code,
        "its defaults": (function.__defaults__, function.__kwdefaults__),
        "its imports": imported_sources(function),
    }
