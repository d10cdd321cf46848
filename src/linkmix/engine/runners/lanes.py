"""Many lanes at once, whose trials are evaluated elsewhere and committed later."""

from collections import deque

import numpy as np

from linkmix.engine.cache import key_for
from linkmix.engine.driver import drive
from linkmix.engine.gate import commit
from linkmix.engine.lane import DONE, TRIAL, assign, new_lane
from linkmix.engine.ledger import REPEATING, Ledger
from linkmix.engine.scheduler import Scheduler, Task
from linkmix.objective import Outcome


class Flight:
    """A lane, with its trial under way. `genes` stay as they are until the trial is committed."""

    __slots__ = "genes", "lane", "number", "outcome", "task", "trial"
    task: Task

    def __init__(self, length: int) -> None:
        self.lane = new_lane(length)
        self.trial = self.lane.trial
        self.genes = self.trial.x
        self.number = 0  # in the journal
        self.outcome: Outcome | None = None


class LanePool:
    def __init__(self, ledger: Ledger, scheduler: Scheduler) -> None:
        self._ledger, self._gate, self._scheduler = ledger, ledger.gate, scheduler
        self._queued: deque[Task] = deque()  # with rows that no lane has taken
        self._ready: deque[Flight] = deque()
        self._idle: list[Flight] = []
        self._followers: dict[int, list[Flight]] = {}  # lanes that wait for a trial in flight
        self._outsider = Flight(len(ledger.space))

    def next_trial(self) -> Flight | None:
        """A trial that needs evaluating. None if all lanes wait, or the run has ended."""
        ledger, gate, ready, followers = self._ledger, self._gate, self._ready, self._followers
        while ledger.reason is None:
            flight = ready.popleft() if ready else self._start_lane()
            if flight is None:
                return None
            status = drive.run(gate, flight.lane)
            if status == TRIAL:
                if gate.cached:
                    key = flight.lane.trial_key
                    if key in followers:
                        followers[key].append(flight)
                        continue
                    followers[key] = []
                flight.outcome = None
                return flight
            if status == DONE:
                self._idle.append(flight)
                if self._scheduler.complete(flight.task, 1):
                    ledger.review(news=True)
            else:
                ready.appendleft(flight)
                ledger.review()
        if ledger.reason == REPEATING and followers:  # those in flight may lead somewhere new
            ledger.reason, gate.repeats = None, 0
        return None

    def commit(self, flight: Flight) -> None:
        """Count a trial that has its outcome, and let its lane go on."""
        self.resume(flight)
        self._admit(flight)

    def commit_outsider(self, genes: np.ndarray, outcome: Outcome) -> None:
        """Count an evaluation that no lane waits for."""
        flight, gate = self._outsider, self._gate
        flight.genes[:], flight.outcome = genes, outcome
        if gate.cached:
            flight.lane.trial_key = key_for(gate.cache, genes)
        self._admit(flight)

    def resume(self, flight: Flight) -> None:
        """Let a lane go on. If its trial was not committed, it proposes that again."""
        self._ready.append(flight)
        if followers := self._followers.pop(flight.lane.trial_key, None):
            self._ready.extend(followers)

    def _admit(self, flight: Flight) -> None:
        gate, trial = self._gate, flight.trial
        assert flight.outcome
        trial.value, trial.violation, trial.maxcv = flight.outcome
        commit.run(gate, flight.lane)
        if gate.pause or gate.evaluations >= gate.limit:
            self._ledger.note(flight.outcome)
            self._ledger.review()

    def _start_lane(self) -> Flight | None:
        # New jobs come before further rows of old ones, so a long job holds no coroutine up.
        task = self._scheduler.next_task() or (self._queued.popleft() if self._queued else None)
        if task is None:
            return None
        flight = self._idle.pop() if self._idle else Flight(len(self._ledger.space))
        flight.task = task
        assign(flight.lane, task.job, task.started, task.started + 1)
        task.started += 1
        if task.started < len(task.job.scores):
            self._queued.append(task)
        return flight
