"""The Python side of the gate: limits, history, and the reason for stopping."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack
from typing import NamedTuple

import numpy as np

from linkmix.compiled import clock
from linkmix.engine.cache import make_room, new_cache
from linkmix.engine.gate import Gate
from linkmix.objective import Outcome, show
from linkmix.space import GENE, Space

NO_LIMIT = 2**62
GOAL = "reached the target"
BUDGET = "spent max_evaluations"
TIME = "reached max_seconds"
STALLED = "stalled: no recent improvement"
EXHAUSTED = "evaluated every solution"
REPEATING = "the search finds only solutions that were evaluated before"
CALLBACK = "stopped by the callback"

_SLICE = 0.02  # seconds that compiled code runs before Python looks at signals and the clock


class Improvement(NamedTuple):
    evaluations: int
    seconds: float
    value: float


@dataclass
class Limits:
    evaluations: int = NO_LIMIT
    seconds: float = math.inf
    patience: int = NO_LIMIT  # a run stalls after this many evaluations without a gain, at least
    adopts: bool = True  # whether the evaluations of another run in the journal count


def new_gate(length: int, sign: float, goal: float) -> Gate:
    best, failure = np.zeros((2, length), GENE)
    worst = {"best_feasibility": -math.inf, "best_value": -math.inf}
    return Gate(sign=sign, goal=goal, best=best, first_failure=failure, **worst)


class Ledger:
    def __init__(self, space: Space, gate: Gate, limits: Limits) -> None:
        self.space, self.gate, self.limits = space, gate, limits
        self.history: list[Improvement] = []
        self.reason: str | None = None
        self.on_news: Callable[[], object] | None = None  # a true answer stops the run
        self.on_tick: Callable[[], object] | None = None
        self.on_improvement: Callable[[], object] | None = None
        self.replaying = False  # max_seconds counts from the end of a journal's replay
        self.slice = 1  # evaluations between two looks at the clock
        self._recorded: tuple[float, float] | None = None
        self._warned, self._cause = False, ""
        self._start = self._timed_from = self._looked = clock()

    def enable_cache(self) -> None:
        if not self.gate.cached:
            self.gate.cache, self.gate.cached = new_cache(len(self.space)), True

    @property
    def seconds(self) -> float:
        return clock() - self._start

    @property
    def value(self) -> float:
        """The best value, in the user's terms."""
        gate = self.gate
        return gate.sign * gate.best_value if gate.best_feasibility > -math.inf else math.nan

    @property
    def allowed(self) -> int:
        """The count of evaluations at which the run ends, as things stand."""
        limits, best_at = self.limits, self.gate.best_at
        patience = limits.patience
        if self.gate.stretch and patience < NO_LIMIT:
            patience = int(patience * self.gate.stretch)
        return min(limits.evaluations, best_at + max(patience, 4 * best_at))

    def review(self, news: bool = False) -> bool:
        """Deal with what the gate saw, and set its next pause. Return whether the run goes on."""
        gate, now = self.gate, clock()
        gate.pause = 0
        news |= self.record()
        if gate.failures and not self._warned:
            self._warn()
        if self.replaying:
            self._timed_from = now
        if self.reason is None:
            self.reason = self._reason_to_stop(now)
        if news and self.on_news and self.on_news() and self.reason is None:
            self.reason = CALLBACK
        if self.on_tick:
            self.on_tick()
        if gate.cached:
            if gate.cache.entries >= gate.cache.capacity:
                make_room(gate.cache)
            gate.max_repeats = 100_000 + 2 * gate.cache.entries
        self.pace(now - self._looked, gate.evaluations >= gate.limit)
        self._looked = now
        unseen = self.space.volume - gate.cache.entries if gate.cached else math.inf
        gate.limit = min(self.allowed, gate.evaluations + int(min(self.slice, max(unseen, 1))))
        return self.reason is None

    def look(self) -> None:
        """Review, if that has not happened for a while."""
        if clock() - self._looked > _SLICE:
            self.review()

    def note(self, outcome: Outcome) -> Outcome:
        """Keep the cause of a failure, for the warning."""
        if cause := getattr(outcome[0], "cause", None):
            self._cause = f" ({cause})"
        return outcome

    def pace(self, seconds: float, whole_slice: bool) -> None:
        if seconds > 2 * _SLICE:
            self.slice = max(self.slice // 4, 1)
        elif whole_slice and seconds < _SLICE / 2:
            self.slice *= 2

    def record(self) -> bool:
        """Add the best solution to the history, if it is new."""
        gate = self.gate
        score = gate.best_feasibility, gate.best_value
        if score == self._recorded or score[0] == -math.inf:
            return False
        self._recorded = score
        self.history.append(Improvement(gate.best_at, self.seconds, self.value))
        if self.on_improvement:
            self.on_improvement()
        return True

    def _reason_to_stop(self, now: float) -> str | None:
        gate = self.gate
        if gate.best_feasibility == 0 and gate.best_value >= gate.goal:
            return GOAL
        if gate.cached and gate.cache.entries >= self.space.volume:
            return EXHAUSTED
        if gate.evaluations >= self.allowed:
            return BUDGET if gate.evaluations >= self.limits.evaluations else STALLED
        if (
            now - self._timed_from >= self.limits.seconds
            and gate.evaluations
            and not self.replaying
        ):
            return TIME
        return REPEATING if gate.repeats > gate.max_repeats else None

    def _warn(self) -> None:
        self._warned = True
        x = show(self.space.decode(self.gate.first_failure))
        message = (
            f"an evaluation failed or gave NaN{self._cause}, for {x}; such solutions rank last"
        )
        modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
        ours = sum(1 for _ in takewhile(lambda name: name.startswith("linkmix."), modules))
        warnings.warn(message, RuntimeWarning, stacklevel=ours + 1)  # at the user's call
