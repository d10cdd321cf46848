"""The analyses of the 2015 paper: hardest instances, overlap with online trees, random halves."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from linkmix.algorithms import LTGA, Deme
from linkmix.engine import Mixing, Population, Run, Search
from linkmix.linkage import Family
from linkmix.offline.experiments import Experiment, Experimenter
from linkmix.offline.measuring import Cost
from linkmix.offline.runs import SPENT, Instance, Measured, Sets, seed_of, single_runs
from linkmix.problems import MaxCut

GENERATIONS = 8  # of which the overlap is measured
_AT_ONCE = 16  # runs in an experiment
_HARDEST, _HALF, _OVERLAP = 5, 6, 7  # streams of seeds, after those of learning


def maximum_cut(problem: MaxCut) -> float:
    """The greatest cut, by enumeration, which is quick for up to about 28 vertices."""
    length, half = problem.length, problem.length // 2
    weights = np.zeros((length, length), np.float32)
    np.add.at(weights, tuple(np.sort(problem.edges).T), problem.weights)

    def spins(bits: int, count: int) -> np.ndarray:
        return (1 - 2 * (np.arange(count)[:, None] >> np.arange(bits) & 1)).astype(np.float32)

    # A cut equals its mirror image, so one vertex stays on its side.
    left, right = spins(half, 2 ** (half - 1)), spins(length - half, 2 ** (length - half))
    energies = left @ weights[:half, half:] @ right.T
    energies += (left @ weights[:half, :half] * left).sum(1)[:, None]
    energies += (right @ weights[half:, half:] * right).sum(1)
    return float(weights.sum() - energies.min()) / 2


def _online_runs(instance: Instance, seed: int, turns: range, algorithm: LTGA) -> list[Experiment]:
    identity, keywords = instance.identity, {"algorithm": algorithm}
    arguments = [(None, seed_of(seed, turn), _AT_ONCE, keywords) for turn in turns]
    return [Experiment((identity, each), single_runs, instance, each) for each in arguments]


def hardest(experimenter: Experimenter, instances: Sequence[Instance], seed: int) -> int:
    """The position of the instance on which online LTGA spends most.

    Each round keeps the hardest third, and makes three times as many runs on each.
    """
    experimenter.activity = "looking for the hardest instance"
    spent, left, turns = np.zeros(len(instances)), list(range(len(instances))), range(1)
    while len(left) > 1:
        owners = [i for i in left for _ in turns]
        experiments = (
            experiment
            for i in left
            for experiment in _online_runs(instances[i], seed_of(seed, _HARDEST, i), turns, LTGA())
        )
        for i, table in zip(owners, experimenter.results(experiments), strict=True):
            spent[i] += table[SPENT].sum()
        left = sorted(left, key=lambda i: -spent[i])[: max(len(left) // 3, 1)]
        turns = range(turns.stop, 3 * turns.stop)
    return left[0]


def random_half(experimenter: Experimenter, instance: Instance, seed: int, runs: int) -> Cost:
    """The cost of online LTGA if each solution mixes along a random half of the tree."""
    experimenter.activity = "mixing with random halves"
    algorithm = LTGA(mixing=Mixing(forced_improvement=True, fraction=0.5))
    experiments = _online_runs(
        instance, seed_of(seed, _HALF), range(-(-runs // _AT_ONCE)), algorithm
    )
    return Cost.of(np.hstack(list(experimenter.results(experiments))))


def overlap(
    experimenter: Experimenter,
    instance: Instance,
    sets: Sets,
    seed: int,
    runs: int,
    size: int | None = None,
) -> np.ndarray:
    """By run, generation and set: 1 if the online tree has the set, 0 if not, NaN if it has ended.

    Without a population size, the trees are those of the population that reaches the target.
    """
    experimenter.activity, identity = "comparing with online trees", instance.identity
    arguments = [(sets, seed_of(seed, _OVERLAP, run), size) for run in range(runs)]
    experiments = (
        Experiment(("overlap", identity, each), _presence, instance, each) for each in arguments
    )
    return np.array(list(experimenter.results(experiments)))


@dataclass(frozen=True, kw_only=True)
class _Recording(LTGA):
    trees: list[Family] = field(default_factory=list)

    def generation(self, run: Run, deme: Deme, family: Family) -> Search[Population]:
        self.trees[deme.generations :] = [family]
        return super().generation(run, deme, family)


def _presence(instance: Instance, sets: Sets, seed: int, size: int | None) -> Measured:
    algorithm, present = _Recording(population_size=size), np.full((GENERATIONS, len(sets)), np.nan)
    _, evaluations = single_runs(instance, None, seed, 1, {"algorithm": algorithm})
    for row, tree in zip(present, algorithm.trees, strict=False):
        online = set(map(tuple, tree))
        row[:] = [each in online for each in sets]
    return present, evaluations
