"""A real Dask scheduler with two worker processes."""

import os
import socket
import sys

import pytest

from linkmix import workers
from linkmix.errors import InputError, MissingExtraError


def test_the_cluster_listens_on_loopback_only(cluster):
    psutil = pytest.importorskip("psutil")
    hosts = {
        connection.laddr.ip
        for pid in [os.getpid(), *cluster.worker_pids()]
        for connection in psutil.Process(pid).net_connections()
        if connection.status == "LISTEN"
    }
    assert hosts == {"127.0.0.1"}


def test_a_client_is_closed_on_leaving(cluster):
    with workers.dask_client(cluster.address) as client:
        cluster.kill_worker()
        assert client.submit(abs, -3).result() == 3
    assert client.status == "closed"


def test_no_scheduler_is_one_line(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{ours.getsockname()[1]}", "tcp://127.0.0.1:port", ""):
            with pytest.raises(InputError, match="scheduler") as caught:
                workers.dask_client(address).__enter__()
            assert "\n" not in str(caught.value)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match=r"\[dask\]"):
        workers.dask_client("").__enter__()
