"""Lanes on threads, for compiled objectives.

The rows of the waiting jobs are cut into shares, each with a gate and a part of the budget of its
own. Shares are merged in order once all have ended, so the threads' timing decides nothing.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from linkmix.compiled import clock
from linkmix.engine.driver import drive, flush
from linkmix.engine.gate import Gate, merge, new_gate
from linkmix.engine.lane import PAUSED, RAISED, Lane, assign
from linkmix.engine.runners.direct import unverified
from linkmix.engine.scheduler import Scheduler, Task
from linkmix.engine.session import Session
from linkmix.history import log
from linkmix.history.archive import set_bar

WIDTH = 8  # what algorithms are told, whatever the number of threads
_SHARES = 32  # of one job


class Team:
    """The calling thread and its helpers."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.pool = ThreadPoolExecutor(size - 1)

    def spread(self, work: Callable[[int, int], Any]) -> None:
        helpers = [self.pool.submit(work, part, self._size) for part in range(1, self._size)]
        work(0, self._size)
        for helper in helpers:
            helper.result()


@dataclass(slots=True)
class _Share:
    gate: Gate
    lane: Lane
    task: Task
    rows: int = 0
    budget: int = 0
    status: int = PAUSED


class ThreadedRunner:
    def __init__(self, session: Session, scheduler: Scheduler, team: Team) -> None:
        self._session, self._ledger = session, session.ledger
        self._scheduler, self._team = scheduler, team
        self._active: list[_Share] = []
        self._idle: list[_Share] = []
        self._abort = False

    def run(self) -> None:
        ledger, news = self._ledger, False
        try:
            while ledger.review(news):
                if not self._active:
                    while task := self._scheduler.next_task():
                        self._divide(task)
                if not self._active:
                    return
                self._round()
                news = True
        finally:
            for share in self._active:
                if unverified(share.lane):
                    flush.run(ledger.gate, share.lane)

    def _divide(self, task: Task) -> None:
        rows = task.waiting
        size = math.ceil(rows / _SHARES)
        for start in range(0, rows, size):
            share = self._idle.pop() if self._idle else self._new_share(task)
            share.task, share.rows, share.status = task, min(size, rows - start), PAUSED
            assign(share.lane, task.job, start, start + share.rows)
            self._active.append(share)

    def _new_share(self, task: Task) -> _Share:
        main, history = self._ledger.gate, self._session.new_history()
        gate = new_gate(history, main.scoring, main.bounds.goal)
        return _Share(gate, self._session.new_lane(), task)

    def _round(self) -> None:
        """Run every active share to its end, or to the end of its part of the budget."""
        main, shares = self._ledger.gate, self._active
        part, extra = divmod(self._ledger.allowed - main.counts.evaluations, len(shares))
        for position, share in enumerate(shares):
            share.budget = part + (position < extra)
            set_bar(share.gate.archive, main.archive)
            log.follow(share.gate.log, main.log)
        queue = iter(shares)

        def work(*_: int) -> None:
            for share in queue:
                self._drive(share)

        self._abort = False
        try:
            self._team.spread(work)
        except BaseException:
            self._abort = True
            self._team.pool.shutdown()
            raise
        finally:
            for share in shares:
                self._merge(share)
        self._retire()

    def _drive(self, share: _Share) -> None:
        ledger, gate, step = self._ledger, share.gate, drive.run_without_gil
        counts, bounds, best = gate.counts, gate.bounds, gate.archive
        while share.status == PAUSED and counts.evaluations < share.budget and not self._abort:
            if best.feasibility == 0 and best.value >= bounds.goal:
                return
            bounds.evaluations = min(share.budget, counts.evaluations + ledger.slice)
            before, share.status = clock(), step(gate, share.lane)
            ledger.pace(clock() - before, counts.evaluations >= bounds.evaluations)
            if share.status == RAISED or ledger.seconds >= ledger.limits.seconds:
                self._abort = True

    def _merge(self, share: _Share) -> None:
        merge.run(self._ledger.gate, share.gate)
        self._ledger.record()

    def _retire(self) -> None:
        for share in self._active:
            if share.status == RAISED:
                self._session.plan.repeat_failure(share.lane.trial)
            if share.status != PAUSED:
                self._scheduler.complete(share.task, share.rows)
                self._idle.append(share)
        self._active = [share for share in self._active if share.status == PAUSED]
