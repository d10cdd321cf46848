"""Running independent tasks in this process, on local processes or on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any, NamedTuple, Self

import cloudpickle

from linkmix.errors import InputError, require
from linkmix.workers import ATTEMPTS, LocalProcesses, Parcel, dask_client, worker_count


class TaskLostError(RuntimeError):
    """Every worker that tried a task died."""

    def __init__(self, tag: Any) -> None:
        super().__init__(f"workers kept dying while they ran {tag!s:.200}")


class _Task(NamedTuple):
    tag: Any
    packed: bytes
    attempts: int


class Pool:
    """A context manager. `workers` is a count (-1: all cores); `scheduler` an address or a client.

    The task of a worker that dies runs again elsewhere. An exception in a task reaches the caller.
    """

    def __init__(self, workers: int | None = None, scheduler: Any = None) -> None:
        if scheduler is not None and workers not in (None, 1):
            raise InputError("give either workers or a scheduler, not both")
        self._workers = worker_count(workers)
        self._inline: deque[tuple[Any, Callable[..., Any], tuple]] = deque()
        self._running: dict[Any, _Task] = {}
        self._done: SimpleQueue = SimpleQueue()
        self._cleanup = ExitStack()
        self._start: Callable[[bytes], Any] | None = None
        self._client: Any = None
        self._lost: type[Exception] = BrokenExecutor
        if scheduler is not None:
            self._connect(scheduler)
        elif self._workers > 1:
            processes = LocalProcesses(Parcel(_unpack_and_run), self._workers)
            self._cleanup.callback(processes.kill)
            self._cleanup.callback(processes.threads.shutdown, wait=False, cancel_futures=True)
            self._start = processes.submit

    def _connect(self, scheduler: Any) -> None:
        distributed = require("distributed", "dask")
        client = scheduler
        if isinstance(scheduler, str):
            client = self._cleanup.enter_context(dask_client(scheduler))
        self._cleanup.callback(
            lambda: client.status == "running" and client.cancel([*self._running])
        )
        self._client, self._lost = client, distributed.KilledWorker
        self._start = lambda packed: client.submit(_unpack_and_run, packed, pure=False)

    @property
    def width(self) -> int:
        """How many tasks can run at once, at present."""
        return max(sum(self._client.nthreads().values()), 1) if self._client else self._workers

    @property
    def pending(self) -> int:
        return len(self._inline) + len(self._running)

    def submit(self, tag: Any, function: Callable[..., Any], *args: Any) -> None:
        """Queue `function(*args)`. The tag, which stays here, comes back with the result."""
        if self._start is None:
            self._inline.append((tag, function, args))
            return
        try:
            packed = cloudpickle.dumps((function, args))
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(f"{tag!s:.200} cannot be sent to a worker ({error})") from error
        # A Dask scheduler has tried other workers before it reports one as killed.
        self._launch(_Task(tag, packed, 1 if self._client else ATTEMPTS))

    def _launch(self, task: _Task) -> None:
        assert self._start
        future = self._start(task.packed)
        self._running[future] = task
        future.add_done_callback(self._done.put)

    def completed(self) -> Iterator[tuple[Any, Any]]:
        """Tags and results as tasks end, until none is left. More may be submitted meanwhile."""
        while self._inline:
            tag, function, args = self._inline.popleft()
            yield tag, function(*args)
        while self._running:
            future = self._done.get()
            task = self._running.pop(future)
            try:
                result = future.result()
            except self._lost as error:
                if task.attempts == 1:
                    raise TaskLostError(task.tag) from error
                self._launch(task._replace(attempts=task.attempts - 1))
            else:
                yield task.tag, result

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """`function` of each item, in order. Nothing else may be pending."""
        for number, item in enumerate(items):
            self.submit(number, function, item)
        results = dict(self.completed())
        return [results[number] for number in range(len(results))]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()


def _unpack_and_run(packed: bytes) -> Any:
    function, args = pickle.loads(packed)
    return function(*args)
