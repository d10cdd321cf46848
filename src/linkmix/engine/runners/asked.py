"""Trials that the caller asks for, evaluates, and tells in any order, or never."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain

import numpy as np

from linkmix.engine.noise import phases
from linkmix.engine.runners.lanes import Flight, LanePool
from linkmix.engine.scheduler import Scheduler
from linkmix.engine.session import Session
from linkmix.objective import Outcome
from linkmix.space.moves import every_solution, mutate

MAX_WIDTH = 100_000
_TRIES = 4  # mutants with one number of changes, before one more change is made
_DRAWS = 200  # random solutions; if none of them is new, few are left and they are listed


@dataclass(slots=True)
class Outstanding:
    genes: np.ndarray
    key: int
    identity: bytes  # what equal solutions share, with or without a cache
    flight: Flight | None  # the lane that proposed it, while that waits for it
    abandoned: bool = False


class AskedRunner:
    """Fills every batch. Where the algorithm must wait for results, mutants of the best step in."""

    def __init__(self, session: Session) -> None:
        self.outstanding: dict[int, Outstanding] = {}
        self.asked = 0
        self._session, self._ledger, self._run = session, session.ledger, session.run
        self._lanes_of = cache(partial(LanePool, session))
        self._phases = phases(session)
        self._begin(next(self._phases))
        self._measured = not session.plan.noisy
        self._newest_told = 0
        self._numbers: dict[bytes, list[int]] = {}  # of the outstanding trials, by their genes
        self._rng = np.random.default_rng([session.plan.seed, 1, len(session.history)])
        self._unlisted = every_solution(session.plan.space)
        self._ledger.review()

    @property
    def done(self) -> bool:
        self._ledger.look()
        ended = self._ledger.reason is not None or self._session.scheduler.finished
        return ended and self._measured

    def _begin(self, scheduler: Scheduler) -> None:
        self._scheduler, self._lanes = scheduler, self._lanes_of(scheduler)

    @property
    def _awaited(self) -> int:
        return len(self.outstanding) - self._ledger.abandoned

    def ask(self, n: int, most: int | None = None) -> list[int]:
        """The numbers of n new trials. A replay gives `most`, which an earlier limit allowed."""
        run, cap = self._run, self._session.plan.width
        if cap is None:
            run.width = min(max(run.width, self._awaited + n), MAX_WIDTH)
        self._ledger.look()
        first = self.asked + 1
        wanted = min(n if most is None else most, (cap or MAX_WIDTH) - len(self.outstanding))
        while self.asked + 1 - first < wanted:
            if flight := self._next_flight():
                self._hand_out(flight.genes.copy(), flight)
            elif not self._abandon_overtaken(n):
                if (genes := self._filler()) is None:
                    break
                self._hand_out(genes, None)
        return list(range(first, self.asked + 1))

    def _next_flight(self) -> Flight | None:
        known, awaited = self._session.history.cache, self._awaited
        if awaited and awaited >= self._ledger.budget_left:
            return None
        if self._numbers and known and known.entries + len(self._numbers) >= self._run.space.volume:
            return None  # all that is left is outstanding, and the lanes would search in vain
        while not (flight := self._lanes.next_trial()):
            ended = self._ledger.reason is not None or self._scheduler.finished
            if awaited or not ended or not (scheduler := next(self._phases, None)):
                self._measured |= ended and not awaited
                return None
            self._begin(scheduler)
            self._ledger.review()
        return flight

    def _hand_out(self, genes: np.ndarray, flight: Flight | None) -> None:
        number = self.asked = self.asked + 1
        key = flight.lane.trial_key if flight else self._session.history.key(genes)
        trial = self.outstanding[number] = Outstanding(genes, key, self._identity(genes), flight)
        self._numbers.setdefault(trial.identity, []).append(number)
        if flight is None:
            self._lanes.reserve(key)
            self._run.in_flight[number] = genes

    def reopen(self, trials: list[np.ndarray], told: set[int]) -> None:
        """Take over from an earlier search, which handed out these trials, numbered from 1."""
        for number, genes in enumerate(trials, 1):
            if number not in told:
                self._hand_out(genes, None)
            self.asked = number
        self._newest_told = max(told, default=0)
        self._settle()

    def _identity(self, genes: np.ndarray) -> bytes:
        return self._run.space.canonical(genes).tobytes()

    def numbers_of(self, genes: np.ndarray) -> list[int]:
        """The outstanding trials that are this solution, oldest first."""
        return self._numbers.get(self._identity(genes), [])

    def _abandon_overtaken(self, wanted: int) -> bool:
        """Stop waiting for trials that about a whole batch of later ones has overtaken."""
        before = self._ledger.abandoned
        for number, trial in self.outstanding.items():
            overtaken = self._newest_told - number
            if overtaken <= 0 or overtaken + wanted <= self._run.width:
                break
            if not trial.abandoned:
                self._lanes.abandon(trial.key, trial.flight)
                trial.flight, trial.abandoned = None, True
                self._run.in_flight[number] = trial.genes
                self._ledger.abandoned += 1
        if self._ledger.abandoned > before:
            self._ledger.review()
        return self._ledger.abandoned > before

    def _filler(self) -> np.ndarray | None:
        """A new solution, unless the budget or the space has run out, or the search is over."""
        searching = self._scheduler is self._session.scheduler and not self._scheduler.finished
        if not searching or self._ledger.reason or self._awaited >= self._ledger.budget_left:
            return None
        for genes in chain(self._draws(), self._unlisted):
            if self._identity(genes) not in self._numbers and not self._run.seen(genes):
                return genes
        return None

    def _draws(self) -> Iterator[np.ndarray]:
        space, (best, score) = self._run.space, self._run.best
        if self._run.suggest:
            yield self._run.suggest()
        for tries in range(_DRAWS):
            if score[0] > -np.inf and tries < _TRIES * len(space):
                mutant = mutate(space, best, 1 + tries // _TRIES, self._rng)
                # A best solution that breaks a rule itself is no parent to stay near.
                yield from self._run.repair(mutant[None], best if score[0] == 0 else None)
            else:
                yield from self._run.sample(1) if space.rules else space.sample(self._rng, 1)

    def tell(self, number: int | None, genes: np.ndarray, outcome: Outcome) -> None:
        """Enter an outcome. It answers the outstanding trial of that number, if there is one."""
        run, trial = self._run, self.outstanding.pop(number or 0, None)
        if trial and number:
            self._newest_told = max(self._newest_told, number)
            self._ledger.abandoned -= trial.abandoned
            run.in_flight.pop(number, None)
            (equal := self._numbers[trial.identity]).remove(number)
            if not equal:
                del self._numbers[trial.identity]
        if trial and trial.flight:
            run.constrained |= outcome.violation > 0
            trial.flight.outcome = outcome
            self._lanes.commit(trial.flight)
        else:
            self._session.enter(genes, outcome)
            if trial:
                self._lanes.release(trial.key)
            if np.array_equal(run.best.x, genes):
                run.starts.appendleft(genes)
            elif not trial:
                run.starts.append(genes)
        self._settle()

    def _settle(self) -> None:
        """Once a noisy run has spent its budget, let it take the final mean."""
        if self._measured:
            return
        spent = self._ledger.evaluations + self._ledger.abandoned
        if spent >= self._session.plan.limits.evaluations and (flight := self._next_flight()):
            self._lanes.resume(flight)
