"""Where the batched runner has trials evaluated."""

import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any, Protocol

import numpy as np

from linkmix.objective import FAILURE, Objective, Outcome
from linkmix.workers import ATTEMPTS, LocalProcesses, Parcel, WorkerLostError


class Pending(Protocol):
    def result(self) -> Outcome: ...
    def done(self) -> bool: ...
    def cancel(self) -> bool:
        """Return whether the evaluation will not be made."""


class Backend:
    workers = 1

    def submit(self, genes: np.ndarray) -> Pending:
        raise NotImplementedError

    def close(self) -> None:
        """Release what the backend started."""


class Inline(Backend):
    """Evaluates in this thread when a result is needed: all that wait, if it is vectorized."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._waiting: list[_Deferred] = []

    def submit(self, genes: np.ndarray) -> Pending:
        deferred = _Deferred(genes, self._evaluate)
        if self._objective.vectorized:
            self._waiting.append(deferred)
        return deferred

    def _evaluate(self, needed: "_Deferred") -> None:
        if not self._objective.vectorized:
            needed.outcome = self._objective.one(needed.genes)
            return
        batch, self._waiting = [each for each in self._waiting if not each.cancelled], []
        outcomes = self._objective(np.array([each.genes for each in batch]))
        for each, outcome in zip(batch, outcomes, strict=True):
            each.outcome = outcome


class _Deferred:
    def __init__(self, genes: np.ndarray, evaluate: Callable[["_Deferred"], None]) -> None:
        self.genes, self._evaluate = genes, evaluate
        self.outcome: Any = None
        self.cancelled = False

    def result(self) -> Outcome:
        if self.outcome is None:
            self._evaluate(self)
        return self.outcome

    def done(self) -> bool:
        return self.outcome is not None

    def cancel(self) -> bool:
        self.cancelled = not self.done()
        return self.cancelled


class _Remote:
    """A future whose trial is submitted again when its worker is lost."""

    def __init__(self, backend: "OnExecutor", genes: np.ndarray) -> None:
        self._backend, self._genes = backend, genes
        self._future = backend.start(genes)

    def result(self) -> Outcome:
        backend, attempts = self._backend, self._backend.attempts
        while True:
            try:
                return self._future.result()[0]
            except backend.lost as error:
                attempts -= 1
                if attempts == 0:
                    return backend.give_up(self._genes, error)
            self._future = backend.start(self._genes)

    def done(self) -> bool:
        return self._future.done()

    def cancel(self) -> bool:
        return self._backend.cancels and self._future.cancel()


class OnExecutor(Backend):
    attempts = ATTEMPTS
    lost: type[Exception] = BrokenExecutor
    cancels = True

    def __init__(self, objective: Objective, executor: Executor, owned: bool = False) -> None:
        self._objective, self._executor, self._owned = objective, executor, owned
        self._parcel = Parcel(objective)
        self.workers = getattr(executor, "_max_workers", None) or os.cpu_count() or 1

    def submit(self, genes: np.ndarray) -> Pending:
        return _Remote(self, genes)

    def start(self, genes: np.ndarray) -> Future:
        return self._executor.submit(self._parcel, genes[None])

    def give_up(self, genes: np.ndarray, cause: Exception) -> Outcome:
        if self._objective.skip_errors:
            return FAILURE
        raise WorkerLostError(self._objective.space.decode(genes)) from cause

    def close(self) -> None:
        if self._owned:
            self._executor.shutdown(wait=False, cancel_futures=True)


class OnProcesses(OnExecutor):
    def __init__(self, objective: Objective, workers: int) -> None:
        self._processes = LocalProcesses(Parcel(objective), workers)
        super().__init__(objective, self._processes.threads, owned=True)

    def start(self, genes: np.ndarray) -> Future:
        return self._processes.submit(genes[None])

    def close(self) -> None:
        super().close()
        self._processes.kill()


class OnDask(OnExecutor):
    attempts = 1  # the scheduler has tried other workers before it reports one as killed
    cancels = False  # it cannot say whether a task has started

    def __init__(self, objective: Objective, client: Any) -> None:
        from distributed import KilledWorker

        super().__init__(objective, client)
        self.lost, self._client = KilledWorker, client
        self.workers = max(sum(client.nthreads().values()), 1)
        # As a task, not scattered data, it is sent once and outlives the worker that holds it.
        self._remote = client.submit(Parcel.unpack, self._parcel.packed, pure=False)

    def start(self, genes: np.ndarray) -> Future:
        return self._client.submit(Objective.__call__, self._remote, genes[None], pure=False)
