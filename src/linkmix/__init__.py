"""Discrete black-box optimization by linkage learning and optimal mixing."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linkmix import algorithms, engine, formats, linkage, problems, studies
    from linkmix.api import (
        Optimizer,
        ParetoResult,
        Result,
        export_journal,
        maximize,
        minimize,
        pareto,
        preset,
        read_journal,
        solve,
    )
    from linkmix.errors import InputError
    from linkmix.formats import read_problem
    from linkmix.offline.learning import learn_linkage
    from linkmix.offline.result import LearnedLinkage
    from linkmix.plots.run import plot_result
    from linkmix.space import Choice, Count, Integer, Real, Total
    from linkmix.studies import Study, run_study

__all__ = [
    "Choice",
    "Count",
    "InputError",
    "Integer",
    "LearnedLinkage",
    "Optimizer",
    "ParetoResult",
    "Real",
    "Result",
    "Study",
    "Total",
    "algorithms",
    "engine",
    "export_journal",
    "formats",
    "learn_linkage",
    "linkage",
    "maximize",
    "minimize",
    "pareto",
    "plot_result",
    "preset",
    "problems",
    "read_journal",
    "read_problem",
    "run_study",
    "solve",
    "studies",
]

# Names load on first use, so that `linkmix --help` and worker processes start without Numba.
_MODULES = {"algorithms", "engine", "formats", "linkage", "problems", "studies"}
_HOMES = {
    "Choice": "space",
    "Count": "space",
    "Total": "space",
    "Integer": "space",
    "Real": "space",
    "InputError": "errors",
    "read_problem": "formats",
    "plot_result": "plots.run",
    "Study": "studies",
    "learn_linkage": "offline.learning",
    "LearnedLinkage": "offline.result",
    "run_study": "studies",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'linkmix' has no attribute {name!r}")
    if name in _MODULES:
        return importlib.import_module(f"linkmix.{name}")
    return getattr(importlib.import_module(f"linkmix.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
