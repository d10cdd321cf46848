"""The stages of learning, and the share of the budget at which each ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from linkmix.offline.experiments import Experiment, Experimenter
from linkmix.offline.measuring import Gain, fresh_costs, online_means
from linkmix.offline.pruning import Pruning
from linkmix.offline.runs import Instance, Sets, online_information, seed_of
from linkmix.offline.scoring import Scorer
from linkmix.offline.trees import Encoding, Pruned, TreeSearch, best_start

# The most variables for each method; the paper's has a covariance for each pair of pairs.
METHODS = {"joint": 1000, "staged": 1000, "paper": 100}
MAX_SEARCHED = 200  # variables; beyond, one generation of matrices would take gigabytes
_FINAL_SHARE = 0.05  # for the race among a stage's finalists
_BASELINE_ENDS, _PRUNING_ENDS = 0.05, 0.9
_TREES_END = {"joint": 0.72, "staged": 0.45, "paper": 0.45}


@dataclass(frozen=True)
class Learned:
    """A tree, the sets that pruning kept of it, and what they gain on each instance."""

    tree: Sets
    sets: Sets
    gains: list[Gain]
    models: int  # how many distinct ones were scored


def learn(
    experimenter: Experimenter,
    instances: Sequence[Instance],
    held_out: Sequence[Instance],
    method: str,
    cover: bool,
    seed: int,
    runs: int,
) -> Learned:
    everyone = [*instances, *held_out]
    online = online_means(experimenter, everyone, seed, _BASELINE_ENDS)
    scorer = Scorer(experimenter, instances, online[: len(instances)], seed, method == "paper")

    length = instances[0].problem.length
    encoding, start = Encoding(length, method == "joint", cover), None
    if not scorer.exact:
        start = best_start(scorer, encoding, _information(experimenter, instances, online, seed))
    trees = TreeSearch(scorer, encoding, start)
    if length <= MAX_SEARCHED:
        with experimenter.stage("searching trees", _TREES_END[method] - _FINAL_SHARE):
            trees.run(seed)
    best = _winner(scorer, trees.finalists, _TREES_END[method])

    if method == "staged":  # subsets differ far more than the last trees did
        scorer.level = 1
    pruning = Pruning(scorer, best)
    with experimenter.stage("pruning", _PRUNING_ENDS - _FINAL_SHARE):
        pruning.run(
            seed, experimenter.remembered("batch_size", max(8, experimenter.pool.workers.count))
        )
    best = _winner(scorer, pruning.finalists, _PRUNING_ENDS)

    tree = tuple(sorted(best.tree))
    costs = fresh_costs(experimenter, everyone, online, [None, tree, best.sets], seed, runs)
    gains = [Gain(i.problem.name, i.target, *c) for i, c in zip(everyone, costs, strict=True)]
    return Learned(tree, best.sets, gains, sum(t.blocks > 0 for t in scorer.tallies.values()))


def _information(
    experimenter: Experimenter, instances: Sequence[Instance], online: Sequence[float], seed: int
) -> np.ndarray:
    """Mutual information as online LTGA sees it, averaged over the instances."""
    experimenter.activity, experiments = "watching a population", []
    for i, instance in enumerate(instances):
        size = max(int(online[i] / instance.problem.length / len(instances)), 16)
        arguments = size, seed_of(seed, 4, i)
        key = "information", instance.identity, arguments
        experiments.append(Experiment(key, online_information, instance, arguments))
    return reduce(np.add, experimenter.results(experiments)) / len(instances)


def _winner(scorer: Scorer, finalists: list[Pruned], until: float) -> Pruned:
    """The best of the finalists, which race on further seeds because their scores are lucky."""
    by_model = {each.sets: each for each in finalists}
    if not scorer.exact:
        with scorer.experimenter.stage("racing the finalists", until):
            scorer.race(by_model)
    return by_model[scorer.ranked(by_model)[0]]
