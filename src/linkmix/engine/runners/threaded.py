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
from linkmix.engine.gate import Gate
from linkmix.engine.lane import PAUSED, RAISED, Lane, assign, new_lane
from linkmix.engine.ledger import Ledger, new_gate
from linkmix.engine.runners.direct import unverified
from linkmix.engine.scheduler import Scheduler, Task
from linkmix.problems.trial import Trial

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
    def __init__(
        self,
        ledger: Ledger,
        scheduler: Scheduler,
        terms: int,
        reraise: Callable[[Trial], None],
        team: Team,
    ) -> None:
        self._ledger, self._scheduler, self._team = ledger, scheduler, team
        self._terms, self._reraise = terms, reraise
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
        main, length = self._ledger.gate, len(self._ledger.space)
        gate = new_gate(length, main.sign, main.goal)
        gate.evaluate, gate.data, gate.skip_errors = main.evaluate, main.data, main.skip_errors
        if main.evaluate_change:
            gate.evaluate_change, gate.terms = main.evaluate_change, main.terms
        return _Share(gate, new_lane(length, self._terms), task)

    def _round(self) -> None:
        """Run every active share to its end, or to the end of its part of the budget."""
        main, shares = self._ledger.gate, self._active
        part, extra = divmod(self._ledger.allowed - main.evaluations, len(shares))
        for position, share in enumerate(shares):
            gate, share.budget = share.gate, part + (position < extra)
            gate.evaluations = gate.failures = 0
            gate.best_feasibility, gate.best_value = main.best_feasibility, main.best_value
            gate.best_at = -1 if main.best_at else 0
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
        while share.status == PAUSED and gate.evaluations < share.budget and not self._abort:
            if gate.best_feasibility == 0 and gate.best_value >= gate.goal:
                return
            gate.limit, before = min(share.budget, gate.evaluations + ledger.slice), clock()
            share.status = step(gate, share.lane)
            ledger.pace(clock() - before, gate.evaluations >= gate.limit)
            if share.status == RAISED or ledger.seconds >= ledger.limits.seconds:
                self._abort = True

    def _merge(self, share: _Share) -> None:
        main, gate = self._ledger.gate, share.gate
        score = gate.best_feasibility, gate.best_value
        if gate.best_at > 0 and (
            not main.best_at or score > (main.best_feasibility, main.best_value)
        ):
            main.best[:], main.best_maxcv = gate.best, gate.best_maxcv
            main.best_feasibility, main.best_value = score
            main.best_at = main.evaluations + gate.best_at
            self._ledger.record()
        if gate.failures and not main.failures:
            main.first_failure[:] = gate.first_failure
        main.failures += gate.failures
        main.evaluations += gate.evaluations

    def _retire(self) -> None:
        for share in self._active:
            if share.status == RAISED:
                self._reraise(share.lane.trial)
            if share.status != PAUSED:
                self._scheduler.complete(share.task, share.rows)
                self._idle.append(share)
        self._active = [share for share in self._active if share.status == PAUSED]
