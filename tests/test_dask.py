"""A real Dask scheduler with two worker processes."""

import importlib
import os
import signal
import socket
import sys
import threading

import pytest
from objectives import CodedError, alive, course, lines, mortal, rugged, trap, wait_until

import linkmix
from linkmix import workers
from linkmix.errors import InputError, MissingExtraError
from linkmix.integrations.command import Command

RUN = {"seed": 1, "max_evaluations": 30, "batch_size": 4}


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


def test_the_cluster_gives_the_same_run(cluster, preset):
    scale = 2
    here, there = (
        linkmix.maximize(lambda x: scale * trap(x), 16, algorithm=preset, workers=where, **RUN)
        for where in (None, cluster.client)
    )
    assert course(here) == course(there)


def test_the_trial_of_a_dead_worker_is_tried_again(cluster, tmp_path):
    result = linkmix.maximize(mortal(tmp_path), 16, workers=cluster.client, **RUN)
    assert lines(tmp_path / "died")
    assert course(result) == course(linkmix.maximize(rugged, 16, **RUN))


def test_a_trial_that_kills_every_worker_is_given_up(cluster):
    def allow(failures, dask_scheduler):
        dask_scheduler.allowed_failures = failures

    cluster.client.run_on_scheduler(allow, 0)  # each death costs seconds
    try:
        with pytest.raises(workers.WorkerLostError, match=r"x = \[1, 0\]"):
            linkmix.maximize(
                lambda x: os._exit(1), 2, x0=[1, 0], batch_size=1, workers=cluster.client
            )
    finally:
        cluster.client.run_on_scheduler(allow, 3)


def test_an_exception_arrives_as_itself(cluster):
    def failing(x):
        raise CodedError(7, "no licence")

    with pytest.raises(CodedError) as caught:
        linkmix.maximize(failing, 8, workers=cluster.client)
    assert caught.value.code == 7
    assert caught.value.linkmix_result.nfev > 0


def test_the_users_own_modules_travel_with_the_objective(cluster, tmp_path, monkeypatch):
    (tmp_path / "own_physics.py").write_text("def energy(x): return x.sum()")
    (tmp_path / "own_model.py").write_text("import own_physics as p\ndef f(x): return p.energy(x)")
    monkeypatch.syspath_prepend(tmp_path)
    f = importlib.import_module("own_model").f
    assert linkmix.maximize(f, 3, workers=cluster.client).fun == 3


def test_no_program_outlives_the_run(cluster, tmp_path):
    pids = tmp_path / "pids"

    def interrupt():
        try:
            wait_until(lambda: len(lines(pids)) == 2)
        finally:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    hanging = Command(["sh", "-c", 'echo $$ >> "$0"; exec sleep 600', pids])
    with pytest.raises(KeyboardInterrupt):
        linkmix.maximize(hanging, 2, x0=[[0, 0], [1, 1]], workers=cluster.client)
    assert len(lines(pids)) == 2
    wait_until(lambda: not any(map(alive, lines(pids))))


def test_no_objective_stays_on_the_cluster(cluster):
    from linkmix.workers.cluster import RemoteObjective

    def held():
        names = cluster.client.run(lambda dask_worker: list(dask_worker.plugins))
        return [name for each in names.values() for name in each if "linkmix" in name]

    with workers.dask_client(cluster.address) as client:
        RemoteObjective(client, sum)  # as a run that was killed leaves it
    assert held()
    linkmix.maximize(sum, 1, workers=cluster.client)
    wait_until(lambda: not held())
