"""The rate of scoring a fixed tree, against that of the same LTGA on one large population.

Usage: python benchmarks/offline_scoring.py    (about 15 seconds)
"""

import time

import linkmix
from linkmix.offline.analyses import maximum_cut
from linkmix.offline.runs import SPENT, Instance, stacked_runs
from linkmix.problems import NK, MaxCut, Trap


def rate(work, seconds=0.7):
    """Millions of evaluations in a second of processor time."""
    work(0)
    start, evaluations, seed = time.process_time(), 0, 0
    while time.process_time() - start < seconds:
        seed += 1
        evaluations += work(seed)
    return evaluations / (time.process_time() - start) / 1e6


def compare(name, problem, optimum):
    instance = Instance.of(problem, optimum)
    tree = tuple(map(tuple, instance.solve(max_evaluations=10_000, seed=1).linkage))
    large = linkmix.preset("ltga-2015", population_size=4096)
    reference = rate(lambda seed: instance.solve(algorithm=large, seed=seed).nfev)
    cells = [f"{reference:.1f}"]
    for runs in (16, 128, 1000):
        # Only the evaluations up to each run's hit count, not the rest of its generation.
        scoring = rate(lambda s, n=runs: stacked_runs(instance, tree, s, n, 10**5)[0][SPENT].sum())
        cells.append(f"{scoring:.1f} ({scoring / reference:.0%})")
    print(f"{name:10}", *(f"{cell:>14}" for cell in cells))


if __name__ == "__main__":
    print("Millions of evaluations a second, on the same evaluator")
    print(" " * 10, *(f"{head:>14}" for head in ("n = 4096", "16 runs", "128 runs", "1000 runs")))
    graph = MaxCut.random(25)
    compare("NK-S1 25", NK(25), NK(25).optimum)
    compare("MAXCUT 25", graph, maximum_cut(graph))
    compare("trap5 25", Trap(25), 5)
