"""Problems of other libraries, recognized by their attributes."""

import math
from functools import partial
from typing import Any

import numpy as np

from linkmix.errors import InputError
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
    low = low.astype(np.int64)
    wrapped = BlackBox(
        partial(_call_shifted, problem, low),
        high - low + 1,
        meta.optimization_type.name.lower(),
        problem.optimum.y if math.isfinite(problem.optimum.y) else None,
    )
    wrapped.name = f"ioh {meta.name}, instance {meta.instance}"
    return wrapped


def _call_shifted(problem: Any, low: np.ndarray, x: Any) -> float:
    return problem((low + x).tolist())
