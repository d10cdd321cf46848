"""Ordinary runs: to choose targets, to learn what online LTGA costs, and to measure a gain."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count, product
from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.offline.experiments import Experiment, Experimenter
from linkmix.offline.runs import (
    BEST,
    SOLVED,
    SPENT,
    Instance,
    Measured,
    Sets,
    seed_of,
    single_runs,
)
from linkmix.problems import Problem

_AT_ONCE = 4  # runs in an experiment
_BASELINE_RUNS = 100
_SCOUTS = 5
GIVE_UP = 100  # times the online mean; it keeps a useless model from running for ever
_SCOUTING, _BASELINE, _FRESH = 1, 2, 3  # streams of seeds; scoring has stream 0


@dataclass(frozen=True)
class Cost:
    """Evaluations to the target. With `unsolved` runs, which gave up, the mean is too low."""

    mean: float
    error: float  # the standard error of the mean
    runs: int
    unsolved: int

    @classmethod
    def of(cls, table: np.ndarray) -> "Cost":
        spent, runs = table[SPENT], table.shape[1]
        error = float(spent.std(ddof=1)) / math.sqrt(runs)
        return cls(float(spent.mean()), error, runs, runs - int(table[SOLVED].sum()))

    def __str__(self) -> str:
        return f"{'>' * bool(self.unsolved)}{self.mean:,.0f} ± {self.error:,.0f}"


def ratio(cost: Cost, other: Cost) -> tuple[float, float]:
    """The first mean over the second, and the standard error of that."""
    factor = cost.mean / other.mean
    return factor, factor * math.hypot(cost.error / cost.mean, other.error / other.mean)


@dataclass(frozen=True)
class Gain:
    """What LTGA needs on one instance, on seeds that the search never saw."""

    name: str
    target: float
    online: Cost
    tree: Cost
    pruned: Cost

    @property
    def factor(self) -> float:
        return self.online.mean / self.pruned.mean


def _limits(experimenter: Experimenter, share: float, most: float = math.inf) -> dict[str, Any]:
    evaluations = min(share * experimenter.max_evaluations, most)
    limits = {"max_evaluations": evaluations, "max_seconds": share * experimenter.max_seconds}
    if evaluations < math.inf:
        limits["max_evaluations"] = math.ceil(evaluations)
    return {name: limit for name, limit in limits.items() if limit < math.inf}


def reachable_target(experimenter: Experimenter, problem: Problem, seed: int) -> float:
    """A target for a problem without a known optimum: the median result of a few short runs."""
    experimenter.activity = f"choosing a target for {problem.name}"
    beyond = problem.sign * math.inf
    instance = Instance.of(problem, beyond if problem.optimum is None else problem.optimum)
    limits = _limits(experimenter, 1 / 2000, 100 * problem.length**2)
    arguments = None, seed_of(seed, _SCOUTING), _SCOUTS, limits
    experiment = Experiment((instance.identity, arguments), single_runs, instance, arguments)
    [table] = experimenter.results([experiment])
    target = instance.sign * float(np.median(table[BEST]))
    if not math.isfinite(target):
        raise InputError(f"{problem.name}: short runs found no feasible, finite value to aim for")
    return target


def online_means(
    experimenter: Experimenter, instances: Sequence[Instance], seed: int, until: float
) -> list[float]:
    """Roughly what online LTGA spends on each instance, which scales the scores and caps."""
    limits = _limits(experimenter, 0.1)
    rounds = math.ceil(_BASELINE_RUNS / _AT_ONCE / len(instances))
    experiments = (
        Experiment(
            ("online", instance.identity, seed, turn, i),
            _solved_runs,
            instance,
            (seed_of(seed, _BASELINE, turn, i), limits),
        )
        for turn in range(rounds)
        for i, instance in enumerate(instances)
    )
    tables = _in_rounds(experimenter, "running LTGA online", until, experiments, len(instances), 1)
    return [float(table[SPENT].mean()) for table in tables]


def _solved_runs(instance: Instance, seed: int, limits: dict[str, Any]) -> Measured:
    tables = []
    for run in range(_AT_ONCE):
        table, spent = single_runs(instance, None, seed + run, 1, limits)
        if not table[SOLVED, 0]:
            raise InputError(
                f"{instance.problem.name}: LTGA got to {instance.sign * table[BEST, 0]:.10g} in "
                f"{spent:,} evaluations, not to {instance.target:.10g}; learning takes hundreds "
                "of runs, so give an easier target or a larger budget"
            )
        tables.append(table)
    return np.hstack(tables), sum(int(table[SPENT, 0]) for table in tables)


def fresh_costs(
    experimenter: Experimenter,
    instances: Sequence[Instance],
    online: Sequence[float],
    models: Sequence[Sets | None],
    seed: int,
    runs: int,
) -> list[list[Cost]]:
    """For each instance and model, `runs` runs, or as many as the rest of the budget allows."""

    def experiment(turn: int, i: int, model: Sets | None) -> Experiment:
        limits = {"max_evaluations": math.ceil(GIVE_UP * online[i])}
        arguments = model, seed_of(seed, _FRESH, turn, i), _AT_ONCE, limits
        return Experiment((instances[i].identity, arguments), single_runs, instances[i], arguments)

    cases = product(range(math.ceil(runs / _AT_ONCE)), range(len(instances)), models)
    experiments, width = (experiment(*case) for case in cases), len(instances) * len(models)
    tables = _in_rounds(experimenter, "measuring on fresh seeds", 1.0, experiments, width, 2)
    costs = [Cost.of(table) for table in tables]
    return [costs[start : start + len(models)] for start in range(0, width, len(models))]


def _in_rounds(
    experimenter: Experimenter,
    activity: str,
    until: float,
    experiments: Iterable[Experiment],
    width: int,
    least: int,
) -> list[np.ndarray]:
    """Run rounds of `width` experiments while the budget lasts, and join tables by position."""
    tables: list[np.ndarray] = []
    with experimenter.stage(activity, until):
        for done, table in zip(count(1), experimenter.results(experiments)):
            tables.append(table)
            if done % width == 0 and done >= least * width:
                experimenter.check()
    return [np.hstack(tables[position::width]) for position in range(width)]
