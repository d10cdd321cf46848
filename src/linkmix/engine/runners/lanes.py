"""Many lanes at once, whose trials are evaluated elsewhere and committed later."""

from collections import deque

from linkmix.engine.driver import drive
from linkmix.engine.gate import dismiss
from linkmix.engine.lane import DONE, TRIAL, assign, new_lane
from linkmix.engine.ledger import REPEATING
from linkmix.engine.scheduler import Scheduler, Task
from linkmix.engine.session import Session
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
    def __init__(self, session: Session, scheduler: Scheduler) -> None:
        self._session, self._ledger, self._scheduler = session, session.ledger, scheduler
        self._in_flight = session.run.in_flight
        self._queued: deque[Task] = deque()  # with rows that no lane has taken
        self._ready: deque[Flight] = deque()
        self._idle: list[Flight] = []
        self._followers: dict[int, list[Flight]] = {}  # lanes that wait for a trial in flight
        self._abandoned: set[int] = set()  # keys of trials in flight that no lane waits for

    def next_trial(self) -> Flight | None:
        """A trial that needs evaluating. None if all lanes wait, or the run has ended."""
        ledger, ready, followers = self._ledger, self._ready, self._followers
        gate = ledger.gate
        while ledger.reason is None:
            flight = ready.popleft() if ready else self._start_lane()
            if flight is None:
                return None
            status = drive.run(gate, flight.lane)
            if status == TRIAL:
                if gate.cached:
                    key = flight.lane.trial_key
                    if key in followers:
                        self._follow(flight, key)
                        continue
                    followers[key] = []
                flight.outcome, self._in_flight[flight] = None, flight.genes
                return flight
            if status == DONE:
                self._idle.append(flight)
                if self._scheduler.complete(flight.task, 1):
                    ledger.review(news=True)
            else:
                ready.appendleft(flight)
                ledger.review()
        if ledger.reason == REPEATING and followers:  # those in flight may lead somewhere new
            ledger.keep_going()
        return None

    def _follow(self, flight: Flight, key: int) -> None:
        if key in self._abandoned:
            self._dismiss(flight)
            self._ledger.review()
        else:
            self._followers[key].append(flight)

    def commit(self, flight: Flight) -> None:
        """Count a trial that has its outcome, and let its lane go on."""
        assert flight.outcome
        self.resume(flight)
        self._session.admit(flight.lane, flight.outcome)

    def resume(self, flight: Flight) -> None:
        """Let a lane go on. If its trial was not committed, it proposes that again."""
        self._in_flight.pop(flight, None)
        self._ready.append(flight)
        self.release(flight.lane.trial_key)

    def reserve(self, key: int) -> None:
        """Make lanes wait for a trial in flight that none of them proposed."""
        if self._ledger.gate.cached:
            self._followers.setdefault(key, [])

    def release(self, key: int) -> None:
        """Let the lanes go on that wait for a trial."""
        self._abandoned.discard(key)
        if followers := self._followers.pop(key, None):
            self._ready.extend(followers)

    def abandon(self, key: int, owner: Flight | None) -> None:
        """Let all lanes that need a trial go on as if it had failed, until it is released."""
        waiting = [owner] if owner else []
        self._in_flight.pop(owner, None)
        if key in self._followers:
            self._abandoned.add(key)
            waiting, self._followers[key] = waiting + self._followers[key], []
        for flight in waiting:
            self._dismiss(flight)

    def _dismiss(self, flight: Flight) -> None:
        dismiss.run(self._ledger.gate, flight.lane)
        self._ready.append(flight)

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
