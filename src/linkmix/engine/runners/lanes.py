"""Many lanes at once, whose trials are evaluated elsewhere and committed later."""

from collections import deque

import numpy as np

from linkmix.engine.cache import key_for
from linkmix.engine.driver import drive
from linkmix.engine.gate import commit
from linkmix.engine.lane import DONE, TRIAL, Lane, assign, new_lane
from linkmix.engine.ledger import Ledger
from linkmix.engine.scheduler import Scheduler, Task
from linkmix.objective import Outcome


class LanePool:
    def __init__(self, ledger: Ledger, scheduler: Scheduler) -> None:
        self._ledger, self._scheduler = ledger, scheduler
        self._queued: deque[Task] = deque()  # with rows that no lane has taken
        self._ready: deque[Lane] = deque()
        self._idle: list[Lane] = []
        self._tasks: dict[int, Task] = {}
        self._followers: dict[int, list[Lane]] = {}  # lanes that wait for a trial in flight
        self._outsider = new_lane(len(ledger.space))

    def next_trial(self) -> Lane | None:
        """A lane whose `trial.x` needs evaluating. None if all wait, or the run has ended."""
        ledger, gate = self._ledger, self._ledger.gate
        while ledger.reason is None and (lane := self._next_lane()):
            status = drive.run(gate, lane)
            if status == DONE:
                task = self._tasks.pop(id(lane))
                self._idle.append(lane)
                if self._scheduler.complete(task, 1):
                    ledger.review(news=True)
            elif status != TRIAL:
                self._ready.appendleft(lane)
                ledger.review()
            elif gate.cached and lane.trial_key in self._followers:
                self._followers[lane.trial_key].append(lane)
            else:
                if gate.cached:
                    self._followers[lane.trial_key] = []
                return lane
        return None

    def commit(self, lane: Lane, outcome: Outcome) -> None:
        self._ready.append(lane)
        self._admit(lane, outcome)
        self._ready.extend(self._followers.pop(lane.trial_key, ()))
        self._ledger.review()

    def commit_outsider(self, genes: np.ndarray, outcome: Outcome) -> None:
        """Count an evaluation that no lane waits for."""
        lane, gate = self._outsider, self._ledger.gate
        lane.trial.x[:] = genes
        if gate.cached:
            lane.trial_key = key_for(gate.cache, genes)
        self._admit(lane, outcome)
        self._ledger.review()

    def withdraw(self, lane: Lane) -> None:
        """Take back a trial that will not be evaluated now; the lane proposes it again."""
        self._ready.extend([lane, *self._followers.pop(lane.trial_key, ())])

    def _admit(self, lane: Lane, outcome: Outcome) -> None:
        trial = lane.trial
        trial.value, trial.violation, trial.maxcv = outcome
        commit.run(self._ledger.gate, lane)

    def _next_lane(self) -> Lane | None:
        if self._ready:
            return self._ready.popleft()
        # New jobs come before further rows of old ones, so a long job holds no coroutine up.
        task = self._scheduler.next_task() or (self._queued.popleft() if self._queued else None)
        if task is None:
            return None
        lane = self._idle.pop() if self._idle else new_lane(len(self._ledger.space))
        assign(lane, task.job, task.started, task.started + 1)
        self._tasks[id(lane)] = task
        task.started += 1
        if task.started < len(task.job.scores):
            self._queued.append(task)
        return lane
