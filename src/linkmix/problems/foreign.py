"""Problems of other libraries, recognized by their attributes."""

from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.objective import name_of
from linkmix.problems.dimod_models import from_dimod, is_dimod_model
from linkmix.problems.extremes import refuse_hidden_terms
from linkmix.problems.function_sum import FunctionSum
from linkmix.problems.problem import BlackBox, Problem
from linkmix.problems.sums import Sum

# ioh states too low an optimum for some problems, such as ConcatenatedTrap and MIS, and a run that
# stopped there would miss better solutions. In these, every term is at its best at the optimum.
_TRUE_OPTIMA = {"OneMax", "LeadingOnes", "Linear", "IsingRing", "IsingTorus", "IsingTriangular"}


def as_problem(problem: Any) -> Problem:
    """A user's problem as one of ours, if it can be solved rightly."""
    if is_dimod_model(problem):
        problem = from_dimod(problem)
    if isinstance(problem, Sum) and not isinstance(problem, FunctionSum):
        refuse_hidden_terms(problem.terms(), problem.sign)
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
        problem.optimum.y if _states_true_optimum(type(problem)) else None,
    )
    wrapped.name = name_of(problem)
    return wrapped


def _states_true_optimum(kind: type) -> bool:
    return kind.__module__.startswith("ioh.") and kind.__name__ in _TRUE_OPTIMA


class _Shifted:
    def __init__(self, problem: Any) -> None:
        self._problem, self._low = problem, problem.bounds.lb
        self.name = f"{name_of(problem)}, from its lower bounds"

    def __call__(self, x: np.ndarray) -> float:
        return self._problem((self._low + x).tolist())
