"""Noisy objectives: the best value seen is mostly luck, so the result is measured afresh."""

import math
from collections.abc import Iterator

import numpy as np

from linkmix.api.session import Session
from linkmix.engine import Population, Search, evaluate
from linkmix.engine.ledger import BUDGET, GOAL, NO_LIMIT, TIME, Improvement, Limits
from linkmix.engine.scheduler import Scheduler

_SAMPLES = 30
_CANDIDATES = 16


def phases(session: Session) -> Iterator[Scheduler]:
    """The schedulers to run in turn, each until it ends or the ledger stops it."""
    return _with_noise(session) if session.options.noisy else iter([session.scheduler])


def _with_noise(session: Session) -> Iterator[Scheduler]:
    """Search, race the leading solutions, and report the winner's mean over new evaluations."""
    ledger, gate = session.ledger, session.gate
    budget, goal = ledger.limits.evaluations, gate.goal
    samples = _SAMPLES if budget >= 10 * _SAMPLES else math.ceil(budget / 10)
    racing = 0 if budget < 10 * _SAMPLES else min(budget // 10, 1000)
    if budget == NO_LIMIT:
        racing = 2 * _SAMPLES
    ledger.limits.evaluations = max(budget - samples - racing, 1)
    leaders = _Leaders()
    session.scheduler.on_job_done = leaders.consider
    while True:
        yield session.scheduler
        reason, room = ledger.reason, budget - gate.evaluations
        confirming = reason == GOAL and room >= 2 * samples + racing
        candidates = gate.best[None].copy() if confirming else leaders.including(gate.best)
        # A target met too late to confirm leaves the rest of the budget to the race.
        spare = room - samples if reason == GOAL else min(racing, room - samples)
        if confirming or reason == TIME:
            spare = 0
        if room > 0:
            yield from _measure(session, _race(candidates, spare, min(samples, room)))
        reached = gate.best_feasibility == 0 and gate.best_value >= goal
        if reached or not confirming:
            ledger.reason = GOAL if reached else BUDGET if reason == GOAL else reason
            return


def _measure(session: Session, race: Search) -> Iterator[Scheduler]:
    """Run the race outside the limits, and put its winner in place of the best."""
    ledger, gate = session.ledger, session.gate
    saved = ledger.limits, ledger.on_news, gate.goal, len(ledger.history)
    ledger.limits, ledger.on_news = Limits(adopts=False), None
    gate.goal, ledger.reason = math.nan, None
    scheduler = Scheduler(race, session.run)
    yield scheduler
    ledger.limits, ledger.on_news, gate.goal, recorded = saved
    gate.best[:], (gate.best_feasibility, gate.best_value) = scheduler.returned
    violation = 0.0 - gate.best_feasibility if math.isfinite(gate.best_feasibility) else 0.0
    gate.best_maxcv = min(gate.best_maxcv, violation) or violation  # a sum, unless one is known
    del ledger.history[recorded:]
    if ledger.record():
        ledger.history[-1] = Improvement(gate.evaluations, ledger.seconds, ledger.value)


def _race(candidates: np.ndarray, budget: int, samples: int) -> Search[tuple]:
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
    """Mean scores, over the evaluations that did not fail."""
    scored = yield from evaluate(np.repeat(candidates, samples, 0))
    means = np.full((len(candidates), 2), -math.inf)
    for mean, scores in zip(means, scored.scores.reshape(-1, samples, 2), strict=True):
        if (valid := scores[:, 0] > -math.inf).any():
            with np.errstate(over="ignore", invalid="ignore"):
                mean[:] = scores[valid].mean(0)
            # The sum of infinite violations must not read as a failure.
            mean[0] = max(mean[0], scores[valid, 0].min())
    return Population(candidates, means)


class _Leaders:
    """The distinct solutions with the best scores that jobs have ended on."""

    def __init__(self) -> None:
        self._leaders: Population | None = None

    def consider(self, solutions: np.ndarray, scores: np.ndarray) -> None:
        ended, leaders = Population(solutions, scores), self._leaders
        if leaders and len(leaders) == _CANDIDATES and ended.fitness.max() <= leaders.fitness[-1]:
            return
        ended = leaders + ended if leaders else ended
        ranked = ended[np.argsort(ended.fitness, kind="stable")[::-1]]
        self._leaders = ranked[_firsts(ranked.solutions)[:_CANDIDATES]]

    def including(self, best: np.ndarray) -> np.ndarray:
        rows = np.vstack([best, *(self._leaders.solutions if self._leaders else ())])
        return rows[_firsts(rows)]


def _firsts(rows: np.ndarray) -> np.ndarray:
    return np.sort(np.unique(rows, axis=0, return_index=True)[1])
