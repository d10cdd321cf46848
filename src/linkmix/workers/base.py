"""What a pool needs from the workers that it uses, and the two simplest kinds of them."""

import os
import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any

from linkmix.workers.parcel import Parcel, guarded

ATTEMPTS = 3


class WorkerLostError(RuntimeError):
    """Every worker that tried a call died, or the call was cancelled each time."""


class SubmitAgain(Exception):
    """The call did not start, and what kept it from starting has been put right."""


class Workers:
    """Threads or processes that make calls of one function."""

    count = 1  # how many calls can run at once
    present = True  # a cluster can be without workers for a while
    attempts = ATTEMPTS  # at a call whose worker dies
    death: type[Exception] = BrokenExecutor  # what `result` raises then

    def start(self, *args: Any) -> Future:
        raise NotImplementedError

    def result(self, future: Future) -> Any:
        """What a finished call returned, or its exception as `Raised`."""
        return future.result()

    def cancel(self, futures: Sequence[Future]) -> list[Future]:
        """Cancel the calls that have not started, and return them."""
        # The newest go first, before a worker reaches them.
        return [future for future in reversed(futures) if future.cancel()]

    def close(self, running: Sequence[Future]) -> None:
        """Release what was started for these workers, without waiting for the running calls."""


class ThisThread(Workers):
    """Makes each call when its result is asked for."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def start(self, *args: Any) -> Future:
        future: Future = Future()
        future.set_result(args)
        return future

    def result(self, future: Future) -> Any:
        return guarded(self._function, *future.result())

    def cancel(self, futures: Sequence[Future]) -> list[Future]:
        return list(futures)


class ExecutorWorkers(Workers):
    """The threads or processes of a user's executor."""

    def __init__(self, function: Callable[..., Any], executor: Executor) -> None:
        self.count = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        self._executor, self._parcel = executor, Parcel(function)

    def start(self, *args: Any) -> Future:
        return self._executor.submit(_distinct_call, secrets.token_hex(8), self._parcel, *args)


def _distinct_call(_token: str, function: Callable[..., Any], *args: Any) -> Any:
    """The token keeps an executor from merging equal calls, as Dask's does."""
    return guarded(function, *args)
