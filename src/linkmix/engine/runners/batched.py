"""Keeps a batch of trials in flight, and commits them in the order of submission.

What is submitted next depends on the commits alone, so every backend gives the same run.
"""

import contextlib
from collections import deque

from linkmix.engine.backends import Backend
from linkmix.engine.journal import Journal
from linkmix.engine.ledger import TIME, Ledger
from linkmix.engine.runners.lanes import Flight, LanePool
from linkmix.engine.scheduler import Scheduler

_WAIT = 0.1  # seconds between looks at the clock, while workers are busy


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
        self._flights: deque[Flight] = deque()

    def run(self) -> None:
        """Go on until the run ends and every trial in flight has landed."""
        self._ledger.replaying = bool(self._journal and self._journal.replaying)
        self._ledger.review()
        try:
            while self._fill():
                self._land()
        except BaseException:
            self._salvage()
            raise

    def _fill(self) -> bool:
        """Submit trials while there is room; return whether any are in flight."""
        ledger, flights = self._ledger, self._flights
        room = min(self._batch_size, ledger.limits.evaluations - ledger.gate.evaluations)
        while len(flights) < room and (flight := self._lanes.next_trial()):
            if self._journal and not self._replay(flight, self._journal):
                return self._fill()
            if flight.outcome is None:
                self._backend.submit(flight)
            flights.append(flight)
        return bool(flights)

    def _replay(self, flight: Flight, journal: Journal) -> bool:
        """Take the outcome from the journal if it has one. False if the run has left its path."""
        ledger = self._ledger
        flight.number, entry = journal.advance()
        if entry is None:
            ledger.replaying = journal.replaying
            return True
        if entry.holds(flight.genes):
            flight.outcome = entry.outcome
            return True
        while self._flights:
            self._land()
        # What the other run paid for still counts, and serves as cache.
        for earlier in journal.turn():
            if ledger.limits.adopts and ledger.gate.evaluations < ledger.limits.evaluations:
                self._lanes.commit_outsider(earlier.genes, earlier.outcome)
        self._lanes.resume(flight)
        return False

    def _land(self) -> None:
        """Commit the oldest trial, unless time runs out before a worker starts on it."""
        ledger, flights = self._ledger, self._flights
        while flights[0].outcome is None:
            if ledger.reason == TIME and (dropped := set(self._backend.cancel())):
                self._flights = deque(each for each in flights if each not in dropped)
                return
            self._collect(_WAIT)
            ledger.look()
        self._lanes.commit(flights.popleft())
        size = self._batch_size
        if ledger.on_news and size > 1 and ledger.gate.evaluations % size == 0:
            ledger.review(news=True)

    def _collect(self, seconds: float) -> None:
        """Journal trials as they end, so that none is lost while it waits behind a slow one."""
        ended, journal = self._backend.collect(seconds), self._journal
        if journal and ended:
            for flight in ended:
                assert flight.outcome
                journal.add(flight.number, flight.genes, flight.outcome)
            journal.save(unless_fast=self._backend.inline)

    def _salvage(self) -> None:
        """Keep the evaluations that have ended, without waiting for the others."""
        backend, ledger = self._backend, self._ledger
        ledger.on_news = None
        backend.abandon()
        while backend.ready:
            with contextlib.suppress(Exception):
                self._collect(0)
        for flight in self._flights:
            if flight.outcome:
                with contextlib.suppress(Exception):  # a warning that is set to be an error
                    self._lanes.commit(flight)
        ledger.gate.evaluations += backend.raised
