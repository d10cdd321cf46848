"""Discrete black-box optimization by linkage learning and optimal mixing."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linkmix import algorithms, engine, formats, linkage, problems
    from linkmix.api import Optimizer, Result, export_journal, maximize, minimize, preset, solve
    from linkmix.errors import InputError
    from linkmix.formats import read_problem

__all__ = [
    "InputError",
    "Optimizer",
    "Result",
    "algorithms",
    "engine",
    "export_journal",
    "formats",
    "linkage",
    "maximize",
    "minimize",
    "preset",
    "problems",
    "read_problem",
    "solve",
]

# Names load on first use, so that `linkmix --help` and worker processes start without Numba.
_MODULES = {"algorithms", "engine", "formats", "linkage", "problems"}
_HOMES = {"InputError": "errors", "read_problem": "formats"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'linkmix' has no attribute {name!r}")
    if name in _MODULES:
        return importlib.import_module(f"linkmix.{name}")
    return getattr(importlib.import_module(f"linkmix.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
