"""Spreading the runs of cells over a pool, the cheapest cells first."""

import heapq
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

from linkmix.studies.cells import Batch, Cell
from linkmix.studies.pool import Pool
from linkmix.studies.store import Store
from linkmix.studies.work import Work

_TASK_SECONDS = 0.2  # shorter runs travel together, or the trips would cost more than they do


class _Tag(NamedTuple):
    work: Work
    batch: Batch

    def __str__(self) -> str:
        cell = self.work.cell
        return f"{cell.algorithm} on {cell.problem} of size {cell.setup.size}"


class Runner:
    def __init__(self, cells: Sequence[Cell], store: Store) -> None:
        """A cell comes later in `cells` than the one that it waits for."""
        self._store = store
        self._idle: list[tuple[float, int, Work]] = []
        self._busy: list[Work] = []
        self._order = count()
        self._waiting: dict[Cell, list[Work]] = defaultdict(list)
        works: dict[Cell | None, Work] = {}
        for cell in cells:
            works[cell] = work = Work(cell, store, works.get(cell.after))
            if work.before and cell.bisection and not work.before.result:
                self._waiting[work.before.cell].append(work)
            else:
                self._start(work)
        self.works = list(works.values())

    def run(self, pool: Pool, seconds: float, on_progress: Callable[[], None]) -> None:
        """Go on until all is done. After so many seconds, only the tasks under way are ended."""
        deadline = time.monotonic() + seconds
        if seconds > 0:
            self._fill(pool)
        for (work, batch), records in pool.completed():
            self._store.add(batch.setup.key, batch.population, records)
            work.in_flight -= 1
            if batch is work.batch and not work.result:
                work.receive(records)
            if not work.in_flight:
                self._busy.remove(work)
                self._file(work)
            if time.monotonic() < deadline:
                self._fill(pool)
            on_progress()

    def _start(self, work: Work) -> None:
        work.start()
        self._file(work)

    def _file(self, work: Work) -> None:
        if work.result:
            for successor in self._waiting.pop(work.cell, []):
                self._start(successor)
        else:
            heapq.heappush(self._idle, (work.priority(), next(self._order), work))

    def _fill(self, pool: Pool) -> None:
        """Keep a task queued behind each running one, unless there is only one worker."""
        width = pool.width
        room, seconds = (1, 0.0) if width == 1 else (2 * width, _TASK_SECONDS)
        while self._idle and pool.pending < room:
            self._busy.append(heapq.heappop(self._idle)[-1])
            _submit(pool, self._busy[-1], seconds, 1 if self._idle else width)
        # Workers share a cell only if they would be idle: a failure can make later runs needless.
        while pool.pending < width and (wanting := [work for work in self._busy if work.wanted]):
            _submit(pool, min(wanting, key=lambda work: work.in_flight), seconds, width)


def _submit(pool: Pool, work: Work, seconds: float, share: int) -> None:
    batch, instances = work.batch, work.take(seconds, share)
    tolerated = batch.tolerated - work.failures
    pool.submit(_Tag(work, batch), batch.setup.perform, batch.population, instances, tolerated)
    work.in_flight += 1
