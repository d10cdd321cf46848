"""How long a first and a later run take, beside Numba's own start.

Usage: python benchmarks/startup.py
"""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from peer import header, row

NUMBA = [sys.executable, "-c", "import numba; numba.njit(lambda: None)()"]
SOLVE = [sys.executable, "-m", "linkmix", "solve", "trap:50", "--seed", "1"]
TUNE = """import linkmix
space = {"a": linkmix.Real(0, 1), "b": ["x", "y", "z"]}
linkmix.minimize(lambda x: x["a"] + (x["b"] == "y"), space, max_evaluations=30, seed=1)"""
COMMANDS = {
    "`import linkmix`": [sys.executable, "-c", "import linkmix"],
    "`linkmix --help`": [sys.executable, "-m", "linkmix", "--help"],
    "`linkmix solve trap:50`": SOLVE,
    "`linkmix solve trap:50 --black-box`": [*SOLVE, "--black-box"],
    "`minimize` with named variables, 30 evaluations": [sys.executable, "-c", TUNE],
}


def seconds(command, cache):
    start = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run(command, check=True, capture_output=True, env=environment)
    return time.perf_counter() - start


if __name__ == "__main__":
    header("Command", "First run, s", "Later runs, s")
    for name, command in {"Numba compiles an empty function": NUMBA, **COMMANDS}.items():
        with tempfile.TemporaryDirectory() as folder:
            first, *later = (seconds(command, folder) for _ in range(6))
        row(name, f"{first:.2g}", f"{median(later):.2g}")
