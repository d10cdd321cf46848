"""Ask and tell: the caller evaluates the trials, wherever and in whatever order it likes."""

import secrets
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from linkmix.api.noise import phases
from linkmix.api.options import MAX_BATCH, Options
from linkmix.api.result import Result
from linkmix.api.session import Session
from linkmix.engine.runners.lanes import Flight, LanePool
from linkmix.errors import InputError, whole_number
from linkmix.objective import to_outcome
from linkmix.problems import Problem
from linkmix.space import SpaceLike

_NOT_HERE = frozenset(
    {"black_box", "checkpoint", "constraint", "on_error", "progress", "vectorized", "workers"}
)


@dataclass(slots=True, eq=False)
class Trial:
    """A solution to evaluate. `x` is the caller's own, and a pickled copy can be told too."""

    x: Any
    number: int
    _owner: int = field(repr=False)


class Optimizer:
    """Keywords: algorithm, seed, batch_size, x0, linkage, cache, noisy, callback and the limits.

    `batch_size` is how many trials may be outstanding; by default, as many as are asked for.
    """

    def __init__(self, space: SpaceLike, direction: str = "max", **keywords: Any) -> None:
        options = Options.of(keywords, refused=_NOT_HERE)
        cached = not options.noisy if options.cache is None else options.cache
        session = Session(Problem(space, direction), options, options.batch_size or 1, cached)
        self._session, self._ledger = session, session.ledger
        self._lanes_of = cache(partial(LanePool, session.ledger))
        self._phases = phases(session)
        self._scheduler = next(self._phases)
        self._outstanding: dict[int, Flight] = {}
        self._answered: dict[int, np.ndarray] = {}  # by a bare solution; they may still be told
        self._asked, self._id = 0, secrets.randbits(64)
        self._measured = not options.noisy
        self._ledger.review()

    def ask(self, n: int = 1) -> list[Trial]:
        """Up to n trials: fewer only if outstanding ones must be told first, or it is `done`."""
        n = whole_number("the number of trials", n, 0)
        run = self._session.run
        if self._session.options.batch_size is None:
            run.width = min(max(run.width, len(self._outstanding) + n), MAX_BATCH)
        self._ledger.look()
        trials: list[Trial] = []
        while len(trials) < n and (flight := self._next_flight()):
            self._asked += 1
            self._outstanding[self._asked] = flight
            trials.append(Trial(run.space.decode(flight.genes), self._asked, self._id))
        return trials

    def _next_flight(self) -> Flight | None:
        ledger, outstanding = self._ledger, len(self._outstanding)
        left = ledger.limits.evaluations - ledger.gate.evaluations
        if outstanding and outstanding >= min(self._session.run.width, left):
            return None
        while not (flight := self._lanes_of(self._scheduler).next_trial()):
            if outstanding or not (scheduler := next(self._phases, None)):
                self._measured |= not outstanding
                return None
            self._scheduler = scheduler
            ledger.review()
        return flight

    def tell(self, trial: Any, value: Any, constraints: Any = ()) -> None:
        """Report the value of a trial, or of any solution; NaN for a failure.

        `constraints` is a number or several, which are all at most zero where it is feasible.
        """
        constraints = () if constraints is None else constraints
        outcome = to_outcome(value, constraints, trial.x if isinstance(trial, Trial) else trial)
        lanes, run = self._lanes_of(self._scheduler), self._session.run
        run.constrained |= outcome[1] > 0
        number, genes = self._identify(trial)
        if flight := self._outstanding.pop(number, None):
            flight.outcome = outcome
            lanes.commit(flight)
        else:
            lanes.commit_outsider(genes, outcome)
            best = np.array_equal(run.best.x, genes)
            run.starts.insert(0 if best else len(run.starts), genes)
        spent = not self._measured and run.evaluations == self._session.options.max_evaluations
        if spent and (further := self._next_flight()):  # the search for one takes the mean
            self._lanes_of(self._scheduler).resume(further)

    def _identify(self, told: Any) -> tuple[int, np.ndarray]:
        """The number and the genes of a trial. A bare solution answers an equal trial, if any."""
        if not isinstance(told, Trial):
            genes = self._session.run.space.encode(told)
            for number, flight in self._outstanding.items():
                if flight.genes.tobytes() == genes.tobytes():
                    self._answered[number] = genes
                    return number, genes
            return 0, genes
        if told._owner == self._id and told.number in self._outstanding:
            return told.number, self._outstanding[told.number].genes
        if told._owner == self._id and told.number in self._answered:
            return 0, self._answered.pop(told.number)
        raise InputError(f"trial {told.number} was told already, or is of another optimizer")

    @property
    def done(self) -> bool:
        """Whether a limit was reached, or nothing is left to try; `result.message` says which."""
        self._ledger.look()
        ended = self._ledger.reason is not None or self._session.scheduler.finished
        return ended and self._measured

    @property
    def result(self) -> Result:
        return self._session.result()
