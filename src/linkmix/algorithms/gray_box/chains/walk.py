"""A Metropolis walk by chains. Feedback sets its temperature and each constraint's penalty.

A penalty that rises while its constraint is broken, and falls otherwise, ends up near the Lagrange
multiplier. There the walk crosses the constraint's boundary about as easily as it moves inside.
"""

import numpy as np

from linkmix.algorithms.gray_box.chains.groups import Recoding
from linkmix.algorithms.gray_box.chains.model import Model
from linkmix.algorithms.gray_box.chains.moves import (
    clear,
    commit,
    exchanger,
    extend,
    repairer,
)
from linkmix.algorithms.gray_box.chains.point import LONGEST, Point, excess, new_point, settle, side
from linkmix.algorithms.gray_box.pacing import PIECE
from linkmix.algorithms.gray_box.record import Record, keep, new_record, note
from linkmix.algorithms.gray_box.walk import NOISE, VARIATES
from linkmix.compiled import Floats, Indices, Struct, below, helper, kernel, struct
from linkmix.engine.lane import DONE, WORKED, Lane
from linkmix.history.archive import better
from linkmix.objective import Outcome
from linkmix.problems.python_calls import PythonCall, invoke, python_call
from linkmix.problems.trial import Trial, new_trial
from linkmix.space.rules import Rules

_LEAST_SWEEP = 200  # trials
_RAISE, _GROWTH = 0.25, 0.08  # of a penalty in a sweep: in temperatures, and as a share of itself
_RANGE = 1e12  # of temperatures and penalties, around the scale of the costs
_CALL_WORK = 1500


@struct
class Walk(Struct):
    point: Point
    noise: Floats
    left: int  # trials of this stage
    variable: int  # of the latest trial
    barrier: float  # how far above the threshold the accepted chains usually passed

    sweep: int  # trials between two adjustments
    trials: int
    uphill: int  # moves among them
    rate: float  # the share of trials that should go uphill
    gain: float  # how fast the temperature follows it
    temperature: float
    scale: float  # of the costs
    leniency: float  # the share of the time for which a constraint may be broken
    binding: int  # constraints whose penalty has risen

    guarded: int  # whether there are rules that are functions
    guard: PythonCall  # takes the chosen slots, and gives the excess of those rules
    answer: Trial

    best: Indices
    best_cost: float
    best_violation: float
    record: Record


def new_walk(model: Model, recoding: Recoding, rules: Rules | None, seed: int) -> Walk:
    point, length = new_point(model, seed), len(recoding.sizes)
    costs = np.r_[model.linear, model.pairs.values, model.weights[model.products : model.hard]]
    scale = float(np.abs(costs[costs != 0]).mean()) if costs.any() else 1.0
    point.penalties[2 * model.hard :] *= scale
    walk = Walk(
        point=point,
        noise=VARIATES,
        barrier=scale,
        sweep=max(int((recoding.sizes - 1).clip(max=8).sum()), _LEAST_SWEEP),
        temperature=scale,
        scale=scale,
        best=np.zeros(length, np.uint32),
        best_cost=np.inf,
        best_violation=np.inf,
        record=new_record(length),
    )
    if rules and rules.functions:

        def broken(slots: np.ndarray) -> float:
            return float(any(rules.excess(recoding.decode(slots), rows=False)))

        walk.guard = python_call(broken, length, lambda value, _: Outcome(value))
        walk.guarded, walk.answer = True, new_trial(0)
    return walk


@kernel
def restart(walk: Walk) -> int:
    """Go on from the slots that Python has chosen."""
    settle(walk.point)
    walk.record.count = len(walk.best)
    _keep_if_best(walk)
    return 0


@helper
def _keep_if_best(walk: Walk) -> None:
    point = walk.point
    violation = max(point.violation, 1e-300) if point.broken else 0.0
    if better(-violation, -point.cost, -walk.best_violation, -walk.best_cost):
        keep(walk.record, point.chosen, walk.best)
        walk.best_violation, walk.best_cost = violation, point.cost


