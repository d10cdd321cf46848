"""Pruning: LTGA chooses a subset of a tree's sets, one bit a set."""

import numpy as np

from linkmix.api import minimize
from linkmix.engine.ledger import NO_LIMIT
from linkmix.offline.scoring import PAPER_LEVEL, Scorer
from linkmix.offline.trees import Pruned, by_size

_FINALISTS = 12
_FLIPS = 6  # bits in which the first solutions differ from the start, on average
_MODELS_A_LEVEL = 30  # for each bit


class Pruning:
    """Searches the subsets of a tree's sets until the stage's budget is spent."""

    def __init__(self, scorer: Scorer, start: Pruned) -> None:
        self._scorer, self._start = scorer, start
        self._tried = {start.sets: start}
        self._first_level = scorer.level

    def run(self, seed: int, batch_size: int) -> None:
        kept = np.array(self._start.kept)
        flips = np.random.default_rng(seed).random((batch_size, len(kept))) < _FLIPS / len(kept)
        flips[0] = False
        minimize(
            self._score,
            len(kept),
            algorithm="ltga-2015",
            x0=None if self._scorer.exact else np.vstack([kept ^ flips, by_size(self._start.tree)]),
            vectorized=True,
            batch_size=batch_size,
            max_evaluations=NO_LIMIT,
            seed=seed,
            progress=False,
        )

    def _score(self, masks: np.ndarray) -> np.ndarray:
        subsets = [self._start._replace(kept=tuple(mask)) for mask in (masks == 1).tolist()]
        models = [each.sets for each in subsets]
        self._tried.update(zip(models, subsets, strict=True))
        rise = len(self._tried) // (_MODELS_A_LEVEL * masks.shape[1])
        self._scorer.level = min(self._first_level + rise, PAPER_LEVEL)
        return self._scorer.scores(models)

    @property
    def finalists(self) -> list[Pruned]:
        best = self._scorer.ranked(self._tried)[:_FINALISTS]
        return [self._start, *(self._tried[model] for model in best)]
