"""Preset `gomea` on black boxes beside the `gomea` package: time, overhead, threads and memory.

Usage: python benchmarks/engine.py [--seeds N] [optimum] [overhead] [threads] [memory]
"""

import argparse
import resource
import tempfile
from pathlib import Path

from gomea import fitness
from peer import header, medians, row, run_gomea, timed

import linkmix
from linkmix.formats import write_problem
from linkmix.problems import NK, MaxCut, Trap

LIMIT = 100  # seconds for one run of the package


def blind(problem, algorithm="gomea", **keywords):
    return timed(linkmix.solve, problem, algorithm=algorithm, black_box=True, **keywords)


def trap_case(length):
    return lambda seed: (Trap(length), fitness.DeceptiveTrapFunctionBBO(length, trap_size=5))


def maxcut_case(seed):
    """A complete graph, with the best cut of a long search with known structure as the target."""
    problem = MaxCut.random(100, seed)
    problem.optimum = linkmix.solve(problem, seed=0, max_evaluations=10**7).fun
    with tempfile.TemporaryDirectory() as folder:
        graph, value = Path(folder, "graph.txt"), Path(folder, "value.txt")
        write_problem(problem, graph)
        value.write_text(f"{problem.optimum:.0f}\n")
        return problem, fitness.MaxCutBBO(str(graph), str(value))


def optimum(seeds):
    cases = {f"trap5, l = {length}": trap_case(length) for length in (100, 200, 1000)}
    header("Problem", "Evaluations", "gomea's", "Seconds", "gomea's", "Times faster")
    for name, case in (cases | {"MAXCUT, l = 100": maxcut_case}).items():
        runs = []
        for seed in range(1, 1 + (seeds if name.endswith(("5, l = 100", "200")) else seeds // 3)):
            problem, theirs = case(seed)
            result, seconds = blind(problem, seed=seed)
            assert result.fun >= problem.optimum
            statistics, their_seconds = run_gomea(theirs, seed, max_number_of_seconds=LIMIT)
            runs.append((result.nfev, statistics["evaluations"][-1], seconds, their_seconds))
        n, their_n, s, their_s = medians(runs)
        over = "over " * bool(their_s >= LIMIT)
        times = f"{s:.3g}", f"{over}{their_s:.3g}", f"{over}{their_s / s:.1f}"
        row(name, f"{n:,.0f}", f"{over}{their_n:,.0f}", *times)


def overhead(seeds, length=100, evaluations=100_000):
    """Both call one Python function, whose own time is measured alone and subtracted."""
    problem = NK(length)
    variables, tables = problem.members.reshape(-1, 5).astype(int), problem.entries.reshape(-1, 32)
    from numba import njit

    @njit
    def compiled(x):
        total = 0.0
        for t in range(len(variables)):
            index = 0
            for v in variables[t]:
                index = 2 * index + x[v]
            total += tables[t, index]
        return total

    class Theirs(fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, _, x):
            return compiled(x)

    def objective(x):
        return compiled(x)

    x, runs = problem.best_solution, []
    run_gomea(Theirs(length, 1e9), 1, max_number_of_evaluations=100)
    linkmix.maximize(objective, length, algorithm="gomea", max_evaluations=10_000)
    for seed in range(1, 1 + seeds):
        own = timed(lambda: [objective(x) for _ in range(evaluations)])[1] / evaluations
        result, seconds = timed(
            linkmix.maximize,
            objective,
            length,
            algorithm="gomea",
            seed=seed,
            max_evaluations=evaluations,
        )
        counts, theirs = run_gomea(Theirs(length, 1e9), seed, max_number_of_evaluations=evaluations)
        runs.append((seconds / result.nfev - own, theirs / counts["evaluations"][-1] - own))
    header("Python objective", "Microseconds, with the cache", "gomea's, without one")
    row(f"NK-S1, l = {length}", *(f"{1e6 * each:.2f}" for each in medians(runs)))


def threads(seeds):
    header("NK-S1, l = 400", "Seconds on one thread", "On two", "Speed-up")
    for name in ("ltga-2015", "lt-gomea"):
        algorithm = linkmix.preset(name, population_size=512)
        runs = [
            [
                blind(NK(400, seed=99), algorithm, seed=seed, workers=n, max_evaluations=1.2e6)[1]
                for n in (1, 2)
            ]
            for seed in range(max(seeds // 4, 1))
        ]
        one, two = medians(runs)
        row(name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}")


def memory(_):
    result, seconds = blind(Trap(2000), seed=1)
    header("Problem", "Evaluations", "Seconds", "Peak memory of this process, MB")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    row("trap5, l = 2000", f"{result.nfev:,}", f"{seconds:.1f}", f"{peak:.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, optimum, overhead, threads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=15)
    arguments = parser.parse_args()
    for warm in (Trap(50), MaxCut.random(20)):
        blind(warm, max_evaluations=5000)
    for name in arguments.parts:
        parts[name](arguments.seeds)
