"""The one pool, through which runs, studies and offline learning hand work to workers."""

from concurrent.futures import CancelledError
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from linkmix.workers.base import SubmitAgain, WorkerLostError, Workers
from linkmix.workers.parcel import Raised

_POLL_SECONDS = 0.2  # between a waiting caller's looks at the clock


class Finished(NamedTuple):
    """A call that has ended, with the value that it returned or with an error."""

    tag: Any
    value: Any = None
    error: BaseException | None = None
    killed_workers: bool = False  # whether that is the cause of the error

    def result(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.value


class _Call(NamedTuple):
    tag: Any
    args: tuple
    attempt: int


class Pool:
    """Calls of one function on some workers. A call that is lost on the way is made again."""

    def __init__(self, workers: Workers) -> None:
        self.workers, self._attempts = workers, workers.attempts
        self._calls: dict[Any, _Call] = {}  # by their futures
        self._done: SimpleQueue = SimpleQueue()

    @property
    def pending(self) -> int:
        """How many calls have been submitted and not collected."""
        return len(self._calls)

    @property
    def ready(self) -> bool:
        """Whether `collect` would return without waiting."""
        return not self._done.empty()

    def submit(self, tag: Any, *args: Any) -> None:
        """Queue a call. The tag stays here, comes back with the result, and names it in errors."""
        self._start(_Call(tag, args, 1))

    def _start(self, call: _Call) -> None:
        future = self.workers.start(*call.args)
        self._calls[future] = call
        future.add_done_callback(self._done.put)

    def collect(self, seconds: float = _POLL_SECONDS) -> Finished | None:
        """The next call to end, or None if there is none to report within so many seconds."""
        try:
            future = self._done.get(timeout=seconds)
        except Empty:
            return None
        call = self._calls.pop(future, None)
        if call is None:  # `cancel` has dropped it
            return None
        try:
            returned = self.workers.result(future)
        except SubmitAgain:
            if self._attempts:
                self._start(call)
            return None
        except (self.workers.death, CancelledError) as cause:
            return self._retry(call, cause)
        if isinstance(returned, Raised):
            return Finished(call.tag, error=returned.error)
        return Finished(call.tag, returned)

    def wait(self) -> Finished:
        """The next call to end, however long it takes."""
        assert self.pending
        while (finished := self.collect()) is None:
            pass
        return finished

    def _retry(self, call: _Call, cause: BaseException) -> Finished | None:
        if call.attempt < self._attempts:
            self._start(call._replace(attempt=call.attempt + 1))
            return None
        if not self._attempts:
            return None
        died = isinstance(cause, self.workers.death)
        what = "workers kept dying while they ran" if died else "something kept cancelling"
        error = WorkerLostError(f"{what} {call.tag}")
        error.__cause__ = cause
        return Finished(call.tag, error=error, killed_workers=died)

    def cancel(self) -> list[Any]:
        """Drop the calls that have not started, and return their tags."""
        return [self._calls.pop(future).tag for future in self.workers.cancel([*self._calls])]

    def abandon(self) -> None:
        """Start nothing more. Calls that have ended can still be collected."""
        self._attempts = 0
        self.cancel()

    def close(self) -> None:
        self.workers.close([*self._calls])
