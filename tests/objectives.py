"""Objectives and helpers for tests. Worker processes import this, so it stays light."""

import os
import signal
import time
from pathlib import Path

import numpy as np

# For a Dask cluster. Without a dashboard it still serves HTTP, so that needs an address too.
LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": 50,
}


def rugged(x):
    """Between 0 and 1, without structure, so no run ends early. Takes one solution or several."""
    return (
        (np.asarray(x) @ (np.arange(1, np.shape(x)[-1] + 1) ** 3 * 7919) % 10007) ** 2 % 9973 / 9973
    )


def trap(x):
    """Traps of four bits. Takes one solution or several."""
    ones = x.reshape(*x.shape[:-1], -1, 4).sum(-1)
    return np.where(ones == 4, 4, 3 - ones).sum(-1)


class Recorded:
    """An objective that keeps the solutions that it was given, and their values."""

    def __init__(self, function=rugged):
        self.function, self.solutions, self.values, self.batches = function, [], [], []

    def __call__(self, x):
        several = np.ndim(x) == 2
        self.solutions += x.tolist() if several else [x if isinstance(x, dict) else x.tolist()]
        self.batches.append(len(x) if several else 1)
        value = self.function(x)
        self.values += list(value) if several else [value]
        return value

    @property
    def distinct(self):
        return len(set(map(str, self.solutions)))


def course(result):
    """All that must be equal in two runs of one seed."""
    steps = [(step.evaluations, step.value) for step in result.history]
    return result.x.tolist(), result.fun, result.nfev, result.message, steps


class CodedError(Exception):
    """Pickle cannot rebuild this, as with many exceptions that people write."""

    def __init__(self, code, reason):
        super().__init__(f"{reason} ({code})")
        self.code = code


def log(path, text):
    with open(path, "a") as file:
        file.write(f"{text}\n")


def lines(path):
    return Path(path).read_text().splitlines() if Path(path).exists() else []


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def alive(pid):
    """A zombie is dead: it only waits for a parent."""
    try:
        os.kill(int(pid), 0)
        stat = Path(f"/proc/{pid}/stat")
        return not Path("/proc").exists() or stat.read_text().rpartition(")")[2].split()[0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False


def mortal(folder):
    """`rugged`, but a process dies in it once. `folder` gets the files `calls` and `died`."""

    def objective(x):
        log(folder / "calls", x)
        if len(lines(folder / "calls")) > 10 and not lines(folder / "died"):
            log(folder / "died", x)
            os.kill(os.getpid(), signal.SIGKILL)
        return rugged(x)

    return objective
