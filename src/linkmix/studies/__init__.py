"""Experiments: grids of runs, and the reproduction of published results."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linkmix.studies.results import Results
    from linkmix.studies.running import run_study
    from linkmix.studies.study import Study
    from linkmix.studies.study_file import read_study

__all__ = ["Results", "Study", "read_study", "run_study"]

# Names load on first use, so that a worker process imports no more than its task needs.
_HOMES = {
    "Results": "results",
    "Study": "study",
    "read_study": "study_file",
    "run_study": "running",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
