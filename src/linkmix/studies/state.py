"""A cell under way: the runs that it waits for, and what it will cost."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice

from linkmix.studies.cells import Cell, Measurement
from linkmix.studies.setups import RunRecord
from linkmix.studies.store import find_runs
from linkmix.workers import WorkStore

_USUAL_EXPONENT = 3  # of a cell's time in the size, until two sizes tell
_LEAST_BATCHES = 3  # a size that is enough, those that narrow it down, and the fresh runs


class CellState:
    """Takes a cell through its batches of runs, using stored runs where there are any."""

    def __init__(self, cell: Cell, store: WorkStore, before: "CellState | None") -> None:
        self.cell, self.before = cell, before
        self.result: Measurement | None = None
        self.spent = 0.0  # seconds in runs, stored ones included
        self.search: list[tuple[int, RunRecord]] = []  # the bisection's runs, with their sizes
        self.in_flight = 0
        self.wanted: deque[int] = deque()  # instances that no worker has yet
        self._store = store
        self._procedure = cell.measure()
        self._answer: list[RunRecord] = []

    def start(self) -> None:
        """Get as far as the stored runs allow."""
        if self.before and self.before.result and self.before.result.population is None:
            self.result = self.before.result
        else:
            self.batch = next(self._procedure)
            self._open_batch()
            self._advance()

    def take(self, seconds: float, share: int) -> list[int]:
        """Hand out instances for about so many seconds of runs, and at most 1 / `share` of all."""
        count = len(self._answer) * seconds / max(self._batch_seconds, 1e-6)
        count = min(count, len(self.wanted) / share)
        return [self.wanted.popleft() for _ in range(max(int(count), 1))]

    def receive(self, records: list[RunRecord]) -> None:
        self._arrived |= {record.instance: record for record in records}
        self._advance()

    def _open_batch(self) -> None:
        setup, population, instances, _ = self.batch
        stored = find_runs(self._store, setup, population)
        self._arrived = {record.instance: record for record in stored}
        self._answer, self.failures = [], 0
        self._batch_seconds = self._batch_cpu = 0.0
        self.wanted = deque(each for each in instances if each not in self._arrived)

    def _advance(self) -> None:
        while (answered := self._answered()) or self._over_limit:
            if not answered:
                self.result, self.wanted = Measurement(None, []), deque()
                return
            if self.batch.instances != self.cell.instances:
                self.search += [(self.batch.population, record) for record in self._answer]
            try:
                self.batch = self._procedure.send(self._answer)
            except StopIteration as stop:
                self.result, self.wanted = stop.value, deque()
                return
            self._open_batch()

    @property
    def _over_limit(self) -> bool:
        """Whether a search has used its time, or its runs are so slow that it would.

        A search that has found its population size is always measured.
        """
        runs = len(self.cell.instances)
        pace = self._batch_cpu / len(self._answer) if len(self._answer) > 1 else 0.0
        needed = max(self.spent, _LEAST_BATCHES * runs * pace)
        return needed > self.cell.cpu_limit and self.batch.instances != self.cell.instances

    def _answered(self) -> bool:
        """Take in the runs that have arrived, and return whether the batch is complete.

        They count in the order of their seeds, so the answer is the same on any pool.
        """
        instances = self.batch.instances
        while len(self._answer) < len(instances) and self.failures <= self.batch.tolerated:
            record = self._arrived.get(instances[len(self._answer)])
            if record is None:
                return False
            self._answer.append(record)
            self.failures += not record.solved
            self._batch_seconds += record.seconds
            self._batch_cpu += record.cpu_seconds
            self.spent += record.cpu_seconds
        return True

    def cost(self) -> float | None:
        """The seconds that the whole cell is expected to take, if anything tells."""
        if self.result:
            return self.spent
        if self._answer and not self.cell.bisection:
            return self.spent * len(self.cell.instances) / len(self._answer)
        last, growth = self._growth()
        if last is None or last.result is None:
            return 2 * self.spent or None
        evaluations = max((record.evaluations for record in last.result.records), default=math.inf)
        if (
            evaluations * growth > self.cell.setup.options["max_evaluations"]
            and self.cell.bisection
        ):
            return self.spent  # the limit will end the series before it gets here
        return max(last.spent * growth, 1.2 * self.spent)

    def priority(self) -> float:
        """The lowest runs first. A search is put back once it has taken twice its forecast."""
        if not self.cell.bisection:
            return self.cost() or 0.0
        last, growth = self._growth()
        return max(last.spent * growth if last else 0, self.spent / 2) / self.cell.urgency

    def _growth(self) -> tuple["CellState | None", float]:
        """The largest smaller size that is done, and how many times its cost this one will have."""
        known = [*islice((state for state in self._earlier() if state.result and state.spent), 2)]
        if not known:
            return None, 1.0
        sizes = [state.cell.setup.size for state in known]
        exponent: float = _USUAL_EXPONENT
        if sizes[0] != sizes[-1]:
            exponent = math.log(known[0].spent / known[1].spent, sizes[0] / sizes[1])
        return known[0], (self.cell.setup.size / sizes[0]) ** min(max(exponent, 1), 8)

    def _earlier(self) -> Iterator["CellState"]:
        state = self
        while state.before:
            yield (state := state.before)
