"""Evaluations and time to the optimum on generated black boxes: `auto` beside its peers.

Every objective is padded to 10 microseconds. Only distinct solutions count as evaluations, so
repeats are free. Times are processor seconds. A run that fails counts as its whole budget.
`auto-MOVE` is `auto` without that move, and `package` is the `gomea` package (bits only).
"""

import argparse
import math
import statistics
import time

import numpy as np
from auto_families import instance
from auto_sets import HELD_OUT, TUNING

import linkmix
from linkmix.algorithms import Auto

PADDING = 10e-6
SETS = {"tuning": TUNING, "held-out": HELD_OUT}


def run_package(objective, case, budget, seed):
    import gomea

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, _, variables):
            return objective(np.array(variables, np.int64))

    fitness, tree = Fitness(len(case.sizes), case.optimum), gomea.linkage.LinkageTree()
    gomea.DiscreteGOMEA(
        fitness=fitness, linkage_model=tree, random_seed=seed + 1, max_number_of_evaluations=budget
    ).run()


def measure(optimizer, case, budget, seed):
    """Evaluations, seconds, and whether the optimum was reached."""
    seen, best = set(), -math.inf

    def objective(x):
        nonlocal best
        until = time.perf_counter() + PADDING
        value = case.objective(x)
        seen.add(hash(x.tobytes()))
        best = max(best, value)
        while time.perf_counter() < until:
            pass
        return value

    start = time.process_time()
    if optimizer == "package":
        run_package(objective, case, budget, seed)
    else:
        name, *without = optimizer.split("-", 1)
        algorithm = Auto(without=without) if name == "auto" else optimizer
        limits = {"target": case.optimum, "max_evaluations": budget}
        linkmix.maximize(objective, case.sizes, algorithm=algorithm, seed=seed, **limits)
    solved = best >= case.optimum
    return len(seen) if solved else budget, time.process_time() - start, solved


def row(family, args):
    """Print each optimizer's medians, and return its evaluations."""
    cases, medians = [instance(family, seed) for seed in range(args.runs)], {}
    cases[0].objective(np.zeros(len(cases[0].sizes), np.int64))  # compiles it
    for optimizer in args.optimizers:
        if optimizer == "package" and max(cases[0].sizes) > 2:
            print(" " * 25, end="")
            continue
        runs = [measure(optimizer, case, args.budget, seed) for seed, case in enumerate(cases)]
        evaluations, seconds, solved = zip(*runs, strict=True)
        medians[optimizer] = statistics.median(evaluations)
        time_and_count = f"{statistics.median(seconds):6.2f}s {sum(solved):3}/{args.runs:<3}"
        print(f"{medians[optimizer]:9.0f} {time_and_count}", end="", flush=True)
    print()
    return medians


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="families or groups; default: all")
    parser.add_argument("--set", choices=SETS, default="held-out")
    parser.add_argument("--optimizers", nargs="+", default=["auto", "p3", "gomea", "package"])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--budget", type=int, default=200_000)
    args = parser.parse_args()
    for optimizer in args.optimizers:  # loads the kernels, outside the timings
        for family in ("spin-glass", "nk4"):
            measure(optimizer, instance(TUNING["additive"][family], 0), 2500, 0)
    print(" " * 26, *(f"{optimizer:>9}{'':15}" for optimizer in args.optimizers))
    first, *others = args.optimizers
    for group, families in SETS[args.set].items():
        rows = []
        for name, family in families.items():
            if not args.names or {name, group} & set(args.names):
                print(f"{name:27}", end="")
                rows.append(row(family, args))
        for other in others:
            if ratios := [each[other] / each[first] for each in rows if other in each]:
                mean = statistics.geometric_mean(ratios)
                print(f"  {group}: {other} / {first} = {mean:.2f} (least {min(ratios):.2f})")


if __name__ == "__main__":
    main()
