"""Runs from the command line that are really killed, interrupted, or out of disk space."""

import json
import os
import random
import shlex
import signal
import subprocess
import sys
import time

import pytest
from objectives import alive, lines, wait_until

import linkmix

MODEL = """
import os, time

def value(x):
    return int("".join(map(str, x)), 2) ** 2 % 9973

def slow(x):
    with open("calls", "a") as calls:
        calls.write(f"{os.getpid()} {x.tolist()}\\n")
    print("chatter")
    time.sleep(0.002 + 0.002 * x[0])
    return value(x)
"""
SLOW = "--objective model:slow --variables 24 --seed 1 --json --checkpoint run.sqlite"


@pytest.fixture
def start(tmp_path):
    """Starts `linkmix solve` in a folder that holds model.py."""
    (tmp_path / "model.py").write_text(MODEL)
    started = []

    def start(arguments, **settings):
        command = [sys.executable, "-m", "linkmix", "solve", *shlex.split(arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes, **settings))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def uninterrupted(**keywords):
    exec(MODEL, model := {})
    result = linkmix.maximize(model["value"], 24, seed=1, **keywords)
    return result.x.tolist(), result.fun, result.nfev


def ending(process):
    result = json.loads(process.communicate()[0])
    return result["x"], result["fun"], result["nfev"]


@pytest.mark.parametrize(("workers", "in_flight"), [(1, 1), (2, 4)])
def test_kill_9_repeats_only_what_was_in_flight(start, tmp_path, workers, in_flight):
    arguments = f"{SLOW} --max-evaluations 300 --workers {workers}"
    rng, calls, kills = random.Random(workers), tmp_path / "calls", 2
    for _ in range(kills):
        goal = len(lines(calls)) + rng.randint(1, 40)
        process = start(arguments)
        wait_until(lambda goal=goal: len(lines(calls)) >= goal)
        time.sleep(rng.random() / 200)
        process.kill()
        process.wait()
    assert ending(start(arguments)) == uninterrupted(max_evaluations=300, batch_size=in_flight)
    pids, solutions = zip(*(line.split(" ", 1) for line in lines(calls)), strict=True)
    assert len(set(solutions)) == 300
    assert len(solutions) <= 300 + kills * (in_flight + 1)  # each resume confirms the best
    wait_until(lambda: not any(map(alive, set(pids))))


def test_a_second_run_is_refused_and_ctrl_c_prints_the_result(start, tmp_path):
    process = start(f"{SLOW} --max-evaluations 1e9 --workers 2")
    wait_until(lambda: len(lines(tmp_path / "calls")) > 10)
    with pytest.raises(linkmix.InputError, match="in use"):
        linkmix.maximize(sum, 24, checkpoint=tmp_path / "run.sqlite")
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate()
    result = json.loads(out)
    assert (process.returncode, result["message"]) == (130, "stopped by KeyboardInterrupt")
    assert "Traceback" not in errors
    assert linkmix.export_journal(tmp_path / "run.sqlite", tmp_path / "run.csv") >= result["nfev"]
    assert not any(alive(line.split()[0]) for line in lines(tmp_path / "calls"))


def test_a_journal_that_cannot_grow_is_one_line(start):
    resource = pytest.importorskip("resource")
    arguments = f"{SLOW} --max-evaluations 100"
    expected = uninterrupted(max_evaluations=100)
    process = start(
        arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2)
    )
    errors = process.communicate()[1].replace("chatter\n", "")
    assert (process.returncode, errors.count("\n"), "disk is full" in errors) == (2, 1, True)
    assert ending(start(arguments)) == expected


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_program_outlives_the_run(start, tmp_path, stop):
    program = "sh -c 'sleep 600 & echo $! >> pids; echo $$ >> pids; wait'"
    process = start(f"--command {shlex.quote(program)} --variables 9 --workers 2 --algorithm p3")
    wait_until(lambda: len(lines(tmp_path / "pids")) == 4)
    process.send_signal(stop)
    process.wait()
    wait_until(lambda: not any(map(alive, lines(tmp_path / "pids"))))


def test_an_objective_of_the_working_directory_on_a_cluster(start, cluster):
    arguments = "--objective model:value --variables 24 --seed 1 --json --max-evaluations 30"
    process = start(f"{arguments} --scheduler {cluster.address}")
    assert ending(process) == uninterrupted(max_evaluations=30, batch_size=4)


def test_ctrl_c_while_workers_start_is_quiet(start):
    psutil = pytest.importorskip("psutil")
    process = start(f"{SLOW} --workers 2", start_new_session=True)
    wait_until(lambda: len(psutil.Process(process.pid).children()) >= 4)  # two track resources
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors) == (130, False)
