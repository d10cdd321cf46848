"""Noisy objectives: the best value seen is mostly luck, so the result is measured afresh."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linkmix.engine.jobs import Search, evaluate
from linkmix.engine.ledger import BUDGET, GOAL, NO_LIMIT, TIME, Improvement, Limits
from linkmix.engine.population import Population, Solution
from linkmix.engine.scheduler import Scheduler
from linkmix.engine.session import Session
from linkmix.history import Rows
from linkmix.history.archive import replace_best
from linkmix.history.snapshot import mean_score

_SAMPLES = 30  # in the final mean
_CANDIDATES = 16
_MAX_RACE = 1000  # evaluations


def phases(session: Session) -> Iterator[Scheduler]:
    """The schedulers to run in turn, each until it ends or the ledger stops it."""
    return _with_noise(session) if session.plan.noisy else iter([session.scheduler])


def _with_noise(session: Session) -> Iterator[Scheduler]:
    """Search, race the leading solutions, and report the winner's mean over new evaluations."""
    ledger, best = session.ledger, session.history.archive
    budget, goal = ledger.limits.evaluations, ledger.limits.goal
    samples = _SAMPLES if budget >= 10 * _SAMPLES else math.ceil(budget / 10)
    racing = 0 if budget < 10 * _SAMPLES else min(budget // 10, _MAX_RACE)
    if budget == NO_LIMIT:
        racing = 2 * _SAMPLES
    ledger.limits = replace(ledger.limits, evaluations=max(budget - samples - racing, 1))
    while True:
        yield session.scheduler
        reason, room = ledger.reason, budget - ledger.evaluations - ledger.abandoned
        confirming = reason == GOAL and room >= 2 * samples + racing
        candidates = best.genes[None].copy() if confirming else _leaders(session)
        # A target met too late to confirm leaves the rest of the budget to the race.
        spare = room - samples if reason == GOAL else min(racing, room - samples)
        if confirming or reason == TIME:
            spare = 0
        if room > 0:
            yield from _measure(session, _race(candidates, spare, min(samples, room)))
        else:  # an earlier run has spent the budget
            report(session, _most_measured(session.history.rows()), len(ledger.improvements))
        reached = best.feasibility == 0 and best.value >= goal
        if reached or not confirming:
            ledger.reason = GOAL if reached else BUDGET if reason == GOAL else reason
            return


def _leaders(session: Session) -> np.ndarray:
    """The solutions with the best values, after those that the algorithm's model favours."""
    rows, best = session.history.rows(), session.plan.space.canonical(session.run.best.x)
    others = rows.genes[rows.best_distinct(_CANDIDATES)]
    favoured = session.run.favourites() if session.run.favourites else others[:0]
    leaders = np.vstack([_distinct(favoured)[: _CANDIDATES // 4], best, others])
    return _distinct(leaders)[:_CANDIDATES]


def _distinct(genes: np.ndarray) -> np.ndarray:
    return genes[np.sort(np.unique(genes, axis=0, return_index=True)[1])]


def _most_measured(rows: Rows) -> Solution:
    """The solution that was evaluated most often, with its mean. The best value breaks a tie."""
    ranked = rows.select(np.lexsort(-rows.scores.T[::-1]))
    _, groups, counts = np.unique(ranked.genes, axis=0, return_inverse=True, return_counts=True)
    repeats = ranked.select(groups == groups[counts[groups].argmax()])
    feasibility, value = mean_score(repeats.scores).tolist()
    return Solution(repeats.genes[0], (feasibility, value))


def _measure(session: Session, race: Search[Solution]) -> Iterator[Scheduler]:
    """Run the race outside the limits, and put its winner in place of the best."""
    ledger = session.ledger
    limits, on_news, recorded = ledger.limits, ledger.on_news, len(ledger.improvements)
    ledger.limits, ledger.on_news, ledger.reason = Limits(adopts=False), None, None
    scheduler = Scheduler(race, session.run)
    yield scheduler
    ledger.limits, ledger.on_news = limits, on_news
    report(session, scheduler.returned, recorded)


def report(session: Session, winner: Solution, recorded: int) -> None:
    """Make the winner the result, and drop the lucky values after the first `recorded`."""
    ledger = session.ledger
    replace_best(session.history.archive, *winner)
    del ledger.improvements[recorded:]
    if ledger.record():
        ledger.improvements[-1] = Improvement(ledger.evaluations, ledger.seconds, ledger.value)


def _race(candidates: np.ndarray, budget: int, samples: int) -> Search[Solution]:
    """Successive halving, then a mean that had no part in the choice."""
    candidates = candidates[: max(budget // 8, 1)]
    rounds = math.ceil(math.log2(len(candidates)))
    for left in range(rounds, 0, -1):
        each = max(budget // left // len(candidates), 1)
        means = yield from _means(candidates, each)
        budget -= each * len(candidates)
        order = np.argsort(means.fitness, kind="stable")[::-1]
        candidates = candidates[order[: (len(order) + 1) // 2]]
    return (yield from _means(candidates, samples + max(budget, 0))).member(0)


def _means(candidates: np.ndarray, samples: int) -> Search[Population]:
    scored = yield from evaluate(np.repeat(candidates, samples, 0))
    return Population(
        candidates, np.array([*map(mean_score, scored.scores.reshape(-1, samples, 2))])
    )
