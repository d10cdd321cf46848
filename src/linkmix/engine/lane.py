"""Lanes: resumable walks that each take one solution through a series of trials.

A job's kernel, `propose(settings, lane)`, calls `change` for the variables of the next trial and
returns TRIAL, or returns DONE. The engine evaluates the trial, keeps or undoes it, and calls the
kernel again with `lane.outcome` set. So a lane never holds a worse solution than one it has tried.
"""

import numpy as np

from linkmix.compiled import (
    Floats2D,
    GeneRows,
    Genes,
    Indices,
    Ints2D,
    Stream,
    Struct,
    helper,
    struct,
)
from linkmix.history.archive import better
from linkmix.problems.trial import Trial, new_trial
from linkmix.space import GENE

# WORKED: the kernel judged `lane.spent` trials by itself, at most `lane.allowance`, and has more.
DONE, TRIAL, WORKED, PAUSED, RAISED = range(5)
REJECTED, TIED, GAINED = range(3)


@struct
class Job(Struct):
    """One lane for each row of `solutions`, which it replaces, together with its score."""

    solutions: GeneRows
    scores: Floats2D
    scored: int  # if not, a lane starts by evaluating its solution
    fixed: int  # a starting solution that breaks a rule fails, instead of being repaired
    propose: int  # the kernel's address; zero only evaluates
    settings: Struct
    room: int  # how many entries of `lane.order` and `lane.pool` the kernel uses
    seed: int
    tallied: int
    tally: Ints2D  # if tallied, each lane's number of trials: in all, and up to its last gain


@struct
class Lane(Struct):
    job: Job
    trial: Trial
    stream: Stream
    row: int
    stop: int  # after `row`, this lane goes on to the job's next rows, up to here
    open: int
    pending: int  # the trial awaits its evaluation
    whole: int  # the trial is the starting solution, not a change to it

    feasibility: float  # the score of `trial.base`
    value: float
    key: int  # its cache key
    trial_key: int
    drifted: int  # partial evaluations have changed the score
    accept_ties: int
    outcome: int
    trials: int
    last_gain: int
    allowance: int
    spent: int

    # The kernel's own state. The numbers start at zero.
    phase: int
    cursor: int
    step: int
    counter: int
    order: Indices
    pool: Indices
    saved: Genes


def new_lane(length: int, terms: int = 0, constraints: int = 0) -> Lane:
    none = np.empty(0, np.uint32)
    trial, saved = new_trial(length, terms, constraints), np.empty(length, GENE)
    return Lane(trial=trial, stream=Stream(), order=none, pool=none, saved=saved)


def assign(lane: Lane, job: Job, start: int, stop: int) -> None:
    """Give a lane rows of a job to work through."""
    lane.job, lane.row, lane.stop = job, start, stop
    if job.room > len(lane.order):
        lane.order, lane.pool = np.empty((2, 2 * job.room), np.uint32)


@helper
def change(trial: Trial, variable: int, value: int) -> None:
    """Set a variable in the next trial; each at most once."""
    trial.changed[trial.count] = variable
    trial.count += trial.x[variable] != value  # a branch here would be mispredicted half the time
    trial.x[variable] = value


@helper
def count_up(items: Indices, n: int) -> None:
    for i in range(n):
        items[i] = i


@helper
def settle(lane: Lane, feasibility: float, value: float) -> None:
    """Keep or undo the pending trial, given its score."""
    trial = lane.trial
    lane.trials += 1
    if lane.whole or better(feasibility, value, lane.feasibility, lane.value):
        lane.outcome, lane.last_gain = GAINED, lane.trials
    elif lane.accept_ties and feasibility == lane.feasibility and value == lane.value:
        lane.outcome = TIED
    else:
        lane.outcome = REJECTED
    source, target = trial.base, trial.x
    if lane.outcome != REJECTED:
        source, target = target, source
        lane.feasibility, lane.value, lane.key = feasibility, value, lane.trial_key
    changed = trial.changed
    for i in range(trial.count):
        target[changed[i]] = source[changed[i]]
    if lane.whole:
        lane.outcome = REJECTED  # the kernel has proposed nothing yet
    trial.count = lane.pending = lane.whole = 0
