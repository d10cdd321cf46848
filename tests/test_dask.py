"""A real Dask scheduler with two worker processes."""

import importlib
import os
import signal
import socket
import sys
import threading
import time

import pytest
from objectives import (
    LOOPBACK,
    CodedError,
    alive,
    course,
    lines,
    log,
    mortal,
    rugged,
    trap,
    wait_until,
)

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
    monkeypatch.setattr(workers.choosing, "_CONNECT_SECONDS", 0.2)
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
    from linkmix.workers.cluster import DaskWorkers

    def held():
        names = cluster.client.run(lambda dask_worker: list(dask_worker.plugins))
        return [name for each in names.values() for name in each if "linkmix" in name]

    with workers.dask_client(cluster.address) as client:
        DaskWorkers(sum, client)  # as a run that was killed leaves it
    assert held()
    linkmix.maximize(sum, 1, workers=cluster.client)
    wait_until(lambda: not held())


@pytest.mark.filterwarnings("ignore:waiting for the Dask")
def test_time_limits_hold_on_a_cluster_without_workers(tmp_path):
    distributed = pytest.importorskip("distributed")
    study = linkmix.Study(algorithms=["sga"], problems=["onemax"], sizes=[4], runs=2)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty,
        distributed.Client(empty, set_as_default=False) as client,
    ):
        result = linkmix.maximize(sum, 8, workers=client, max_seconds=0.2)
        assert (result.nfev, result.success, result.message) == (0, False, "reached max_seconds")
        assert not linkmix.run_study(study, tmp_path, scheduler=client, time_limit=0.2).finished
        with pytest.raises(workers.WorkerLostError, match="no worker"):
            linkmix.learn_linkage(linkmix.problems.OneMax(4), scheduler=client, max_seconds=0.2)


def test_the_clients_executor_merges_no_calls(cluster, tmp_path):
    def noisy(x):
        log(tmp_path / "calls", x)
        return time.time() % 1e-3

    executor = cluster.client.get_executor()
    settings = {"noisy": True, "max_evaluations": 30, "batch_size": 10}
    assert linkmix.maximize(noisy, 1, workers=executor, **settings).nfev == 30
    assert len(lines(tmp_path / "calls")) == 30


@pytest.mark.parametrize("times", [1, 100])
def test_a_cancelled_trial_is_made_again_or_named(cluster, monkeypatch, times):
    client, submit, submitted = cluster.client, cluster.client.submit, []

    def cancelling(*args, **keywords):
        if len(submitted) >= times:
            return submit(*args, **keywords)
        submitted.append(future := submit(*args, **keywords, resources={"absent": 1}))
        threading.Timer(0.05, client.cancel, [future]).start()
        return future

    monkeypatch.setattr(client, "submit", cancelling)
    if times == 1:
        assert linkmix.maximize(sum, 2, workers=client).nfev == 4
    else:
        with pytest.raises(workers.WorkerLostError, match="kept cancelling x = "):
            linkmix.maximize(sum, 2, workers=client)
