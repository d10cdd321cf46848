"""Keeps a batch of trials in flight, and commits them in the order of submission.

What is submitted next depends on the commits alone, so every backend gives the same run.
"""

import contextlib
from collections import deque

from linkmix.engine.backends import Backend
from linkmix.engine.ledger import TIME
from linkmix.engine.runners.lanes import Flight, LanePool
from linkmix.engine.scheduler import Scheduler
from linkmix.engine.session import Session
from linkmix.history.journal import Entry, pack
from linkmix.history.replay import Replay

_WAIT = 0.1  # seconds between looks at the clock, while workers are busy


class BatchedRunner:
    def __init__(
        self, session: Session, scheduler: Scheduler, backend: Backend, replay: Replay | None
    ) -> None:
        self._session, self._ledger = session, session.ledger
        self._backend, self._replay = backend, replay
        self._batch_size = session.run.width
        self._lanes = LanePool(session, scheduler)
        self._flights: deque[Flight] = deque()

    def run(self) -> None:
        """Go on until the run ends and every trial in flight has landed."""
        self._ledger.replaying = bool(self._replay and self._replay.unfinished)
        self._ledger.review()
        try:
            while self._fill():
                self._land()
        except BaseException:
            self._salvage()
            raise

    def _fill(self) -> bool:
        """Submit trials while there is room; return whether any are in flight."""
        flights, room = self._flights, min(self._batch_size, self._ledger.budget_left)
        while len(flights) < room and (flight := self._lanes.next_trial()):
            if self._replay and not self._look_up(flight, self._replay):
                return self._fill()
            if flight.outcome is None:
                self._backend.submit(flight)
            flights.append(flight)
        return bool(flights)

    def _look_up(self, flight: Flight, replay: Replay) -> bool:
        """Take the outcome from the journal if it has one. False if the run has left its path."""
        ledger = self._ledger
        flight.number, entry = replay.advance()
        if entry is None:
            ledger.replaying = replay.unfinished
            return True
        exact, stored = ledger.space.pinned_values(flight.genes), entry.outcome
        if entry.packed == pack(flight.genes) and stored.exact == exact and not stored.earlier:
            flight.outcome = stored
            return True
        while self._flights:
            self._land()
        # What the other run paid for still counts, and serves as cache.
        for earlier in replay.turn():
            if ledger.limits.adopts and (ledger.budget_left > 0 or earlier.outcome.earlier):
                self._session.enter(earlier.genes, earlier.outcome)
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
            ledger.awaits_first = self._backend.present
            ledger.look()
        self._lanes.commit(flights.popleft())
        size = self._batch_size
        if ledger.on_news and size > 1 and ledger.evaluations % size == 0:
            ledger.review(news=True)

    def _collect(self, seconds: float) -> None:
        """Journal trials as they end, so that none is lost while it waits behind a slow one."""
        if (ended := self._backend.collect(seconds)) and self._replay:
            journal = self._replay.journal
            for flight in ended:
                assert flight.outcome
                journal.add(Entry(flight.number, pack(flight.genes), flight.outcome))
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
        ledger.raised += backend.raised
