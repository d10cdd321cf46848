"""Time `read_problem` on large generated files, beside `numpy.loadtxt` on the same numbers.

Usage: python benchmarks/readers.py [--lines N] [--repeats N]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from linkmix.formats import read_problem


def cases(lines):
    """Name, header, rows and number format of each file."""
    rng, n = np.random.default_rng(0), lines // 10
    pairs = np.sort(np.divmod(rng.choice(n * n // 4, lines, replace=False), n // 2), axis=0).T
    pairs = np.unique(pairs, axis=0) + np.array([1, 2])
    m = len(pairs)
    whole = np.c_[pairs, rng.choice([-1, 1], m)]
    clauses = rng.integers(1, n + 1, (m, 3)) * rng.choice([-1, 1], (m, 3))
    clauses = np.c_[clauses, np.zeros(m, int)]
    yield "integer.maxcut", f"{n} {m}", whole, "%d"
    yield "real.maxcut", f"{n} {m}", np.c_[pairs, rng.normal(size=m)], "%d %d %.6f"
    yield "matrix.sparse", f"{n} {m}", whole, "%d"
    yield "formula.cnf", f"p cnf {n} {m}", clauses, "%d"
    yield "formula.wcnf", f"p wcnf {n} {m} 100", np.c_[rng.integers(1, 101, m), clauses], "%d"


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print("| File | Lines | read_problem, CPU s | numpy.loadtxt, CPU s | Ratio |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, header, rows, numbers in cases(arguments.lines):
            path = Path(folder, name)
            np.savetxt(path, rows, numbers, header=header, comments="")
            calls = partial(read_problem, path), partial(np.loadtxt, path, skiprows=1)
            runs = [[seconds(call) for call in calls] for _ in range(arguments.repeats)]
            ours, theirs = map(median, zip(*runs, strict=True))
            print(f"| {name} | {len(rows):,} | {ours:.3f} | {theirs:.3f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
