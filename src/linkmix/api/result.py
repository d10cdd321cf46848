"""What a run returns."""

import math
import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from linkmix.engine.ledger import GOAL, Improvement
from linkmix.engine.session import Session
from linkmix.errors import whole_number
from linkmix.history.snapshot import Snapshot

if TYPE_CHECKING:
    import pandas as pd


class Ranked(NamedTuple):
    x: Any
    fun: float


@dataclass
class Result:
    """The best solution found, with SciPy's names."""

    x: Any  # an int64 array, or a dict for a named space; None before the first evaluation
    fun: float
    nfev: int
    success: bool  # x is feasible, has a value, and reaches the target if one was given
    message: str
    maxcv: float  # the largest constraint violation at x
    seed: int
    seconds: float  # without compilation
    failures: int  # evaluations that gave NaN, or failed and were skipped
    history: list[Improvement] = field(repr=False)
    linkage: Any = field(repr=False)
    _evaluations: Snapshot = field(repr=False, compare=False)

    def table(self) -> "pd.DataFrame":
        """A row for each evaluation, and for each row of `data`.

        A run too fast to keep them all warns which it kept; `attrs["kept"]` says so too.
        """
        if omission := self._evaluations.omission:
            warnings.warn(omission, stacklevel=2)
        return self._evaluations.table()

    def top(self, k: int = 10) -> list[Ranked]:
        """The k best distinct solutions with their values, beginning with `x` and `fun`.

        Infeasible ones appear only if no solution is feasible. Under noise, values are means.
        """
        k = whole_number("k", k, 0)
        if math.isnan(self.fun):
            return []
        others = (each for each in self._evaluations.top(k + 1) if not _same(each[0], self.x))
        return [Ranked(self.x.copy(), self.fun), *map(Ranked._make, others)][:k]


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second)
    # Choices are the space's own objects, and 1 equals True.
    return first.keys() == second.keys() and all(
        value is second[name] or (type(value) in (int, float) and repr(value) == repr(second[name]))
        for name, value in first.items()
    )


def result_of(session: Session, target: float | None) -> Result:
    """The result so far."""
    ledger, history, linkage = session.ledger, session.history, session.run.linkage
    best, names = history.archive, history.space.names
    ledger.record()
    reached = target is None or best.value >= history.sign * target
    return Result(
        x=history.best_solution(),
        fun=ledger.value,
        nfev=ledger.evaluations,
        success=bool(best.feasibility == 0 and reached),
        message=_message(session, on_target=target is not None and reached),
        maxcv=best.maxcv,
        seed=session.plan.seed,
        seconds=ledger.seconds,
        failures=ledger.gate.counts.failures,
        history=list(ledger.improvements),
        linkage=linkage.named(names) if hasattr(linkage, "named") else linkage,
        _evaluations=history.snapshot(ledger.gate.counts.evaluations, session.plan.noisy),
    )


def _message(session: Session, on_target: bool) -> str:
    ledger, message = session.ledger, session.ledger.reason
    if message == GOAL and not on_target:
        message = "reached the known optimum"
    if message is None and session.scheduler.finished:
        message = session.scheduler.returned or "the algorithm has ended"
    notes = [message or "running"]
    if -math.inf < session.history.archive.feasibility < 0:
        notes.append("no feasible solution was found")
    if failures := ledger.gate.counts.failures:
        notes.append(f"{failures} of {ledger.evaluations} evaluations failed or gave NaN")
    return "; ".join(notes)
