"""A Metropolis walk as a lane: the temperature, the random thresholds, and the best point met."""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.pacing import paced
from linkmix.algorithms.gray_box.record import Record, copy_changes, keep, new_record, note
from linkmix.compiled import (
    Floats,
    Genes,
    Struct,
    below,
    call,
    helper,
    kernel,
    struct,
)
from linkmix.engine.lane import DONE, GAINED, REJECTED, WORKED, Lane
from linkmix.history.archive import better, copy
from linkmix.problems.terms import Terms
from linkmix.space import GENE

CHUNK = 1024  # variables that share one draw from the random stream
NOISE = 4096  # a table of exponential variates takes the place of `exp` in the Metropolis test
RESET_STEP = 2**16  # terms or variables
_QUENCH = 3  # sweeps at zero temperature that end a walk that breaks hard terms
_LONGEST_QUENCH = 200  # any other ends at a local optimum, unless rounding makes it cycle
_COSTLY = 256  # the work of a move beyond which a walk is likely to be cut short


@struct
class Walk(Struct):
    gains: Struct  # the first argument of the two kernels, which keep it up to date
    reset: int  # the kernel that computes them at `x`, from `lane.cursor` on; true once it is done
    sweep: int  # the kernel that visits the variables from `first` up to `last`
    first: int
    last: int
    noise: Floats
    draw: int  # variable v of the chunk uses noise[draw + v]

    sweeps: int
    left: int  # sweeps above zero temperature; negative during the quench
    moves: int  # in this sweep
    move_work: int
    visit_work: int
    work: int  # since the last pause
    total: int  # since the start
    temperature: float
    cooling: float  # the factor from one sweep to the next

    x: Genes
    value: float  # of x and of the best point, counted from the start and without the scale
    record: float
    feasibility: float
    scale: float
    changes: Record


_QUANTILES = -np.log((np.arange(NOISE) + 0.5) / NOISE)
VARIATES = np.resize(np.random.default_rng(0).permutation(_QUANTILES), NOISE + CHUNK)


def new_walk(terms: Terms, **fields: Any) -> Walk:
    length = len(terms.sizes)
    x, changes = np.empty(length, GENE), new_record(length)
    visit_work = int(terms.sizes.mean()) - 1
    return Walk(
        x=x, changes=changes, noise=VARIATES, scale=terms.scale, visit_work=visit_work, **fields
    )


@helper
def moved(walk: Walk, lane: Lane, v: Any) -> None:
    """Note a change of v, after `value` and `feasibility`. The lane holds the best point."""
    note(walk.changes, v)
    walk.moves += 1
    if better(walk.feasibility, walk.value, lane.feasibility, walk.record):
        copy_changes(walk.changes, walk.x, lane.trial.base)
        keep(walk.changes, walk.x, lane.trial.x)
        lane.value += (walk.value - walk.record) / walk.scale
        lane.feasibility, walk.record = walk.feasibility, walk.value
        lane.counter = 1


@kernel
def advance(walk: Walk, lane: Lane) -> int:
    """Each visit to a variable is a trial. Gains are announced only where a chunk ends.

    `lane.counter` says that this chunk has had a gain, and `lane.step` that this walk has.
    """
    length = len(walk.x)
    if lane.phase == 0:
        copy(lane.trial.x, walk.x)
        walk.value = walk.record = walk.changes.count = walk.last = walk.total = 0
        walk.feasibility, walk.left, walk.moves, lane.phase = lane.feasibility, walk.sweeps, 0, 1
    if lane.phase == 1:
        if not call(walk.reset, walk.gains, lane):
            lane.trial.overdue = 1
            return WORKED
        lane.phase = 2
    if walk.last == length:
        patience = _QUENCH if walk.feasibility < 0 else _LONGEST_QUENCH
        settled = walk.temperature == 0 and walk.moves == 0 and walk.feasibility == 0
        if settled or walk.left <= 1 - patience:
            lane.drifted |= lane.step
            return DONE
        walk.last, walk.moves, walk.left = 0, 0, walk.left - 1
        walk.temperature *= walk.cooling * (walk.left > 0)
    walk.first = walk.last
    if walk.first % CHUNK == 0:
        walk.draw = below(lane.stream, NOISE) - walk.first
    end = min(walk.first // CHUNK * CHUNK + CHUNK, length)
    walk.last = min(end, walk.first + lane.allowance)
    moves = walk.moves
    call(walk.sweep, walk.gains, lane)
    lane.spent, lane.outcome = walk.last - walk.first, REJECTED
    work = (walk.moves - moves) * walk.move_work + lane.spent * walk.visit_work
    walk.work, walk.total = paced(lane, walk.work + work), walk.total + work + 2 * lane.spent
    lane.step |= lane.counter
    # A costly anneal that is cut short leaves the result at the last local optimum.
    if walk.cooling == 0 or walk.move_work < _COSTLY:
        lane.drifted |= lane.step
    if walk.last == end and lane.counter:
        lane.outcome, lane.counter = GAINED, 0
    return WORKED
