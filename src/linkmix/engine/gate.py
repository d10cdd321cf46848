"""The gate that every evaluation passes: it counts it, and enters it in the history."""

import sys

import numpy as np

from linkmix.compiled import Genes, Struct, helper, kernel, struct
from linkmix.engine.lane import Lane, settle
from linkmix.engine.repair import new_repair
from linkmix.history import History
from linkmix.history.archive import Archive, copy, keep_if_best, mark
from linkmix.history.cache import Cache, store
from linkmix.history.log import EVALUATION, MAXCV, SECONDS, Log, claim_row, fill_row
from linkmix.problems.trial import Trial
from linkmix.space import GENE

_LARGEST = sys.float_info.max  # an infinite violation still ranks above a failure


@struct
class Scoring(Struct):
    """How a trial gets its score. It is set before the run, and never changes."""

    sign: float
    evaluate: int  # the evaluator's address; zero leaves evaluation to the runner
    data: Struct
    evaluate_change: int  # zero without partial evaluation
    terms: Struct
    skip_errors: int
    obeys: int  # the addresses of the kernels that apply the rules; zero without rules
    complete: int


@struct
class Bounds(Struct):
    """When the compiled loop must return to Python. The ledger sets these."""

    evaluations: int
    repeats: int
    goal: float  # the signed value that ends the run; NaN for none


@struct
class Counts(Struct):
    """What has passed the gate. The kernels of this file and the driver write these."""

    evaluations: int
    failures: int
    first_failure: Genes
    repeats: int  # trials since the last evaluation that were cached, or broke a rule
    news: int  # events that Python must see, such as a new best solution


@struct
class Gate(Struct):
    scoring: Scoring
    repair: Struct
    bounds: Bounds
    counts: Counts
    archive: Archive
    log: Log
    cached: int
    cache: Cache


def new_gate(history: History, scoring: Scoring, goal: float) -> Gate:
    counts = Counts(first_failure=np.zeros(len(history.space), GENE))
    gate = Gate(scoring=scoring, bounds=Bounds(goal=goal, repeats=2**62), counts=counts)
    gate.archive, gate.log = history.archive, history.log
    if history.cache:
        gate.cached, gate.cache = True, history.cache
    if history.space.rules:
        gate.repair = new_repair(history.space.rules)
    return gate


@helper
def offer(gate: Gate, trial: Trial, evaluation: int) -> tuple[float, float]:
    """Score a fully evaluated trial, and enter it as the evaluation of that number."""
    feasibility, value = 0.0 - min(trial.violation, _LARGEST), gate.scoring.sign * trial.value
    if np.isnan(value):
        feasibility = value = -np.inf
    log = gate.log
    if keep_if_best(gate.archive, trial.x, feasibility, value, trial.maxcv, trial.residue):
        mark(gate.archive, max(evaluation, gate.counts.evaluations), log.offered)
        gate.counts.news += 1
    row = claim_row(log, trial.x, feasibility, value)
    if row >= 0:
        measured = trial.constraints[: trial.measured]
        fill_row(log, row, evaluation, trial.maxcv, trial.seconds, measured)
    return feasibility, value


@helper
def _remember(gate: Gate, key: int, feasibility: float, value: float) -> None:
    if gate.cached and key:
        store(gate.cache, key, feasibility, value)
        gate.counts.news += gate.cache.entries >= gate.cache.capacity


@helper
def admit(gate: Gate, lane: Lane) -> None:
    """Count the lane's fully evaluated trial, and hand the score back to the lane."""
    counts = gate.counts
    counts.evaluations += 1
    counts.repeats = 0
    feasibility, value = offer(gate, lane.trial, counts.evaluations)
    if feasibility == -np.inf:
        if counts.failures == 0:
            copy(lane.trial.x, counts.first_failure)
            counts.news += 1
        counts.failures += 1
    _remember(gate, lane.trial_key, feasibility, value)
    settle(lane, feasibility, value)


@kernel
def commit(gate: Gate, lane: Lane) -> int:
    """`admit`, for a runner that evaluated the trial elsewhere."""
    admit(gate, lane)
    return 0


@kernel
def restore(gate: Gate, lane: Lane) -> int:
    """Enter a trial that was evaluated before this run, without counting it."""
    feasibility, value = offer(gate, lane.trial, 0)
    _remember(gate, lane.trial_key, feasibility, value)
    return 0


@kernel
def dismiss(gate: Gate, lane: Lane) -> int:
    """Let a lane go on as if its trial had failed. The history learns nothing of it."""
    settle(lane, -np.inf, -np.inf)
    gate.counts.repeats += 1
    return 0


@kernel
def merge(gate: Gate, share: Gate) -> int:
    """Enter all that has passed another gate, as if it had passed this one just now."""
    counts, theirs, best, log = gate.counts, share.counts, share.archive, share.log
    new = best.found and best.serial >= 0
    if new and keep_if_best(
        gate.archive, best.genes, best.feasibility, best.value, best.maxcv, best.residue
    ):
        mark(gate.archive, counts.evaluations + best.evaluations, -1)
    if best.value == gate.archive.value:
        gate.archive.blurred += best.blurred
    for i in range(log.count):
        row = claim_row(gate.log, log.genes[i], log.scores[i, 0], log.scores[i, 1])
        facts = log.facts[i]
        if row >= 0:
            evaluation = counts.evaluations + facts[EVALUATION]
            fill_row(gate.log, row, evaluation, facts[MAXCV], facts[SECONDS], log.constraints[i])
    if theirs.failures and not counts.failures:
        copy(theirs.first_failure, counts.first_failure)
    counts.news += 1
    counts.failures += theirs.failures
    counts.evaluations += theirs.evaluations
    theirs.evaluations = theirs.failures = 0
    return 0
