"""Fixtures: `preset` names each preset in turn, and `cluster` is a real Dask cluster."""

import os
import signal

import pytest
from objectives import wait_until

from linkmix.api import PRESETS


@pytest.fixture(params=PRESETS)
def preset(request):
    return request.param


class Cluster:
    """`address` is the scheduler's. A worker that dies is replaced."""

    workers = 2

    def __init__(self, client):
        self.client = client
        self.address = client.scheduler.address

    def whole(self):
        # Dask gives up on a worker whose restart fails or is slow.
        local = self.client.cluster
        for name, nanny in list(local.workers.items()):
            if nanny.status.name in ("closed", "failed"):
                del local.workers[name]
        local.scale(self.workers)
        return len(self.client.nthreads()) == self.workers

    def worker_pids(self):
        return sorted(self.client.run(os.getpid).values())

    def kill_worker(self):
        os.kill(self.worker_pids()[0], signal.SIGKILL)


@pytest.fixture(scope="session")
def dask_cluster():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=Cluster.workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            scheduler_port=0,
            # Without a dashboard, Dask still serves HTTP: workers on `host`, the scheduler here.
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield Cluster(client)


@pytest.fixture
def cluster(dask_cluster):
    """The session's cluster, once both of its worker processes are up."""
    wait_until(dask_cluster.whole, 120)
    return dask_cluster
