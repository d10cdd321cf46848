"""Worker processes, and sending an objective to them. They import this, so it avoids Numba."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any

import cloudpickle

from linkmix.errors import InputError, require, whole_number
from linkmix.objective import show

ATTEMPTS = 3
MAX_WORKERS = 1024
_CONNECT_SECONDS = 10


def worker_count(workers: Any) -> int:
    """A checked number of processes. None is one, and -1 all cores."""
    if workers is None:
        return 1
    if isinstance(workers, Real) and workers == -1:
        from loky import cpu_count

        return cpu_count()
    return whole_number("workers (or -1 for all cores)", workers, 1, MAX_WORKERS)


@contextmanager
def dask_client(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler at `address`, closed on leaving."""
    distributed = require("distributed", "dask")
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("the scheduler's address is empty")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"no Dask scheduler answers at {address!r} ({cause})") from None
    try:
        yield client
    finally:
        client.close()


class WorkerLostError(RuntimeError):
    """Every worker that tried a solution died."""

    def __init__(self, x: Any) -> None:
        super().__init__(f"workers kept dying while they evaluated {show(x)}")


class Parcel:
    """A callable that any pickler can send, even if it wraps a closure or a lambda."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *args: Any) -> Any:
        return self._function(*args)

    @cached_property
    def packed(self) -> bytes:
        try:
            return cloudpickle.dumps(self._function)
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(
                f"the objective cannot be sent to another process ({error}); "
                "use workers=ThreadPoolExecutor(n), or no workers"
            ) from error

    @staticmethod
    @lru_cache(maxsize=1)
    def unpack(packed: bytes) -> Callable[..., Any]:
        return pickle.loads(packed)

    def __reduce__(self) -> tuple:
        return Parcel.unpack, (self.packed,)


class LocalProcesses:
    """One pool for each process, so that a death costs only the call that it was making."""

    def __init__(self, parcel: Parcel, count: int) -> None:
        self.threads = ThreadPoolExecutor(count)
        self._packed = parcel.packed
        self._pools: dict[int, Any] = {}
        self._lock = threading.Lock()
        self._killed = False

    def submit(self, *args: Any) -> Future:
        return self.threads.submit(self._call, *args)

    def kill(self) -> None:
        with self._lock:
            self._killed = True
            for pool in list(self._pools.values()):
                pool.shutdown(kill_workers=True)

    def _call(self, *args: Any) -> Any:
        from loky import ProcessPoolExecutor

        thread = threading.get_ident()
        try:
            with self._lock:
                if self._killed:
                    raise RuntimeError("the run has ended")
                if thread not in self._pools:
                    start = {"initializer": _start, "initargs": (os.getpid(), self._packed)}
                    self._pools[thread] = ProcessPoolExecutor(1, **start)
                future = self._pools[thread].submit(_work, *args)
            return future.result()
        except BrokenExecutor:
            del self._pools[thread]
            raise


_packed = b""


def _start(parent: int, packed: bytes) -> None:
    global _packed
    _packed = packed
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent deals with Ctrl-C
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _work(*args: Any) -> Any:
    return Parcel.unpack(_packed)(*args)
