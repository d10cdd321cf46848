"""Evaluating in other processes. They import this package, so it avoids Numba."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

from linkmix.errors import InputError, require, whole_number
from linkmix.objective import show
from linkmix.workers.local import LocalProcesses
from linkmix.workers.parcel import Parcel

__all__ = ["ATTEMPTS", "LocalProcesses", "Parcel", "WorkerLostError", "dask_client", "worker_count"]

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

    def __init__(self, x: Any, count: int = 1) -> None:
        others = f" and {count - 1} more" if count > 1 else ""
        super().__init__(f"workers kept dying while they evaluated {show(x)}{others}")
