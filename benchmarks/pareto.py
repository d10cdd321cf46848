"""Evaluations to the hypervolume that a peer has at its budget, with two objectives.

python benchmarks/pareto.py [GROUP or TASK ...] [--tables FOLDER] [--seeds N] [--first-seed N]

The groups are sums, features and, with a folder of measured tables, tables. A table is an .npz
file whose array `values` has an axis for each variable, and a last one for the two objectives.
The peers' hypervolumes are stored in peers/pareto.json; those that it lacks are measured.
"""

import argparse
import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import moocore
import numpy as np
from real_tasks import ORDERED

import linkmix
from linkmix.problems import NK, MaxCut

STORE = Path(__file__).with_name("peers") / "pareto.json"


class Task(NamedTuple):
    """Both objectives are maximized."""

    sizes: list[int]
    objective: Callable
    reference: np.ndarray
    budget: int
    peers: tuple[str, ...] = ("nsga-ii",)
    ordered: tuple[int, ...] = ()


def pair_of_sums(make, length, seed):
    """The reference is what a random solution scores on average."""
    first, second = make(length, seed=2 * seed), make(length, seed=2 * seed + 1)
    place = np.random.default_rng(seed).permutation(length)

    def objective(x):
        return first(x[place]), second(x[place])

    sample = np.random.default_rng(0).integers(0, 2, (100, length))
    return Task([2] * length, objective, np.mean([*map(objective, sample)], axis=0), 50_000)


def features(name, seed):
    """The leave-one-out error of the nearest neighbour, and the number of features."""
    from sklearn import datasets, preprocessing

    data, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(data))[:300]
    data, classes = preprocessing.scale(data[rows]), classes[rows]
    if name == "wine":  # its 13 features are too few
        data = preprocessing.PolynomialFeatures(include_bias=False).fit_transform(data)
    data = (data + rng.normal(0, 1e-2, data.shape)).astype(np.float32)  # so that no distances tie

    def objective(x):
        kept = data[:, x == 1]
        closeness = kept @ kept.T
        closeness -= closeness.diagonal().copy() / 2
        np.fill_diagonal(closeness, -np.inf)
        return -np.mean(classes[closeness.argmax(axis=1)] != classes), -x.sum()

    length = data.shape[1]
    return Task([2] * length, objective, np.array([-1.0, -length]), 3000)


def table(path, quantile, seed):
    """The reference is each objective's value at that quantile of the table."""
    values = np.load(path)["values"].astype(float)
    reference = np.quantile(values.reshape(-1, 2), quantile, axis=0)
    peers, ordered = ("optuna-tpe", "optuna-nsga-ii"), ORDERED.get(path.stem, ())
    return Task([*values.shape[:-1]], lambda x: values[tuple(x)], reference, 100, peers, ordered)


def tasks(folder):
    kinds = {"nk": NK, "maxcut": MaxCut.random}
    paths = sorted(Path(folder).glob("*.npz")) if folder else []
    return {
        "sums": {f"{k}-{n}": partial(pair_of_sums, kinds[k], n) for k in kinds for n in (50, 100)},
        "features": {name: partial(features, name) for name in ("breast_cancer", "digits", "wine")},
        "tables": {
            f"{path.stem}, from the {name}": partial(table, path, quantile)
            for path in paths
            if np.load(path)["values"].shape[-1] == 2
            for name, quantile in (("worst", 0), ("median", 0.5))
        },
    }


