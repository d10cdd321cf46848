"""The history's rows as kernels write them.

The log takes every row up to its limit. After those it has a few places for leaders: the best
distinct solutions of the rest. A fast objective then pays one comparison for each evaluation.
"""

import math

import numpy as np

from linkmix.compiled import Floats, Floats2D, GeneRows, Genes, Struct, helper, struct
from linkmix.history.archive import better, copy, same
from linkmix.space import GENE

SERIAL, EVALUATION, MAXCV, SECONDS = range(4)  # the columns of `facts`


@struct
class Log(Struct):
    genes: GeneRows
    scores: Floats2D
    facts: Floats2D
    constraints: Floats2D  # NaN where unknown
    count: int
    limit: int
    leaders: int  # places
    offered: int  # rows, kept or not; a row's serial is the number of those before it
    worst: int  # the leader that a better row replaces, once all places are taken
    bar_feasibility: float  # what a row after the limit must beat
    bar_value: float


def new_log(length: int, limit: int, leaders: int, constraints: int = 0) -> Log:
    log = Log(limit=limit, leaders=leaders, bar_feasibility=-math.inf, bar_value=-math.inf)
    rows = limit + leaders  # the system gives them memory only as they are written
    log.genes, log.constraints = np.empty((rows, length), GENE), np.empty((rows, constraints))
    log.scores, log.facts = np.empty((rows, 2)), np.empty((rows, 4))
    return log


def widen(log: Log, constraints: int) -> None:
    """See that a row has room for so many constraints."""
    old, count = log.constraints, log.count
    if constraints > old.shape[1]:
        log.constraints = np.empty((len(old), constraints))
        log.constraints[:count] = np.nan
        log.constraints[:count, : old.shape[1]] = old[:count]


def follow(log: Log, other: Log) -> None:
    """Empty a log, and make it take just the rows that the other one would."""
    log.count = log.offered = 0
    log.limit = max(other.limit - other.count, 0)
    log.bar_feasibility, log.bar_value = other.bar_feasibility, other.bar_value


@helper
def claim_row(log: Log, genes: Genes, feasibility: float, value: float) -> int:
    """Write a solution and its score. Return its row, or -1 if it is not worth one."""
    log.offered += 1
    row, scores, most = log.count, log.scores, log.limit + log.leaders
    if row >= log.limit:
        if not better(feasibility, value, log.bar_feasibility, log.bar_value):
            return -1
        for leader in range(log.limit, log.count):
            tied = scores[leader, 0] == feasibility and scores[leader, 1] == value
            if tied and same(log.genes[leader], genes):
                return -1
    if row == most:
        row = log.worst
    else:
        log.count += 1
    copy(genes, log.genes[row])
    scores[row, 0], scores[row, 1] = feasibility, value
    if log.count == most:
        _raise_bar(log)
    return row


@helper
def _raise_bar(log: Log) -> None:
    worst, scores = log.limit, log.scores
    for row in range(log.limit + 1, log.count):
        if better(scores[worst, 0], scores[worst, 1], scores[row, 0], scores[row, 1]):
            worst = row
    log.worst, log.bar_feasibility, log.bar_value = worst, scores[worst, 0], scores[worst, 1]


@helper
def fill_row(
    log: Log, row: int, evaluation: float, maxcv: float, seconds: float, constraints: Floats
) -> None:
    """Write the rest of a claimed row."""
    facts = log.facts[row]
    facts[SERIAL], facts[EVALUATION] = log.offered - 1, evaluation
    facts[MAXCV], facts[SECONDS] = maxcv, seconds
    for i in range(log.constraints.shape[1]):
        log.constraints[row, i] = constraints[i] if i < len(constraints) else np.nan
