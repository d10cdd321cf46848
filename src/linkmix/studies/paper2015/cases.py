"""All that is measured on one problem at one size."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from linkmix.offline import analyses
from linkmix.offline.experiments import Experimenter
from linkmix.offline.measuring import Cost
from linkmix.offline.runs import Instance, Sets
from linkmix.offline.search import Learned, learn
from linkmix.problems import MaxCut, generate

NAMES = {"nk": "NK-S1", "maxcut": "MAXCUT", "trap": "trap5", "onemax": "OneMax"}
RANDOM = ("nk", "maxcut")  # the kinds that have a hardest instance
LARGE = 256
_SEED = 2015
_OVERLAP_RUNS = 100


class Case(NamedTuple):
    """A problem at one size, with the budgets for learning its linkage."""

    kind: str
    length: int
    staged: float  # evaluations for a tree and its pruning, one after the other as in the paper
    joint: float = 0  # evaluations for both at once


@dataclass(frozen=True)
class CaseResult:
    """What learning and the analyses found for a case."""

    kind: str
    length: int
    instance: int  # its seed
    staged: Learned
    joint: Learned | None
    half: Cost
    overlap: list[float]  # by generation, the share of the compared sets in the online tree
    overlap_large: list[float]  # the same with a population of LARGE

    @property
    def online(self) -> Cost:
        return self.staged.gains[0].online

    @property
    def costs(self) -> dict[str, Cost]:
        gain = self.staged.gains[0]
        costs = {"online": gain.online, "offline": gain.tree, "pruned": gain.pruned}
        return costs | ({"joint": self.joint.gains[0].pruned} if self.joint else {})


def important_sets(kind: str, length: int) -> Sets:
    """The terms of OneMax and of the trap."""
    size = 5 if kind == "trap" else 1
    return tuple(tuple(range(start, start + size)) for start in range(0, length, size))


def measure(experimenter: Experimenter, case: Case, instances: int, runs: int) -> CaseResult:
    kind, length = case.kind, case.length
    suite = [instance_of(kind, length, seed) for seed in range(instances if kind in RANDOM else 1)]
    hardest = analyses.hardest(experimenter, suite, _SEED)
    instance = suite[hardest]

    def learned(method: str, budget: float) -> Learned:
        own = replace(experimenter, max_evaluations=budget, evaluations=0, seconds=0.0)
        return learn(own, [instance], [], method, cover=False, seed=_SEED, runs=runs)

    joint = learned("joint", case.joint) if case.joint else None
    staged = learned("staged", case.staged)
    merges = tuple(each for each in staged.tree if len(each) > 1)  # every tree has the leaves
    compared = important_sets(kind, length) if kind == "trap" else merges
    overlaps = [_overlap(experimenter, instance, compared, size) for size in (None, LARGE)]
    half = analyses.random_half(experimenter, instance, _SEED, runs // 2)
    return CaseResult(kind, length, hardest, staged, joint, half, *overlaps)


def _overlap(
    experimenter: Experimenter, instance: Instance, sets: Sets, size: int | None
) -> list[float]:
    present = analyses.overlap(experimenter, instance, sets, _SEED, _OVERLAP_RUNS, size).mean(2)
    lasting = np.isfinite(present).sum(0) >= _OVERLAP_RUNS / 10
    return np.nanmean(present[:, lasting], axis=0).tolist()


def instance_of(kind: str, length: int, seed: int) -> Instance:
    problem = generate(kind, length, seed)
    optimum = analyses.maximum_cut(problem) if isinstance(problem, MaxCut) else problem.optimum
    assert optimum is not None
    return Instance.of(problem, optimum)
