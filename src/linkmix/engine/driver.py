"""The compiled loop that takes lanes through the gate. Pausing it changes no decision."""

import numpy as np

from linkmix.compiled import call, helper, kernel, stream_seed
from linkmix.engine.gate import Gate, admit, offer
from linkmix.engine.lane import DONE, GAINED, PAUSED, RAISED, REJECTED, TRIAL, Lane, settle
from linkmix.history.archive import copy
from linkmix.history.cache import find, key_of

_CALLS_PER_REPEAT = 16  # of rules; counting them lets a search that only breaks rules end soon
_NEAR = 1e-9  # far more than partial sums drift within one lane


@helper
def _open(gate: Gate, lane: Lane) -> None:
    job, trial = lane.job, lane.trial
    copy(job.solutions[lane.row], trial.x)
    copy(trial.x, trial.base)
    lane.stream.state = stream_seed(job.seed, lane.row)
    lane.phase = lane.cursor = lane.step = lane.counter = lane.accept_ties = 0
    lane.trials = lane.last_gain = lane.drifted = trial.count = 0
    lane.outcome = REJECTED
    if gate.cached:
        lane.key = lane.trial_key = key_of(gate.cache, trial.x)
    if job.scored:
        lane.feasibility, lane.value = job.scores[lane.row, 0], job.scores[lane.row, 1]
    lane.whole = lane.pending = not job.scored
    lane.open = 1


@helper
def _close(lane: Lane) -> None:
    job, row = lane.job, lane.row
    copy(lane.trial.x, job.solutions[row])
    job.scores[row, 0], job.scores[row, 1] = lane.feasibility, lane.value
    if job.tallied:
        job.tally[row, 0], job.tally[row, 1] = lane.trials, lane.last_gain
    lane.row, lane.open = row + 1, 0


@helper
def _recall(gate: Gate, lane: Lane) -> bool:
    """Settle the trial from the cache, if it is there."""
    trial, cache, key = lane.trial, gate.cache, lane.key
    for i in range(trial.count):
        v = trial.changed[i]
        key += cache.salts[v] * (trial.x[v] - trial.base[v])
    if len(cache.conditions):
        key = key_of(cache, trial.x)
    lane.trial_key = key
    slot = find(cache, key)
    if cache.keys[slot, 0] == 0:
        return False
    settle(lane, cache.scores[slot, 1], cache.scores[slot, 2])
    _count_repeats(gate, 1)
    return True


@helper
def _count_repeats(gate: Gate, repeats: int) -> None:
    gate.counts.repeats += repeats
    gate.counts.news += gate.counts.repeats > gate.bounds.repeats


@helper
def _obey(gate: Gate, lane: Lane) -> bool:
    """Make the trial obey the rules, or else settle it as a failure that costs nothing."""
    fixed, lane.spent = lane.whole and lane.job.fixed, 0
    obeys = call(gate.scoring.obeys if fixed else gate.scoring.complete, gate.repair, lane)
    _count_repeats(gate, (not obeys) + lane.spent // _CALLS_PER_REPEAT)
    if not obeys:
        settle(lane, -np.inf, -np.inf)
    return bool(obeys)


@helper
def _verify(gate: Gate, lane: Lane) -> tuple[float, float]:
    """Evaluate the lane's solution in full, uncounted: only such values are ever reported."""
    if gate.scoring.obeys and not call(gate.scoring.obeys, gate.repair, lane):
        return -np.inf, -np.inf
    call(gate.scoring.evaluate, gate.scoring.data, lane.trial)
    if lane.trial.failed:
        return lane.feasibility, lane.value
    return offer(gate, lane.trial, max(gate.counts.evaluations, 1))


@helper
def _evaluate_partially(gate: Gate, lane: Lane) -> bool:
    """Settle the trial from the terms that it touches, unless their sum is not finite."""
    trial, scoring = lane.trial, gate.scoring
    call(scoring.evaluate_change, scoring.terms, trial)
    value = lane.value + scoring.sign * trial.value
    if trial.failed or not np.isfinite(value):
        return False
    gate.counts.evaluations += 1
    settle(lane, lane.feasibility - trial.violation, value)
    lane.drifted |= lane.outcome != REJECTED
    return True


@kernel
def drive(gate: Gate, lane: Lane) -> int:
    """Go on until the lane's rows are DONE, or Python is needed: PAUSED, TRIAL or RAISED."""
    job, trial, scoring, counts = lane.job, lane.trial, gate.scoring, gate.counts
    news, limit, goal = counts.news, gate.bounds.evaluations, gate.bounds.goal
    while lane.row < lane.stop:
        if counts.news != news or trial.overdue or counts.evaluations >= limit:
            trial.overdue = 0
            return PAUSED
        if not lane.open:
            _open(gate, lane)
        status = TRIAL
        if not lane.pending:
            lane.allowance, lane.spent = limit - counts.evaluations, 0
            status = call(job.propose, job.settings, lane) if job.propose else DONE
            counts.evaluations += lane.spent
            trial.failed &= not scoring.skip_errors
        if status == TRIAL:
            lane.pending = 1
            if scoring.complete and not _obey(gate, lane):
                if trial.failed:
                    return RAISED
                continue
            if gate.cached and _recall(gate, lane):
                continue
            if not scoring.evaluate:
                return TRIAL
            if lane.whole or not scoring.evaluate_change or not _evaluate_partially(gate, lane):
                call(scoring.evaluate, scoring.data, trial)
                if trial.failed and scoring.skip_errors:
                    trial.value, trial.failed = np.nan, 0
                if not trial.failed:
                    admit(gate, lane)
        near_goal = lane.feasibility == 0 and lane.value + _NEAR * abs(lane.value) >= goal
        if lane.drifted and (status == DONE or (near_goal and lane.outcome == GAINED)):
            exact = _verify(gate, lane)
            if status == DONE:
                lane.feasibility, lane.value = exact
        if trial.failed:
            counts.evaluations += status == TRIAL
            return RAISED
        if status == DONE:
            _close(lane)
    return DONE


@kernel
def flush(gate: Gate, lane: Lane) -> int:
    """Offer the solution of a lane that was stopped between two full evaluations."""
    lane.trial.failed = 0
    copy(lane.trial.base, lane.trial.x)
    _verify(gate, lane)
    return 0
