"""Problems of other libraries, recognized by their attributes."""

import math
from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.objective import name_of
from linkmix.problems.problem import BlackBox, Problem


def as_problem(problem: Any) -> Problem:
    if isinstance(problem, Problem):
        return problem
    if all(hasattr(problem, name) for name in ("meta_data", "bounds", "optimum")):
        return _from_ioh(problem)
    raise InputError(
        f"solve takes a problem, not {problem!r:.80}; use read_problem for a file, "
        "and maximize or minimize for a function"
    )


def _from_ioh(problem: Any) -> BlackBox:
    """An IOHexperimenter problem, where gene g stands for the value `bounds.lb + g`."""
    meta, low, high = problem.meta_data, problem.bounds.lb, problem.bounds.ub
    if low.dtype.kind != "i":
        raise InputError(f"solve takes ioh's integer problems, and {meta.name} is real-valued")
    wrapped = BlackBox(
        _Shifted(problem),
        high.astype(np.int64) - low + 1,
        meta.optimization_type.name.lower(),
        problem.optimum.y if math.isfinite(problem.optimum.y) else None,
    )
    wrapped.name = name_of(problem)
    return wrapped


class _Shifted:
    def __init__(self, problem: Any) -> None:
        self._problem, self._low = problem, problem.bounds.lb
        self.name = f"{name_of(problem)}, from its lower bounds"

    def __call__(self, x: np.ndarray) -> float:
        return self._problem((self._low + x).tolist())
