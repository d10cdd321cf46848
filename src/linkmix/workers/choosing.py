"""From a user's `workers` and `scheduler` to a pool."""

import operator
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from numbers import Real
from typing import Any

from linkmix.errors import InputError, require, whole_number
from linkmix.workers.base import ThisThread, Workers
from linkmix.workers.generators import WithOwnNoise
from linkmix.workers.local import LocalProcesses, core_count
from linkmix.workers.parcel import Parcel
from linkmix.workers.pool import Pool

MAX_WORKERS = 1024
_CONNECT_SECONDS = 10


def worker_count(workers: Any) -> int:
    """A checked number of processes. None is one, and -1 all cores."""
    if workers is None:
        return 1
    if isinstance(workers, Real) and workers == -1:
        return core_count()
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


def portable(function: Callable[..., Any], name: object) -> Parcel:
    """The function in the form that `open_pool` takes. The name is for error messages."""
    return Parcel(WithOwnNoise(function), name)


@contextmanager
def open_pool(workers: int | None = None, scheduler: Any = None) -> Iterator[Pool]:
    """A pool for any work: `submit(tag, portable(function, name), *args)` calls that function.

    `workers` is a count (-1: all cores); `scheduler` a Dask client or an address.
    """
    if scheduler is not None and workers not in (None, 1):
        raise InputError("give either workers or a scheduler, not both")
    count = worker_count(workers)
    chosen: Workers
    with ExitStack() as stack:
        if isinstance(scheduler, str):
            scheduler = stack.enter_context(dask_client(scheduler))
        if scheduler is None:
            chosen = (
                LocalProcesses(operator.call, count) if count > 1 else ThisThread(operator.call)
            )
        elif hasattr(scheduler, "nthreads"):
            from linkmix.workers.cluster import DaskWorkers

            chosen = DaskWorkers(operator.call, scheduler)
        else:
            raise InputError(f"scheduler must be a Dask client or address, not {scheduler!r:.80}")
        yield stack.enter_context(closing(Pool(chosen)))
