"""The gate that every evaluation passes: it counts, caches and keeps the best solution."""

import sys

import numpy as np

from linkmix.compiled import Genes, Struct, helper, kernel, struct
from linkmix.engine.cache import Cache, store
from linkmix.engine.lane import Lane, better, copy, settle
from linkmix.problems.trial import Trial

_LARGEST = sys.float_info.max  # an infinite violation still ranks above a failure


@struct
class Gate(Struct):
    evaluate: int  # the evaluator's address; zero leaves evaluation to the runner
    data: Struct
    evaluate_change: int  # zero without partial evaluation
    terms: Struct
    sign: float
    goal: float  # the signed value that ends the run; NaN for none
    skip_errors: int
    cached: int
    cache: Cache

    evaluations: int
    limit: int  # the driver pauses at this count
    pause: int  # something happened that Python must see
    repeats: int  # cache hits since the last evaluation
    max_repeats: int
    stretch: float  # of the stall rule's wait; zero for none

    best: Genes
    best_feasibility: float
    best_value: float
    best_maxcv: float
    best_at: int  # the count when the best was found; zero before the first
    failures: int
    first_failure: Genes


@helper
def offer(gate: Gate, trial: Trial) -> tuple[float, float]:
    """Score a fully evaluated trial, and keep it if it is the best."""
    feasibility, value = 0.0 - min(trial.violation, _LARGEST), gate.sign * trial.value
    if np.isnan(value):
        feasibility = value = -np.inf
    if gate.best_at == 0 or better(feasibility, value, gate.best_feasibility, gate.best_value):
        copy(trial.x, gate.best)
        gate.best_feasibility, gate.best_value, gate.best_maxcv = feasibility, value, trial.maxcv
        gate.best_at, gate.pause = max(gate.evaluations, 1), 1
    return feasibility, value


@helper
def admit(gate: Gate, lane: Lane) -> None:
    """Count the lane's fully evaluated trial, and hand the score back to the lane."""
    gate.evaluations += 1
    gate.repeats = 0
    feasibility, value = offer(gate, lane.trial)
    if feasibility == -np.inf:
        if gate.failures == 0:
            copy(lane.trial.x, gate.first_failure)
            gate.pause = 1
        gate.failures += 1
    if gate.cached:
        store(gate.cache, lane.trial_key, feasibility, value)
        gate.pause |= gate.cache.entries >= gate.cache.capacity
    settle(lane, feasibility, value)


@kernel
def commit(gate: Gate, lane: Lane) -> int:
    """`admit`, for a runner that evaluated the trial elsewhere."""
    admit(gate, lane)
    return 0


@kernel
def restore(gate: Gate, lane: Lane) -> int:
    """`offer`, for a solution from an earlier run."""
    offer(gate, lane.trial)
    return 0
