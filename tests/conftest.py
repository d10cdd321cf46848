"""Fixtures: each kind of `preset`, the `command` line, a file to `read`, a real Dask `cluster`."""

import os
import signal
import sys

import pytest
from objectives import LOOPBACK, wait_until

from linkmix.api import PRESETS
from linkmix.cli import main
from linkmix.formats import read_problem

# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Each of these is another preset with fewer parts. Only the invariants are tested on them too.
SIMPLER = {"sga", "gls", "ecga", "mpm-gomea", "lt-gomea", "gomels", "pls"}


@pytest.fixture(params=[name for name in PRESETS if name not in SIMPLER])
def preset(request):
    return request.param


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, and gives its status, output and error output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr("warnings.formatwarning", None)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["linkmix", *line.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def read(tmp_path):
    def read(content, name="instance", **keywords):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_problem(path, **keywords)

    return read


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
        # Dask waits this long for a killed worker to answer.
        pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "8s"}),
        distributed.LocalCluster(
            n_workers=Cluster.workers,
            threads_per_worker=1,
            processes=True,
            **LOOPBACK,
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield Cluster(client)


@pytest.fixture
def cluster(dask_cluster):
    """The session's cluster, once both of its worker processes are up."""
    wait_until(dask_cluster.whole, 120)
    return dask_cluster
