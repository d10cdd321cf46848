"""Time one study on one process and on several, and check that the results are the same.

Usage: python benchmarks/study_speedup.py [--workers N]

The times include starting the workers. It needs an otherwise idle machine.
"""

import argparse
import tempfile
import time
from dataclasses import replace

from linkmix.studies import Study, run_study

STUDY = Study(
    algorithms=["lt-gomea", "mpm-gomea", "ecgls"],
    problems=["trap", "nk"],
    sizes={"trap": [25, 50, 100], "nk": [20, 30, 40]},
    minimal_population=True,
)


def timed(study, workers):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        results = run_study(study, folder, workers=workers)
        seconds = time.perf_counter() - start
    return seconds, [(row.population_size, row.evaluations) for row in results.rows]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    workers = parser.parse_args().workers
    timed(replace(STUDY, sizes=[10], runs=2), 1)  # compiles
    (alone, expected), (shared, found) = timed(STUDY, 1), timed(STUDY, workers)
    print(f"1 process: {alone:.1f} s; {workers}: {shared:.1f} s; speed-up {alone / shared:.2f}")
    print("same results:", found == expected)