@helper
def _other_slot(point: Point, v: int) -> int:
    """Any other value of v or, as often among many, a near one: they may be whole numbers."""
    first = np.int64(point.model.first[v])
    size, own = np.int64(point.model.first[v + 1]) - first, np.int64(point.chosen[v]) - first
    ahead = 1 + below(point.stream, int(size - 1)) if size > 2 else size - 1
    if size > 64 and below(point.stream, 2):
        ahead = 1 + (ahead >> (1 + below(point.stream, 15)))
        ahead = ahead if below(point.stream, 2) else size - ahead
    return int(first + own + ahead - size * (own + ahead >= size))


@helper
def _allowed(walk: Walk) -> bool:
    """Whether the rules that are functions hold after the chain."""
    point, slots = walk.point, walk.guard.argument
    for v in range(len(slots)):
        slots[v] = point.chosen[v]
    for i in range(point.length):
        slots[point.model.owners[point.slots[i]]] = point.slots[i]
    invoke(walk.guard, walk.answer)
    point.work += _CALL_WORK + len(slots) // 2
    return walk.answer.value == 0 and not walk.answer.failed


@helper
def _accept(walk: Walk, cost: float, height: float) -> None:
    point = walk.point
    commit(point)
    if abs(cost) > 1e-9 * walk.temperature:
        walk.uphill += cost > 0
        walk.barrier += (height - walk.barrier) / 16 if height else 0.0
    for i in range(point.length):
        note(walk.record, point.model.owners[point.slots[i]])
    _keep_if_best(walk)


@helper
def _try_chain(walk: Walk, variable: int) -> None:
    """Lengthen a chain until Metropolis accepts it, or it has little hope of that."""
    point, v, slot = walk.point, variable, _other_slot(walk.point, variable)
    threshold = walk.temperature * walk.noise[below(point.stream, NOISE)]
    height, limit = 0.0, walk.barrier * walk.noise[below(point.stream, NOISE)]
    clear(point)
    while v >= 0 and point.length < LONGEST:
        cost = extend(point, np.uint32(v), slot)
        if cost > threshold:
            height = max(height, cost - threshold)
            v, slot = repairer(point) if point.culprit >= 0 and height <= limit else -1, -1
        elif not walk.guarded or _allowed(walk):
            _accept(walk, cost, height)
            return
        elif walk.answer.failed or point.length > 2:
            return
        else:  # a function does not say what would repair it, but an exchange keeps all counts
            v, slot = exchanger(point)


@helper
def _adjust(walk: Walk) -> None:
    """Steer the temperature to the rate, and each penalty to where the leniency is used up."""
    point, model, wanted = walk.point, walk.point.model, walk.rate * walk.trials
    error = max((wanted - walk.uphill) / max(wanted, 1), -3)
    heated = walk.temperature * np.exp(walk.gain * error)
    walk.temperature = min(max(heated, walk.scale / _RANGE), walk.scale * _RANGE)
    walk.barrier = min(1.02 * walk.barrier, walk.scale * _RANGE)  # or it could only shrink
    walk.trials = walk.uphill = walk.binding = 0
    for f in range(model.hard, len(model.low)):
        least, most = walk.temperature * model.weights[f], walk.scale * _RANGE * model.weights[f]
        activity = point.activities[f]
        broken = np.int64(side(model, f, activity)) if excess(model, f, activity) > 0 else -1
        for at in range(2 * f, 2 * f + 2):
            penalty = point.penalties[at]
            walk.binding += penalty > 1.5 * least
            penalty += (_RAISE * least + _GROWTH * penalty) * ((at == broken) - walk.leniency)
            point.penalties[at] = min(max(penalty, least), most)
    point.work += len(model.low)


@kernel
def advance(walk: Walk, lane: Lane) -> int:
    """Each chain is a trial. The job ends with its stage, or after a piece of work."""
    point = walk.point
    while lane.spent < lane.allowance and not (lane.trial.failed or lane.trial.overdue):
        if walk.left == 0 or point.work > PIECE // 4:
            return DONE
        walk.variable = walk.variable + 1 if walk.variable + 1 < len(point.chosen) else 0
        _try_chain(walk, walk.variable)
        lane.spent, walk.left, walk.trials = lane.spent + 1, walk.left - 1, walk.trials + 1
        if walk.trials == walk.sweep:
            _adjust(walk)
        if walk.guarded:
            lane.trial.failed, lane.trial.overdue = walk.answer.failed, walk.answer.overdue
            walk.answer.overdue = 0
    return WORKED
