"""Doing work in other processes. They import this package, so it avoids Numba."""

from linkmix.workers.base import ATTEMPTS, WorkerLostError
from linkmix.workers.choosing import dask_client, open_pool, portable, worker_count
from linkmix.workers.pool import Finished, Pool
from linkmix.workers.store import WorkStore

__all__ = [
    "ATTEMPTS",
    "Finished",
    "Pool",
    "WorkStore",
    "WorkerLostError",
    "dask_client",
    "open_pool",
    "portable",
    "worker_count",
]