def nsga_ii(task, seed):
    """pymoo's, with the operators that its manual gives for bits."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.pntx import TwoPointCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from pymoo.optimize import minimize

    points = []

    class Negated(Problem):
        def _evaluate(self, rows, out, *args, **keywords):
            points.extend(map(task.objective, rows.astype(int)))
            out["F"] = -np.array(points[-len(rows) :])

    operators = BinaryRandomSampling(), TwoPointCrossover(), BitflipMutation()
    algorithm = NSGA2(**dict(zip(("sampling", "crossover", "mutation"), operators, strict=True)))
    problem = Negated(len(task.sizes), 2, xl=0, xu=1, vtype=bool)
    minimize(problem, algorithm, ("n_eval", task.budget), seed=seed)
    return points[: task.budget]


def optuna_sampler(name, task, seed):
    """Repeated solutions are free for it."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = getattr(optuna.samplers, name)(seed=seed)
    study, seen = optuna.create_study(directions=["maximize"] * 2, sampler=sampler), {}
    while len(seen) < task.budget and (trial := study.ask()).number < 5 * task.budget:
        x = tuple(
            trial.suggest_int(str(v), 0, size - 1)
            if v in task.ordered
            else trial.suggest_categorical(str(v), range(size))
            for v, size in enumerate(task.sizes)
        )
        study.tell(trial, seen.setdefault(x, [*task.objective(np.array(x))]))
    return list(seen.values())


PEERS = {
    "nsga-ii": nsga_ii,
    "optuna-tpe": partial(optuna_sampler, "TPESampler"),
    "optuna-nsga-ii": partial(optuna_sampler, "NSGAIISampler"),
}


def hypervolume(points, task):
    return moocore.hypervolume(np.array(points, float), ref=task.reference, maximise=True)


def evaluations_to(goal, task, seed, algorithm):
    """Infinite if twice the peer's budget does not reach the goal."""
    known = 0

    def reached(result):
        nonlocal known
        new, known = len(result.history) > known, len(result.history)
        return new and result.hypervolume(task.reference) >= goal * (1 - 1e-12)

    space, objective = task.sizes, task.objective
    if task.ordered:
        space = {
            v: linkmix.Choice(range(n), ordered=v in task.ordered) for v, n in enumerate(space)
        }
        objective = lambda x: task.objective([*x.values()])  # noqa: E731
    keywords = {"seed": seed, "max_evaluations": 2 * task.budget, "callback": reached}
    result = linkmix.pareto(objective, space, ("max", "max"), algorithm=algorithm, **keywords)
    return result.nfev if "callback" in result.message else math.inf


def peer_volumes(name, peer, instances, fronts):
    """The peer's hypervolume for each seed. Tasks that differ only in reference share `fronts`."""
    stored = json.loads(STORE.read_text()) if STORE.exists() else {}
    volumes = stored.setdefault(f"{name}; {peer}", {})
    for seed, task in instances.items():
        if str(seed) not in volumes:
            if (key := (name.split(",")[0], peer, seed)) not in fronts:
                points = np.array(PEERS[peer](task, seed), float)
                fronts[key] = moocore.filter_dominated(points, maximise=True)
            volumes[str(seed)] = hypervolume(fronts[key], task)
            lines = (f"{json.dumps(key)}: {json.dumps(each)}" for key, each in stored.items())
            STORE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return [volumes[str(seed)] for seed in instances]


def goals(name, instances, fronts):
    """For each seed, the peer's hypervolume; where all share an instance, the better median."""
    peers = next(iter(instances.values())).peers
    volumes = [peer_volumes(name, peer, instances, fronts) for peer in peers]
    return volumes[0] if len(peers) == 1 else [np.median(volumes, axis=1).max()] * len(instances)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--tables")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--algorithms", nargs="*", default=["auto"])
    options = parser.parse_args()
    seeds, fronts = range(options.first_seed, options.first_seed + options.seeds), {}
    print(
        "| Task | Peer's budget | Algorithm | Median evaluations | Ratio | Seeds behind the peer |"
    )
    for group, members in tasks(options.tables).items():
        for name, make in members.items():
            if options.names and not {group, name} & set(options.names):
                continue
            instances = {seed: make(seed) for seed in seeds}
            wanted, budget = goals(name, instances, fronts), instances[seeds[0]].budget
            for algorithm in options.algorithms:
                runs = zip(wanted, instances.items(), strict=True)
                counts = np.array([evaluations_to(g, t, seed, algorithm) for g, (seed, t) in runs])
                cells = f"{np.median(counts):,.0f} | {budget / np.median(counts):.1f}x"
                behind = f"{(counts > budget).sum()} of {len(counts)}"
                print(f"| {name} | {budget:,} | {algorithm} | {cells} | {behind} |", flush=True)


if __name__ == "__main__":
    main()
