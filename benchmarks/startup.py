"""How long `linkmix solve trap:50` takes, first and second, beside Numba's own start.

Usage: python benchmarks/startup.py
"""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

NUMBA = [sys.executable, "-c", "import numba; numba.njit(lambda: None)()"]
SOLVE = [sys.executable, "-m", "linkmix", "solve", "trap:50"]


def seconds(command, cache):
    start = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run(command, check=True, capture_output=True, env=environment)
    return time.perf_counter() - start


if __name__ == "__main__":
    print("| Command | First, s | Times Numba's | Second, s | Times Numba's |")
    print("|---|--:|--:|--:|--:|")
    for extra in ([], ["--black-box"]):
        with tempfile.TemporaryDirectory() as folder:
            first = seconds(SOLVE + extra, folder)
            base, second = (
                median(seconds(command, folder) for _ in range(5))
                for command in (NUMBA, SOLVE + extra)
            )
        figures = f"{first:.2f} | {first / base:.1f} | {second:.2f} | {second / base:.1f}"
        print(f"| `{' '.join(SOLVE[2:] + extra)}` | {figures} |")
