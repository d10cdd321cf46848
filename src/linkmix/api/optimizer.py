"""Ask and tell: the caller evaluates the trials, wherever and in whatever order it likes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from linkmix.api.options import Options
from linkmix.api.result import Result
from linkmix.api.session import Session
from linkmix.engine.lane import Lane
from linkmix.engine.runners.lanes import LanePool
from linkmix.errors import InputError, whole_number
from linkmix.objective import to_outcome
from linkmix.problems import Problem
from linkmix.space import SpaceLike

_NOT_HERE = frozenset(
    {"black_box", "checkpoint", "constraint", "on_error", "progress", "vectorized", "workers"}
)


@dataclass(frozen=True, eq=False)
class Trial:
    """A solution to evaluate. `x` is the caller's own."""

    x: Any
    number: int
    _lane: Lane = field(repr=False)


class Optimizer:
    """Keywords: algorithm, seed, batch_size, x0, linkage, cache, noisy, callback and the limits.

    `batch_size` is how many trials may be outstanding; by default, as many as the first `ask`
    wants, and at least as many as any later one.
    """

    def __init__(self, space: SpaceLike, direction: str = "max", **keywords: Any) -> None:
        options = Options.of(keywords, refused=_NOT_HERE)
        cached = not options.noisy if options.cache is None else options.cache
        self._session = Session(Problem(space, direction), options, options.batch_size or 1, cached)
        self._lanes = LanePool(self._session.ledger, self._session.scheduler)
        self._outstanding: set[Trial] = set()
        self._asked = 0
        self._session.ledger.review()

    def ask(self, n: int = 1) -> list[Trial]:
        """Up to n trials: fewer only if outstanding ones must be told first, or it is `done`."""
        n = whole_number("the number of trials", n, 0)
        ledger, run = self._session.ledger, self._session.run
        batch_size = self._session.options.batch_size
        if batch_size is None:
            run.width = max(run.width, len(self._outstanding) + n)
        room = min(run.width, ledger.allowed - run.evaluations) - len(self._outstanding)
        trials: list[Trial] = []
        while len(trials) < min(n, room) and (lane := self._lanes.next_trial()):
            self._asked += 1
            trials.append(Trial(run.space.decode(lane.trial.x), self._asked, lane))
        self._outstanding.update(trials)
        return trials

    def tell(self, trial: Any, value: Any, constraints: Any = ()) -> None:
        """Report the value of a trial, or of any solution; NaN for a failure.

        `constraints` is a number or several, which are all at most zero where it is feasible.
        """
        run = self._session.run
        constraints = () if constraints is None else constraints
        if not isinstance(trial, Trial):
            genes = run.space.encode(trial)
            self._lanes.commit_outsider(genes, to_outcome(value, constraints, trial))
            if np.array_equal(run.best.x, genes):
                run.starts.appendleft(genes)
            else:
                run.starts.append(genes)
        elif trial in self._outstanding:
            outcome = to_outcome(value, constraints, trial.x)
            self._outstanding.remove(trial)
            self._lanes.commit(trial._lane, outcome)
        else:
            raise InputError(f"trial {trial.number} was told already, or is of another optimizer")

    @property
    def done(self) -> bool:
        """Whether a limit was reached, or nothing is left to try; `result.message` says which."""
        return self._session.ledger.reason is not None or self._session.scheduler.finished

    @property
    def result(self) -> Result:
        return self._session.result()
