"""Real objectives at small budgets: `auto` beside a restarted hill climber and Optuna's TPE.

A gain is the evaluations that the peer took to its median result, over those that `auto` took to
the same median. Times are the optimizer's own processor milliseconds for each evaluation.
"""

import argparse
import contextlib
import math
import statistics
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import optuna
from real_tasks import GROUPS, table

import linkmix
from linkmix.space import Space
from linkmix.space.moves import other_values

GIVE_UP = 2  # times the budget; a gain is never reported below its inverse


class Spent(Exception):
    pass


def run_auto(objective, variables, seed, **keywords):
    space = dict(enumerate(variables))
    linkmix.maximize(lambda x: objective([*x.values()]), space, seed=seed, **keywords)


def run_climber(objective, variables, seed):
    """First improvement over single changes in random order; steps of doubling size in a range."""
    space, rng = Space(dict(enumerate(variables))), np.random.default_rng(seed)

    def score(genes):
        return np.nan_to_num(objective([*space.decode(genes).values()]), nan=-np.inf)

    while True:
        best = score(x := space.sample(rng, 1)[0])
        before = None
        while best != before:
            before = best
            for v in rng.permutation(len(x)):
                for gene in rng.permutation(other_values(space, v, int(x[v]))):
                    y = np.where(np.arange(len(x)) == v, gene, x)
                    if (value := score(y)) > best:
                        x, best = y, value


def run_tpe(objective, variables, seed):
    def suggest(trial, name, each):
        if isinstance(each, linkmix.Choice):
            return trial.suggest_categorical(name, each.values)
        method = trial.suggest_int if isinstance(each, linkmix.Integer) else trial.suggest_float
        return method(name, each.low, each.high, log=each.log)

    def trial_value(trial):
        return objective([suggest(trial, str(v), each) for v, each in enumerate(variables)])

    sampler = optuna.samplers.TPESampler(seed=seed)
    optuna.create_study(direction="maximize", sampler=sampler).optimize(trial_value)


def measure(optimizer, task, budget, seeds, **keywords):
    """The median best value after each distinct solution, and the optimizer's time for one."""
    curves, own = [], -time.process_time()
    for seed in seeds:
        values = {}

        def objective(x, values=values):
            nonlocal own
            if len(values) == budget:
                raise Spent
            if tuple(x) not in values:
                own += time.process_time()
                values[tuple(x)] = task.objective(x)
                own -= time.process_time()
            return values[tuple(x)]

        with contextlib.suppress(Spent):
            optimizer(objective, task.variables, seed, **keywords)
        curves.append(np.fmax.accumulate([-math.inf, *values.values()])[1:])
    return np.median(curves, axis=0), 1e3 * (own + time.process_time()) / budget / len(seeds)


def gain(ours, theirs):
    reached = np.flatnonzero(ours >= theirs[-1])
    return max((theirs.argmax() + 1) / (reached[0] + 1) if len(reached) else 0, 1 / GIVE_UP)


def main():
    peers = {"climber": run_climber, "tpe": run_tpe}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="tasks or groups; default: all")
    parser.add_argument("--tables", type=Path, help="a folder of measured tables, as .npz")
    parser.add_argument("--runs", type=int, default=33)
    parser.add_argument("--peers", nargs="+", default=[*peers], choices=peers)
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--without", nargs="*", default=[], help="moves to switch off")
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.filterwarnings("ignore", "an evaluation failed")
    settings = {"algorithm": linkmix.preset("auto", without=args.without), "progress": False}
    settings["batch_size"], seeds = args.batch_size, range(args.runs)
    measure(run_auto, GROUPS["smooth"]["branin-2"](), 500, [0], **settings)  # loads the kernels
    paths = sorted(args.tables.glob("*.npz")) if args.tables else []
    measured = {path.stem: partial(table, path) for path in paths}
    for group, tasks in (GROUPS | {"measured": measured}).items():
        gains = {peer: [] for peer in args.peers}
        for name in [n for n in tasks if not args.names or {n, group} & set(args.names)]:
            task = tasks[name]()
            ours, cost = measure(run_auto, task, GIVE_UP * task.budget, seeds, **settings)
            print(
                f"{name:16}{task.budget:4}  auto {ours[task.budget - 1]:9.4g} {cost:5.2f} ms",
                end="",
            )
            for peer, found in gains.items():
                theirs, cost = measure(peers[peer], task, task.budget, seeds)
                found.append(gain(ours, theirs))
                print(f" | {peer} {theirs[-1]:9.4g} {cost:5.2f} ms {found[-1]:5.2f}x", end="")
            print(flush=True)
        for peer, found in gains.items():
            if found:
                print(f"{group}: {statistics.geometric_mean(found):.2f}x fewer than {peer}")


if __name__ == "__main__":
    main()
