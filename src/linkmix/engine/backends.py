"""Where the batched runner has trials evaluated."""

import os
from collections import deque
from concurrent.futures import BrokenExecutor, Executor, Future
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from linkmix.engine.runners.lanes import Flight
from linkmix.objective import Objective, Outcome, failure
from linkmix.workers import ATTEMPTS, LocalProcesses, WorkerLostError
from linkmix.workers.parcel import Parcel, Raised, guarded


class Backend:
    """Evaluates in this thread: the oldest trial or, if it is vectorized, all that wait."""

    workers = 1
    inline = True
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


class OnExecutor(Backend):
    """A task is one trial or, for a vectorized objective, one worker's share of the batch."""

    inline = False
    attempts = ATTEMPTS
    lost: type[Exception] = BrokenExecutor

    def __init__(self, objective: Objective, executor: Executor) -> None:
        super().__init__(objective)
        self.workers = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        self._executor, self._parcel = executor, Parcel(objective)
        self._running: dict[Any, tuple[list[Flight], int]] = {}  # with the attempts made
        self._done: SimpleQueue = SimpleQueue()

    @property
    def ready(self) -> bool:  # type: ignore[override]
        return not self._done.empty()

    def submit(self, flight: Flight) -> None:
        if self._objective.vectorized:
            self._waiting.append(flight)
        else:
            self._launch([flight], 1)

    def collect(self, seconds: float) -> list[Flight]:
        while self._waiting and (idle := self.workers - len(self._running)) > 0:
            self._launch(self._take(-(-len(self._waiting) // idle)), 1)
        try:
            future = self._done.get(timeout=seconds)
        except Empty:
            return []
        if future not in self._running:  # cancelled
            return []
        batch, attempts = self._running.pop(future)
        try:
            returned = future.result()
        except self.lost as error:
            return self._retry(batch, attempts, error)
        if isinstance(returned, Raised):
            self.raised += len(batch)
            raise returned.error
        return _ended(batch, returned)

    def _retry(self, batch: list[Flight], attempts: int, cause: Exception) -> list[Flight]:
        if attempts < self.attempts:
            self._launch(batch, attempts + 1)
            return []
        if self._objective.skip_errors:
            return _ended(batch, [failure("its workers kept dying")] * len(batch))
        self.raised += len(batch)
        raise WorkerLostError(self._objective.space.decode(batch[0].genes), len(batch)) from cause

    def _launch(self, batch: list[Flight], attempt: int) -> None:
        future = self._start(_rows(batch))
        self._running[future] = batch, attempt
        future.add_done_callback(self._done.put)

    def _start(self, rows: np.ndarray) -> Future:
        return self._executor.submit(guarded, self._parcel, rows)

    def cancel(self) -> list[Flight]:
        dropped = super().cancel()
        for future in reversed(list(self._running)):  # the newest first, before workers reach them
            if self._cancel(future):
                dropped += self._running.pop(future)[0]
        return dropped

    def _cancel(self, future: Future) -> bool:
        return future.cancel()

    def abandon(self) -> None:
        self.attempts = 0
        self.cancel()


class OnProcesses(OnExecutor):
    def __init__(self, objective: Objective, workers: int) -> None:
        self._processes = LocalProcesses(Parcel(objective), workers)
        super().__init__(objective, self._processes.threads)

    def _start(self, rows: np.ndarray) -> Future:
        return self._processes.threads.submit(self._processes.call, rows)

    def close(self) -> None:
        self._processes.kill()


class OnDask(OnExecutor):
    attempts = 2  # the scheduler makes several each time, but blames all of a dead worker's queue

    def __init__(self, objective: Objective, client: Any) -> None:
        from distributed import KilledWorker

        from linkmix.workers.cluster import RemoteObjective

        super().__init__(objective, client)
        self.lost, self._remote = KilledWorker, RemoteObjective(client, objective)
        self.workers = max(sum(client.nthreads().values()), 1)

    def _start(self, rows: np.ndarray) -> Future:
        return self._remote.submit(rows)

    def _cancel(self, future: Future) -> bool:
        return False  # Dask cannot say whether the task has started

    def close(self) -> None:
        self._remote.close(list(self._running))
