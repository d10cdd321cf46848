"""A Metropolis walk as a lane: the temperature, the random thresholds, and the best point met."""

from typing import Any

import numpy as np

from linkmix.compiled import (
    Floats,
    Genes,
    Indices,
    Struct,
    below,
    call,
    helper,
    kernel,
    struct,
)
from linkmix.engine.lane import DONE, GAINED, REJECTED, WORKED, Lane, better, copy
from linkmix.space import GENE

CHUNK = 1024  # variables that share one draw from the random stream
NOISE = 4096  # a table of exponential variates takes the place of `exp` in the Metropolis test
_QUENCH = 3  # sweeps at zero temperature that end a walk


@struct
class Walk(Struct):
    gains: Struct  # the first argument of the two kernels, which keep it up to date
    reset: int  # the kernel that computes them at `x`
    sweep: int  # the kernel that visits the variables from `first` up to `last`
    first: int
    last: int
    noise: Floats
    draw: int  # variable v of the chunk uses noise[draw + v]

    sweeps: int
    left: int
    temperature: float
    cooling: float  # the factor from one sweep to the next

    x: Genes
    value: float  # of x and of the best point, counted from the start and without the scale
    record: float
    feasibility: float
    scale: float
    log: Indices  # the variables that changed since the best point
    logged: int


_QUANTILES = -np.log((np.arange(NOISE) + 0.5) / NOISE)
VARIATES = np.resize(np.random.default_rng(0).permutation(_QUANTILES), NOISE + CHUNK)


def new_walk(length: int, scale: float, **fields: Any) -> Walk:
    x, log = np.empty(length, GENE), np.empty(length + 1, np.uint32)
    return Walk(x=x, log=log, noise=VARIATES, scale=scale, **fields)


@helper
def moved(walk: Walk, lane: Lane, v: Any) -> None:
    """Note a change of v, after `value` and `feasibility`. The lane holds the best point."""
    log, logged = walk.log, walk.logged
    log[logged] = v
    walk.logged = logged = min(logged + 1, len(log) - 1)
    if better(walk.feasibility, walk.value, lane.feasibility, walk.record):
        trial, x, overflowed = lane.trial, walk.x, logged == len(log) - 1
        for i in range(logged):
            u = np.uint32(i) if overflowed else log[i]
            trial.x[u] = trial.base[u] = x[u]
        lane.value += (walk.value - walk.record) / walk.scale
        lane.feasibility, walk.record, walk.logged = walk.feasibility, walk.value, 0
        lane.drifted = lane.counter = 1


@kernel
def advance(walk: Walk, lane: Lane) -> int:
    """Each visit to a variable is a trial. Gains are announced only where a chunk ends."""
    length = len(walk.x)
    if lane.phase == 0:
        copy(lane.trial.x, walk.x)
        walk.value = walk.record = walk.logged = walk.last = 0
        walk.feasibility, walk.left, lane.phase = lane.feasibility, walk.sweeps + _QUENCH, 1
        call(walk.reset, walk.gains, lane)
    if walk.last == length:
        walk.last, walk.left = 0, walk.left - 1
        walk.temperature *= walk.cooling * (walk.left > _QUENCH)
    if walk.left == 0:
        return DONE
    walk.first = walk.last
    if walk.first % CHUNK == 0:
        walk.draw = below(lane.stream, NOISE) - walk.first
    end = min(walk.first // CHUNK * CHUNK + CHUNK, length)
    walk.last = min(end, walk.first + lane.allowance)
    call(walk.sweep, walk.gains, lane)
    lane.spent, lane.outcome = walk.last - walk.first, REJECTED
    if walk.last == end and lane.counter:
        lane.outcome, lane.counter = GAINED, 0
    return WORKED
