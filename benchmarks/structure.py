"""`solve` with known structure: beside the `gomea` package's gray-box mode, and at scale.

Usage: python benchmarks/structure.py [--seeds N] [--seconds S]
"""

import argparse
import resource

import numpy as np
from gomea import fitness
from peer import header, medians, row, run_gomea, timed

import linkmix
from linkmix.problems import NK, TableSum, Trap


def their_nk(length, seed):
    """The package's own instance: whole numbers below a million, from a Mersenne twister."""
    words = np.random.RandomState(seed).randint(0, 2**32, (length - 4, 32, 2), np.uint64)
    tables = np.floor(1e6 * (words[..., 0] + words[..., 1] * 2.0**32) / 2**64)
    problem = TableSum(np.arange(length - 4)[:, None] + np.arange(5), tables)
    return problem, fitness.NKLandscapes(length, 5, seed), 1


def their_trap(length, _):
    return Trap(length), fitness.DeceptiveTrapFunction(length, trap_size=5), 5


def race(case, length, seed, limit):
    """Our seconds to the optimum, and the package's; the limit if it did not get there."""
    problem, theirs, scale = case(length, seed)
    result, seconds = timed(linkmix.solve, problem, seed=seed)
    assert "optim" in result.message
    statistics, _ = run_gomea(theirs, seed, static=True, max_number_of_seconds=limit)
    values = np.array(statistics["best_obj_val"])
    assert values.max() <= scale * result.fun
    hits = np.array(statistics["time"])[values == scale * result.fun]
    return seconds, hits.min(initial=limit)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=5, help="the package's time limit")
    arguments = parser.parse_args()
    seeds, limit = range(1, 1 + arguments.seeds), arguments.seconds
    assert race(their_nk, 15, 1, 1)[1] < 1, "both must solve the same instances"
    header("Problem", "Seconds at l = 10,000", "At l = 100,000", "Ratio", "Peak memory, MB")
    for name, make in {"trap5": lambda n, seed: Trap(n, 5, True, seed), "NK-S1": NK}.items():
        runs = []
        for seed in seeds:
            problems = [make(length, seed=seed) for length in (10_000, 100_000)]
            results, seconds = zip(*(timed(linkmix.solve, p) for p in problems), strict=True)
            assert all("known optimum" in result.message for result in results)
            runs.append(seconds)
        small, large = medians(runs)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        row(name, f"{small:.3g}", f"{large:.3g}", f"{large / small:.1f}", f"{peak:.0f}")
    header("Problem", "Seconds", "gomea's", "Times faster")
    for name, case in {"trap5": their_trap, "NK-S1": their_nk}.items():
        for length in (1000, 2000):
            ours, theirs = medians(race(case, length, seed, limit) for seed in seeds)
            over = "over " * bool(theirs >= limit)
            cells = f"{ours:.2g}", f"{over}{theirs:.2g}", f"{over}{theirs / ours:,.0f}"
            row(f"{name}, l = {length}", *cells)


if __name__ == "__main__":
    main()
