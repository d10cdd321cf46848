"""Spreading the runs of cells over a pool, the cheapest cells first."""

import heapq
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

from linkmix.studies.cells import Batch, Cell
from linkmix.studies.setups import RunRecord
from linkmix.studies.state import CellState
from linkmix.studies.store import add_runs
from linkmix.workers import Pool, WorkStore

_TASK_SECONDS = 0.2  # shorter runs travel together, or the trips would cost more than they do


class _Tag(NamedTuple):
    state: CellState
    batch: Batch

    def __str__(self) -> str:
        cell = self.state.cell
        return f"{cell.algorithm} on {cell.problem} of size {cell.setup.size}"


class Dispatcher:
    """Decides which cell's runs the pool makes next, and stores them as they end."""

    def __init__(self, cells: Sequence[Cell], store: WorkStore) -> None:
        """A cell comes later in `cells` than the one that it waits for."""
        self._store = store
        self._idle: list[tuple[float, int, CellState]] = []
        self._busy: list[CellState] = []
        self._order = count()
        self._waiting: dict[Cell, list[CellState]] = defaultdict(list)
        states: dict[Cell | None, CellState] = {}
        for cell in cells:
            states[cell] = state = CellState(cell, store, states.get(cell.after))
            if state.before and cell.bisection and not state.before.result:
                self._waiting[state.before.cell].append(state)
            else:
                self._start(state)
        self.states = list(states.values())

    def run(self, pool: Pool, seconds: float, on_progress: Callable[[], None]) -> None:
        """Go on until all is done. After so many seconds, only the tasks under way are ended."""
        deadline = time.monotonic() + seconds
        if seconds > 0:
            self._fill(pool)
        while pool.pending:
            if finished := pool.collect():
                state, batch = finished.tag
                self._receive(state, batch, finished.result())
            if time.monotonic() < deadline:
                self._fill(pool)
            else:
                pool.cancel()
            on_progress()

    def _receive(self, state: CellState, batch: Batch, records: list[RunRecord]) -> None:
        add_runs(self._store, batch.setup, batch.population, records)
        state.in_flight -= 1
        if batch is state.batch and not state.result:
            state.receive(records)
        if not state.in_flight:
            self._busy.remove(state)
            self._file(state)

    def _start(self, state: CellState) -> None:
        state.start()
        self._file(state)

    def _file(self, state: CellState) -> None:
        """Queue a cell for more runs or, if it is done, start those that waited for it."""
        if state.result:
            for successor in self._waiting.pop(state.cell, []):
                self._start(successor)
        else:
            heapq.heappush(self._idle, (state.priority(), next(self._order), state))

    def _fill(self, pool: Pool) -> None:
        """Keep a task queued behind each running one, unless there is only one worker."""
        width = pool.workers.count
        room, seconds = (1, 0.0) if width == 1 else (2 * width, _TASK_SECONDS)
        while self._idle and pool.pending < room:
            self._busy.append(heapq.heappop(self._idle)[-1])
            _submit(pool, self._busy[-1], seconds, 1 if self._idle else width)
        # Workers share a cell only if they would be idle: a failure can make later runs needless.
        while pool.pending < width and (wanting := [state for state in self._busy if state.wanted]):
            _submit(pool, min(wanting, key=lambda state: state.in_flight), seconds, width)


def _submit(pool: Pool, state: CellState, seconds: float, share: int) -> None:
    batch, instances = state.batch, state.take(seconds, share)
    tolerated = batch.tolerated - state.failures
    tag = _Tag(state, batch)
    pool.submit(tag, batch.setup.portable(tag), batch.population, instances, tolerated)
    state.in_flight += 1
