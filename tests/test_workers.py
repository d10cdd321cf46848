"""Local processes and executors. A Dask cluster has its own file."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from objectives import (
    CodedError,
    Recorded,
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
from linkmix.workers import ATTEMPTS, WorkerLostError
from linkmix.workers.parcel import WorkerTraceback

RUN = {"seed": 1, "max_evaluations": 150, "batch_size": 6}


@pytest.fixture(scope="module")
def pools():
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2, spawn) as processes:
        yield threads, processes


class Backwards(Executor):
    """Ends its tasks newest first."""

    def __init__(self):
        self.tasks = []

    def submit(self, function, *args):
        self.tasks.append((future := Future(), function(*args)))
        threading.Timer(0.001, self.end_one).start()
        return future

    def end_one(self):
        future, returned = self.tasks.pop()
        future.set_result(returned)


@pytest.mark.parametrize("vectorized", [False, True])
def test_every_executor_gives_the_same_run(preset, pools, vectorized):
    scale = 2  # a closure

    def run(workers):
        return linkmix.maximize(
            lambda x: scale * trap(x),
            16,
            constraint=lambda x: x.sum(-1) - 14,
            algorithm=preset,
            workers=workers,
            vectorized=vectorized,
            target=30,
            **RUN,
        )

    alone = course(run(None))
    for workers in (*pools, Backwards()):
        assert course(run(workers)) == alone


def test_local_processes_give_that_run_too_and_end_with_it(preset, tmp_path):
    def logged(x):
        log(tmp_path / "pids", os.getpid())
        return rugged(x)

    threads = threading.active_count()
    result = linkmix.maximize(logged, 16, algorithm=preset, workers=2, **RUN)
    assert course(result) == course(linkmix.maximize(rugged, 16, algorithm=preset, **RUN))
    pids = lines(tmp_path / "pids")
    assert len(pids) == result.nfev
    assert str(os.getpid()) not in pids
    assert not any(map(alive, set(pids)))
    assert threading.active_count() <= threads


def test_workers_are_all_used_at_once(preset):
    barrier = threading.Barrier(4, timeout=60)
    calls = iter(range(1000))

    def meeting(x):
        if 0 < next(calls) <= 4:
            barrier.wait()
        return rugged(x)

    with ThreadPoolExecutor(4) as threads:
        result = linkmix.maximize(
            meeting, 30, algorithm=preset, workers=threads, max_evaluations=40
        )
    assert result.nfev == 40


def test_each_worker_gets_a_large_share_of_a_vectorized_batch(preset, pools):
    f = Recorded()
    linkmix.maximize(
        f, 60, algorithm=preset, workers=pools[0], vectorized=True, max_evaluations=5000, seed=1
    )
    assert np.mean(f.batches) > 50


def test_the_trial_of_a_dead_worker_is_tried_again_and_counts_once(tmp_path):
    result = linkmix.maximize(mortal(tmp_path), 16, workers=2, **RUN)
    assert course(result) == course(linkmix.maximize(rugged, 16, **RUN))
    assert len(lines(tmp_path / "calls")) == result.nfev + len(lines(tmp_path / "died")) > 150


def test_a_trial_that_kills_every_worker(tmp_path):
    def deadly(x):
        if x.all():
            log(tmp_path / "deaths", x)
            os._exit(9)
        return rugged(x)

    keywords = {"workers": 2, "x0": [[0, 1, 0], [1, 1, 1]], "seed": 1}
    with pytest.raises(WorkerLostError, match=r"x = \[1, 1, 1\]") as caught:
        linkmix.maximize(deadly, 3, **keywords)
    assert caught.value.linkmix_result.x.tolist() == [0, 1, 0]
    assert len(lines(tmp_path / "deaths")) == ATTEMPTS
    with pytest.warns(RuntimeWarning, match="workers kept dying"):
        result = linkmix.maximize(deadly, 3, on_error="skip", **keywords)
    assert (result.nfev, result.failures) == (8, 1)


def test_an_exception_does_not_wait_behind_a_trial_that_hangs(tmp_path):
    def objective(x):
        if not x.any():
            log(tmp_path / "child", subprocess.Popen(["sleep", "600"]).pid)
            time.sleep(600)
        if x.all():
            wait_until(lambda: lines(tmp_path / "child"))
            raise CodedError(7, "no licence")
        return 1

    with pytest.raises(CodedError, match=r"^no licence \(7\)$") as caught:
        linkmix.maximize(objective, 2, workers=2, x0=[[0, 0], [0, 1], [1, 1]])
    assert (caught.value.code, caught.value.linkmix_result.fun) == (7, 1)
    assert isinstance(caught.value.__cause__, WorkerTraceback)
    assert "in objective" in str(caught.value.__cause__)
    wait_until(lambda: not alive(*lines(tmp_path / "child")))


def test_exceptions_of_any_kind_cross_processes(pools):
    class Local(Exception):
        pass

    def with_lock():
        error = Local("held")
        error.lock = threading.Lock()
        return error

    makers = [with_lock, lambda: Local(threading.Lock), lambda: OSError(2, "gone", "file")]
    for make in [*makers, lambda: SystemExit(3), lambda: KeyError("key")]:

        def raising(x, make=make):
            raise make()

        with pytest.raises(type(make())) as caught:
            linkmix.maximize(raising, 4, workers=pools[1])
        assert str(caught.value) == str(make())


def test_an_objective_that_cannot_be_sent(pools):
    lock = threading.Lock()
    for workers in (2, pools[1]):
        with pytest.raises(linkmix.InputError, match="ThreadPoolExecutor"):
            linkmix.maximize(lambda x: lock.locked(), 4, workers=workers)
    assert linkmix.maximize(lambda x: lock.locked(), 4, workers=pools[0]).nfev == 16


def test_no_trial_starts_after_max_seconds(monkeypatch):
    now, started = [0], []
    monkeypatch.setattr("linkmix.engine.ledger.clock", lambda: now[0])

    class Watched(ThreadPoolExecutor):
        def submit(self, *args):
            started.append(future := super().submit(*args))
            return future

    def slow(x):
        if len(f.solutions) == 3:
            now[0] = 100
            wait_until(lambda: any(future.cancelled() for future in started))
            wait_until(lambda: all(future.done() or future.running() for future in started))
        return rugged(x)

    f = Recorded(slow)
    with Watched(1) as thread:
        result = linkmix.maximize(f, 30, workers=thread, batch_size=20, max_seconds=50)
    assert (result.nfev, len(f.values), result.message) == (3, 3, "reached max_seconds")


def test_worker_processes_end_when_the_run_is_killed(tmp_path):
    script = (
        "import os, time, linkmix\n"
        "def f(x):\n"
        "    open('pids', 'a').write(f'{os.getpid()}\\n'); time.sleep(600)\n"
        "linkmix.maximize(f, 9, workers=2, x0=[[0] * 9, [1] * 9])\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as run:
        try:
            wait_until(lambda: len(lines(tmp_path / "pids")) == 2)
        finally:
            run.kill()
    wait_until(lambda: not any(map(alive, lines(tmp_path / "pids"))))


BESIDE_OTHER_POOLS = """
import multiprocessing, joblib, linkmix

def run(length):
    return linkmix.maximize(sum, length, workers=2, max_evaluations=4).nfev

if __name__ == "__main__":
    registered = multiprocessing.get_context("loky")
    assert run(5) == 4
    assert multiprocessing.get_context("loky") is registered
    assert joblib.Parallel(2)(joblib.delayed(abs)(-i) for i in range(3)) == [0, 1, 2]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(run, [6]) == [4]
"""


def test_workers_get_along_with_joblib_and_with_a_multiprocessing_pool(tmp_path):
    pytest.importorskip("joblib")
    (tmp_path / "script.py").write_text(BESIDE_OTHER_POOLS)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
