"""The Python side of the gate: limits, improvements, and the reason for stopping."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack
from typing import Any, NamedTuple

from linkmix.compiled import clock
from linkmix.engine.gate import Gate
from linkmix.engine.run import OutOfTime, Run
from linkmix.errors import InputError
from linkmix.objective import show

NO_LIMIT = 2**62
GOAL = "reached the target"
BUDGET = "spent max_evaluations"
TIME = "reached max_seconds"
STALLED = "stalled: no recent improvement"
EXHAUSTED = "evaluated every solution"
GRID_EXHAUSTED = "evaluated every point of the grid"
REPEATING = "the search finds only solutions that were evaluated before"
CALLBACK = "stopped by the callback"

_SLICE = 0.02  # seconds that compiled code runs before Python looks at signals and the clock
_REPEATS = 100_000  # cache hits in a row, at least, after which the search has nothing new
_BLURRED = 1000  # rounded integers that may tie with the best; a huge penalty is soon left behind


class Improvement(NamedTuple):
    evaluations: int
    seconds: float
    value: Any  # a float; with several objectives, those of a new point of the front


@dataclass(frozen=True)
class Limits:
    evaluations: int = NO_LIMIT
    seconds: float = math.inf
    goal: float = math.nan  # the signed value that ends the run
    patience: int = NO_LIMIT  # a run stalls after this many evaluations without a gain, at least
    adopts: bool = True  # whether the evaluations of another run in the journal count


class Ledger:
    def __init__(self, run: Run, gate: Gate, limits: Limits) -> None:
        self.space, self.history, self.gate, self.limits = run.space, run.history, gate, limits
        self.improvements: list[Improvement] = []
        self.reason: str | None = None
        self.on_news: Callable[[], object] | None = None  # a true answer stops the run
        self.on_tick: list[Callable[[], object]] = []
        self.on_improvement: Callable[[], object] | None = None
        self.replaying = False  # max_seconds counts from the end of a journal's replay
        self.awaits_first = True  # max_seconds waits for a first result, if one can come
        self.slice = 1  # evaluations between two looks at the clock
        self.warned = False  # of a failure
        self.raised = 0  # evaluations that ended the run with an exception
        self.abandoned = 0  # trials that may never be told, and keep their part of the budget
        self._run, self._counts, self._bounds = run, gate.counts, gate.bounds
        self._best, self._cache = run.history.archive, run.history.cache
        self._recorded: tuple[float, float] | None = None
        self._news = self._forgiven = 0
        self._start = self._timed_from = self._looked = clock()

    @property
    def evaluations(self) -> int:
        return self._counts.evaluations + self.raised

    @property
    def budget_left(self) -> int:
        return self.limits.evaluations - self._counts.evaluations - self.abandoned

    @property
    def seconds(self) -> float:
        return clock() - self._start

    @property
    def value(self) -> float:
        """The best value, in the user's terms."""
        best = self._best
        return self.history.sign * best.value if best.feasibility > -math.inf else math.nan

    @property
    def allowed(self) -> int:
        """The count of evaluations at which the run ends, as things stand."""
        limits, front = self.limits, self.history.front
        found_at = self._best.evaluations if front is None else front.changed_at
        budget = limits.evaluations - self.abandoned
        if limits.patience == NO_LIMIT:
            return budget
        patience = int(limits.patience * self._run.patience_factor)
        return min(budget, found_at + max(patience, 4 * found_at))

    @property
    def due(self) -> bool:
        """Whether the gate has seen something that needs a review."""
        counts = self._counts
        return counts.news != self._news or counts.evaluations >= self._bounds.evaluations

    def review(self, news: bool = False) -> bool:
        """Deal with what the gate saw, and set its next pause. Return whether the run goes on."""
        counts, bounds, cache, now = self._counts, self._bounds, self._cache, clock()
        evaluations, allowed = counts.evaluations, self.allowed
        if counts.news != self._news:
            self._news = counts.news
            self.history.make_room()
            news |= self.record()
            if counts.failures and not self.warned:
                self._warn()
        if self.replaying:
            self._timed_from = now
        if self.reason is None:
            self.reason = self._reason_to_stop(now, allowed)
        if self._best.blurred and (self.reason or self._best.blurred >= _BLURRED):
            self.check_precision()
        if news and self.on_news and self.on_news() and self.reason is None:
            self.reason = CALLBACK
        for tick in self.on_tick:
            tick()
        self.pace(now - self._looked, evaluations >= bounds.evaluations)
        self._looked, step = now, self.slice
        if cache or self.space.rules:
            self._forgiven *= counts.repeats >= self._forgiven
            bounds.repeats = self._forgiven + _REPEATS + 2 * (cache.entries if cache else 0)
        if cache:
            step = int(min(step, max(self.space.volume - cache.entries, 1)))
        bounds.evaluations, bounds.goal = min(allowed, evaluations + step), self.limits.goal
        return self.reason is None

    def look(self) -> None:
        """Review, if that has not happened for a while."""
        if clock() - self._looked > _SLICE:
            self.review()

    def pause(self) -> None:
        """Look up from an algorithm's own work, and end that if time is up."""
        self.look()
        if self.reason == TIME:
            raise OutOfTime

    def keep_going(self) -> None:
        """Take back the verdict that the search only repeats itself."""
        self.reason, self._forgiven = None, self._counts.repeats
        self._bounds.repeats += self._forgiven

    def pace(self, seconds: float, whole_slice: bool) -> None:
        if seconds > 2 * _SLICE:
            self.slice = max(self.slice // 4, 1)
        elif whole_slice and seconds < _SLICE / 2:
            self.slice *= 2

    def record(self) -> bool:
        """Add the best solution to the improvements, if it is new."""
        score = self._best.feasibility, self._best.value
        if score == self._recorded or score[0] == -math.inf or self.history.front is not None:
            return False
        self._recorded = score
        self.improvements.append(Improvement(self._best.evaluations, self.seconds, self.value))
        if self.on_improvement:
            self.on_improvement()
        return True

    def record_point(self, values: tuple[float, ...]) -> None:
        """Add a new point of the front to the improvements."""
        self.improvements.append(Improvement(self.evaluations, self.seconds, values))
        self.review(news=True)

    def reconsider(self) -> None:
        """Take back what was concluded from a best value that a mean has since replaced."""
        self.reason = None if self.reason == GOAL else self.reason
        self.record()
        self.review()

    def check_precision(self) -> None:
        """Refuse to name a best solution among integers that were rounded to one float."""
        if self._best.blurred:
            raise InputError(
                f"the objective gave different integers near {self.value:.17g} that a float "
                "cannot tell apart; subtract a constant, so that its values stay within 2^53"
            )

    def _reason_to_stop(self, now: float, allowed: int) -> str | None:
        best, counts, limits = self._best, self._counts, self.limits
        if best.feasibility == 0 and best.value >= limits.goal:
            return GOAL
        if self._cache and self._cache.entries >= self.space.volume:
            return GRID_EXHAUSTED if self.space.gridded else EXHAUSTED
        if counts.evaluations >= allowed:
            return BUDGET if self.budget_left <= 0 else STALLED
        timed = (best.found or not self.awaits_first) and not self.replaying
        if timed and now - self._timed_from >= limits.seconds:
            return TIME
        return REPEATING if counts.repeats > self._bounds.repeats else None

    def _warn(self) -> None:
        self.warned = True
        x, reason = show(self.space.decode(self._counts.first_failure)), self.history.last_reason
        cause = f" ({reason})" if reason else ""
        message = f"an evaluation failed or gave NaN{cause}, for {x}; such solutions rank last"
        modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
        ours = sum(1 for _ in takewhile(lambda name: name.startswith("linkmix."), modules))
        warnings.warn(message, RuntimeWarning, stacklevel=ours + 1)  # at the user's call
