"""Calling a `numba.njit` function from a kernel, through a small adapter compiled for it."""

import contextlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import is_jitted, overload

from linkmix.compiled import Kernel, Struct
from linkmix.compiled.numba_internals import NumbaError
from linkmix.problems.trial import Trial
from linkmix.tolerance import EXACT

_NUMBER = (types.Integer, types.Float, types.Boolean)


def _number(returned: Any) -> float:
    """Compiles only for numbers; Numba would also cast strings and complex numbers."""
    raise NotImplementedError


def _numbers(returned: Any) -> Any:
    """A constraint's result as something to loop over."""
    raise NotImplementedError


def _excess(returned: Any) -> float:
    """As `_number`, but not for a truth value, which would mean the opposite of what it says."""
    raise NotImplementedError


def _residue(returned: Any) -> int:
    """As in `Outcome`."""
    raise NotImplementedError


@overload(_excess)
def _typed_excess(returned):  # type: ignore[no-untyped-def]
    return None if isinstance(returned, types.Boolean) else _typed_number(returned)


@overload(_residue)
def _typed_residue(returned):  # type: ignore[no-untyped-def]
    if not isinstance(returned, types.Integer):
        return lambda returned: 0
    return lambda returned: (
        (abs(float(returned)) >= EXACT) * (np.int64(returned) % (EXACT // 2) + 1)
    )


@overload(_number)
def _typed_number(returned):  # type: ignore[no-untyped-def]
    return (lambda returned: np.float64(returned)) if isinstance(returned, _NUMBER) else None


@overload(_numbers)
def _typed_numbers(returned):  # type: ignore[no-untyped-def]
    return (
        (lambda returned: (returned,))
        if isinstance(returned, _NUMBER)
        else (lambda returned: returned)
    )


@njit(inline="always")  # a `helper` cannot return an array
def _argument(trial: Trial) -> np.ndarray:
    argument, x = trial.argument, trial.x
    for i in range(len(x)):
        argument[i] = x[i]
    return argument


def _compiled(adapter: Callable[..., int]) -> Kernel | None:
    """None where the types do not fit: a call from Python then works, or says what is wrong."""
    with contextlib.suppress(NumbaError):
        compiled = Kernel(adapter, foreign=True)
        if compiled.address:
            return compiled
    return None


@lru_cache(maxsize=64)
def _objective_adapter(function: Any, constraint: Any) -> Kernel | None:
    def unconstrained(_: Struct, trial: Trial) -> int:
        try:
            value = function(_argument(trial))
        except Exception:
            trial.failed = 1
            return 0
        trial.value, trial.residue = _number(value), _residue(value)
        return 0

    def constrained(_: Struct, trial: Trial) -> int:
        try:
            value = function(_argument(trial))
            excesses = _numbers(constraint(_argument(trial)))
        except Exception:
            trial.failed = 1
            return 0
        trial.value, trial.residue = _number(value), _residue(value)
        trial.violation = trial.maxcv = 0.0
        trial.measured = 0
        for g in excesses:
            excess = _excess(g)
            if trial.measured < len(trial.constraints):
                trial.constraints[trial.measured] = excess
                trial.measured += 1
            if excess > 0:
                trial.violation += excess
                trial.maxcv = max(trial.maxcv, excess)
            elif np.isnan(excess):
                trial.value = np.nan
        return 0

    return _compiled(unconstrained if constraint is None else constrained)


def objective_adapter(function: Any, constraint: Any) -> Kernel | None:
    """An evaluator's kernel, if the objective and the constraint are both compiled."""
    if is_jitted(function) and (constraint is None or is_jitted(constraint)):
        return _objective_adapter(function, constraint)
    return None


@lru_cache(maxsize=64)
def _term_adapter(function: Any, numbered: bool) -> Kernel | None:
    def with_number(_: Struct, trial: Trial) -> int:
        try:
            trial.value = _number(function(trial.term, trial.argument[: trial.arity]))
        except Exception:
            trial.failed = 1
        return 0

    def values_only(_: Struct, trial: Trial) -> int:
        try:
            trial.value = _number(function(trial.argument[: trial.arity]))
        except Exception:
            trial.failed = 1
        return 0

    return _compiled(with_number if numbered else values_only)


def term_adapter(function: Any, numbered: bool) -> Kernel | None:
    """A kernel for one term, if its function is compiled. `numbered` passes the term's number."""
    return _term_adapter(function, numbered) if is_jitted(function) else None
