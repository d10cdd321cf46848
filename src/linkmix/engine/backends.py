"""Where the batched runner has trials evaluated."""

import math
from collections import deque
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from linkmix.engine.runners.lanes import Flight
from linkmix.objective import Objective, Outcome, failure, show
from linkmix.space import Space
from linkmix.workers.base import ExecutorWorkers, Workers
from linkmix.workers.generators import WithOwnNoise
from linkmix.workers.local import LocalProcesses
from linkmix.workers.pool import Pool


class Backend:
    """Evaluates in this thread: the oldest trial or, if it is vectorized, all that wait."""

    workers = 1
    inline = True
    present = True  # a cluster can be without workers for a while
    ready = False  # whether `collect` has something without evaluating or waiting

    def __init__(self, objective: Objective) -> None:
        self.raised = 0  # evaluations that ended in an exception
        self._objective = objective
        self._waiting: deque[Flight] = deque()

    def submit(self, flight: Flight) -> None:
        self._waiting.append(flight)

    def collect(self, seconds: float) -> list[Flight]:
        """Some trials, now with their outcomes; none if no worker ends one in time."""
        objective = self._objective
        batch = (
            self._take(len(self._waiting)) if objective.vectorized else [self._waiting.popleft()]
        )
        try:
            if objective.vectorized:
                return _ended(batch, objective(_rows(batch)))
            batch[0].outcome = objective.one(batch[0].genes)
        except BaseException:
            self.raised += len(batch)
            raise
        return batch

    def cancel(self) -> list[Flight]:
        """Drop the trials that have not started, and return them."""
        return self._take(len(self._waiting))

    def abandon(self) -> None:
        """Start nothing more."""
        self.cancel()

    def close(self) -> None:
        """Release what the backend started."""

    def _take(self, count: int) -> list[Flight]:
        return [self._waiting.popleft() for _ in range(count)]


def _rows(batch: list[Flight]) -> np.ndarray:
    return np.array([flight.genes for flight in batch])


def _ended(batch: list[Flight], outcomes: list[Outcome]) -> list[Flight]:
    for flight, outcome in zip(batch, outcomes, strict=True):
        flight.outcome = outcome
    return batch


class _Batch(NamedTuple):
    """The trials of one call to a worker."""

    flights: list[Flight]
    space: Space

    def __str__(self) -> str:
        others = f" and {len(self.flights) - 1} more" if len(self.flights) > 1 else ""
        return show(self.space.decode(self.flights[0].genes)) + others


class OnPool(Backend):
    """A call evaluates one trial or, if it is vectorized, one worker's share of those that wait."""

    inline = False

    def __init__(self, objective: Objective, workers: Workers) -> None:
        super().__init__(objective)
        self._pool, self.workers = Pool(workers), workers.count

    @property
    def ready(self) -> bool:  # type: ignore[override]
        return self._pool.ready

    @property
    def present(self) -> bool:  # type: ignore[override]
        return self._pool.workers.present

    def submit(self, flight: Flight) -> None:
        if self._objective.vectorized:
            self._waiting.append(flight)
        else:
            self._launch([flight])

    def collect(self, seconds: float) -> list[Flight]:
        while self._waiting and (idle := self.workers - self._pool.pending) > 0:
            self._launch(self._take(math.ceil(len(self._waiting) / idle)))
        finished = self._pool.collect(seconds)
        if finished is None:
            return []
        flights = finished.tag.flights
        if finished.killed_workers and self._objective.skip_errors:
            return _ended(flights, [failure("its workers kept dying")] * len(flights))
        if finished.error is not None:
            self.raised += len(flights)
        return _ended(flights, finished.result())

    def _launch(self, flights: list[Flight]) -> None:
        self._pool.submit(_Batch(flights, self._objective.space), _rows(flights))

    def cancel(self) -> list[Flight]:
        dropped = [flight for batch in self._pool.cancel() for flight in batch.flights]
        return super().cancel() + dropped

    def abandon(self) -> None:
        self._waiting.clear()
        self._pool.abandon()

    def close(self) -> None:
        self._pool.close()


class OnExecutor(OnPool):
    def __init__(self, objective: Objective, executor: Executor) -> None:
        super().__init__(objective, ExecutorWorkers(WithOwnNoise(objective), executor))


class OnProcesses(OnPool):
    def __init__(self, objective: Objective, count: int) -> None:
        super().__init__(objective, LocalProcesses(WithOwnNoise(objective), count))


class OnDask(OnPool):
    def __init__(self, objective: Objective, client: Any) -> None:
        from linkmix.workers.cluster import DaskWorkers

        super().__init__(objective, DaskWorkers(WithOwnNoise(objective), client))
