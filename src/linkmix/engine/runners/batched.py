"""Keeps a batch of trials in flight, and commits them in the order of submission.

What is submitted next depends on the commits alone, so every backend gives the same run.
"""

import contextlib
from collections import deque
from dataclasses import dataclass

import numpy as np

from linkmix.engine.backends import Backend, Pending
from linkmix.engine.journal import Journal
from linkmix.engine.lane import Lane
from linkmix.engine.ledger import TIME, Ledger
from linkmix.engine.runners.lanes import LanePool
from linkmix.engine.scheduler import Scheduler
from linkmix.objective import Outcome


@dataclass(slots=True)
class _Flight:
    lane: Lane
    genes: np.ndarray
    number: int = 0  # in the journal
    pending: Pending | None = None
    outcome: Outcome | None = None


class BatchedRunner:
    def __init__(
        self,
        ledger: Ledger,
        scheduler: Scheduler,
        backend: Backend,
        batch_size: int,
        journal: Journal | None,
    ) -> None:
        self._ledger, self._backend, self._journal = ledger, backend, journal
        self._batch_size = batch_size
        self._lanes = LanePool(ledger, scheduler)
        self._flights: deque[_Flight] = deque()

    def run(self) -> None:
        """Go on until the run ends and every trial in flight has landed."""
        self._ledger.review()
        try:
            while self._fill():
                flight = self._flights[0]
                if self._ledger.reason == TIME and flight.pending and flight.pending.cancel():
                    self._flights.popleft()
                else:
                    self._land(self._flights.popleft())
        except BaseException:
            self._salvage()
            raise

    def _fill(self) -> bool:
        """Submit trials while there is room; return whether any are in flight."""
        ledger, flights = self._ledger, self._flights
        if ledger.reason == TIME:
            for flight in reversed(flights):  # before workers start on them
                if flight.pending:
                    flight.pending.cancel()
        while len(flights) < min(self._batch_size, ledger.allowed - ledger.gate.evaluations):
            lane = self._lanes.next_trial()
            if lane is None:
                break
            flight = _Flight(lane, lane.trial.x.copy())
            if self._journal and not self._replay(flight, self._journal):
                continue
            if flight.outcome is None:
                flight.pending = self._backend.submit(flight.genes)
            flights.append(flight)
        return bool(flights)

    def _replay(self, flight: _Flight, journal: Journal) -> bool:
        """Take the outcome from the journal if it has one. False if the run has left its path."""
        flight.number, entry = journal.advance()
        if entry is None:
            return True
        if np.array_equal(entry.genes, flight.genes):
            flight.outcome = entry.outcome
            return True
        # What the other run paid for still counts, and serves as cache.
        while self._flights:
            self._land(self._flights.popleft())
        for earlier in journal.abandon():
            self._lanes.commit_outsider(earlier.genes, earlier.outcome)
        self._lanes.withdraw(flight.lane)
        return False

    def _land(self, flight: _Flight) -> None:
        if flight.outcome is None:
            assert flight.pending is not None
            try:
                flight.outcome = flight.pending.result()
            except Exception:
                self._ledger.gate.evaluations += 1
                raise
            if self._journal:
                self._journal.add(flight.number, flight.genes, flight.outcome)
        self._lanes.commit(flight.lane, flight.outcome)

    def _salvage(self) -> None:
        """Keep the evaluations that have ended, without waiting for the others."""
        self._ledger.on_news = None
        flights, self._flights = self._flights, deque()
        for flight in reversed(flights):
            if flight.pending and not flight.pending.done() and flight.pending.cancel():
                flight.pending = None
        for flight in flights:
            if flight.outcome is not None or (flight.pending and flight.pending.done()):
                with contextlib.suppress(Exception):
                    self._land(flight)
