"""The score of a fixed model: what LTGA spends with it, as a share of what it spends online."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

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
    stacked_runs,
)

# A score at level k rests on RUNS[k] runs. Block k, the runs that it adds to level k - 1, has the
# same seeds for every model.
RUNS = (16, 32, 64, 128, 256, 512, 1000, 2000, 4000)
PAPER_LEVEL = RUNS.index(1000)
_SPREAD = 0.8  # about the standard deviation of a run's cost, over its mean
_CONTENDERS = 0.35  # the share of recent models that sets the bar


@dataclass(slots=True)
class Tally:
    """The cost and the successes of a model's runs so far."""

    blocks: int = 0
    cost: float = 0.0
    solved: float = 0.0

    @property
    def score(self) -> float:
        """The cost of all runs over the number solved, so giving up at the cap gains nothing."""
        return self.cost / max(self.solved, 0.5) if self.blocks else math.inf

    def bound(self, errors: float) -> float:
        """The score, moved by this many standard errors."""
        return self.score * math.exp(errors * _SPREAD / math.sqrt(max(self.solved, 1)))


class Scorer:
    """Runs each block of each distinct model at most once.

    `exact` scores as the paper does: no early rejection, a cap at the online mean, a penalty on
    the distance to the target, and whole generations.
    """

    def __init__(
        self,
        experimenter: Experimenter,
        instances: Sequence[Instance],
        online: Sequence[float],
        seed: int,
        exact: bool = False,
    ) -> None:
        self.experimenter, self.exact = experimenter, exact
        self.level = PAPER_LEVEL if exact else 0
        self.tallies: dict[Sets, Tally] = {}
        self._instances, self._online = instances, np.array(online)
        self._seed, self._identity = seed, [instance.identity for instance in instances]
        self._recent = deque([1.0], maxlen=64)

    def scores(self, models: Sequence[Sets]) -> np.ndarray:
        """Each model's score at the present level; that of a clear loser rests on fewer runs."""
        tallies = {model: self.tallies.setdefault(model, Tally()) for model in models}
        racing = tallies
        for block in range(self.level + 1):
            self._extend(racing, block, self._bar(racing.values() if block else ()))
            if not self.exact:
                bar = self._bar(tallies.values())
                racing = {model: each for model, each in racing.items() if each.bound(-1) <= bar}
        self._recent.extend(each.score for each in tallies.values())
        return np.array([tallies[model].score for model in models])

    def race(self, models: Iterable[Sets], last_level: int = len(RUNS) - 1) -> None:
        """Double the runs of the models that may still be the best, until one is left."""
        racing = {model: self.tallies.setdefault(model, Tally()) for model in models}
        for block in range(last_level + 1):
            self._extend(racing, block, min(1, *(each.score for each in racing.values())))
            bar = min(each.bound(1) for each in racing.values())
            racing = {model: each for model, each in racing.items() if each.bound(-1) <= bar}
            if len(racing) == 1:
                return

    def ranked(self, models: Iterable[Sets]) -> list[Sets]:
        """The models, best first. A score from few runs counts as worse, since it may be luck."""
        errors = 0 if self.exact else 3
        distinct = dict.fromkeys(models)
        return sorted(distinct, key=lambda model: self.tallies.get(model, Tally()).bound(errors))

    def _bar(self, tallies: Iterable[Tally]) -> float:
        return float(np.quantile([*self._recent, *(each.score for each in tallies)], _CONTENDERS))

    def _extend(self, racing: dict[Sets, Tally], block: int, bar: float) -> None:
        due = {model: each for model, each in racing.items() if each.blocks == block}
        # Later blocks, which only good models reach, look further into the tail.
        cap = 1.0 if self.exact else min(bar, 1.5) * (2 + block)
        caps = tuple(np.ceil(cap * self._online).astype(int).tolist())
        experiments = (self._experiment(model, block, caps) for model in due)
        self.experimenter.check()
        for tally, sums in zip(due.values(), self.experimenter.results(experiments), strict=True):
            tally.blocks += 1
            tally.cost += float(sums[0] @ (1 / self._online))
            tally.solved += float(sums[1].sum())
            self.experimenter.check()

    def _experiment(self, model: Sets, block: int, caps: tuple[int, ...]) -> Experiment:
        runs = RUNS[block] - (RUNS[block - 1] if block else 0)
        each = runs if self.exact else math.ceil(runs / len(self._instances))
        arguments = model, seed_of(self._seed, 0, block), each, caps, self.exact
        return Experiment(
            ("score", self._identity, arguments), score_block, self._instances, arguments
        )


def score_block(
    instances: Sequence[Instance], sets: Sets, seed: int, runs: int, caps: tuple, exact: bool
) -> Measured:
    """For each instance, the summed cost of the runs, and how many of them it is spread over."""
    sums, evaluations = np.empty((2, len(instances))), 0
    for i, (instance, cap) in enumerate(zip(instances, caps, strict=True)):
        if exact or instance.stackable:
            table, spent = stacked_runs(instance, sets, seed_of(seed, i), runs, cap, exact)
        else:
            limits = {"max_evaluations": cap}
            table, spent = single_runs(instance, sets, seed_of(seed, i), runs, limits)
        evaluations += spent
        if exact:
            distance = np.where(table[SOLVED], 0, instance.goal - table[BEST])
            sums[:, i] = (table[SPENT] * (1 + distance**2)).sum(), runs
        else:
            sums[:, i] = table[SPENT].sum(), table[SOLVED].sum()
    return sums, evaluations
