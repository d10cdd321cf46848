"""The search for a subset of features: first a start from their rankings, then changes to it.

The best of hundreds of cross-validated scores is mostly luck. So the start is chosen among few
candidates, and a change must gain more than chance would give it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from linkmix.api import maximize
from linkmix.integrations.feature_rankings import Rankings
from linkmix.integrations.feature_scores import Scores, Subset

_FEW, _MANY = 56, 500  # without a budget, two subsets are tried for each feature, within these
_PATIENCE = 32  # subsets without a gain, after which a search without a budget ends
_SIZES = 10  # that are tried for each ranking, at most
_FREE = 24  # features that the search may change, at least
_MARGIN = 0.5  # standard errors that one change must gain; m changes need sqrt(m) times that

_REPEATS = 8  # of the optimizer's evaluations for each subset, since several can give the same one
_TIE = 1e-12  # relative; of two subsets that score alike, the search prefers the smaller

PerFold = tuple[Subset, ...]  # a subset for each fold


@dataclass
class SubsetSearch:
    """`score` cross-validates several candidates. `scores` keeps all that it has given."""

    score: Callable[[list[PerFold]], list[Scores]]
    training_rows: list[np.ndarray]  # of each fold
    features: int
    limit: int  # of the size of a subset
    budget: int | None
    scores: dict[PerFold, Scores] = field(default_factory=dict)

    @property
    def left(self) -> int:
        """How many more candidates may be cross-validated."""
        return (self.budget or min(max(2 * self.features, _FEW), _MANY)) - len(self.scores)

    def run(self, rankings: Rankings, rows: int, **options: Any) -> tuple[Subset, float] | None:
        """The chosen subset with its score, or None if none has one. `options` go to `maximize`."""
        by_size = (combinations(range(self.features), size + 1) for size in range(self.limit))
        subsets = [*islice(chain.from_iterable(by_size), self.left + 1)]
        if len(subsets) <= self.left:  # the budget covers them all
            scores = self._cross_validate([*map(self._in_each_fold, subsets)])
            return self._best({s: each.mean for s, each in zip(subsets, scores, strict=True)})
        count = min(self.left // 6, _SIZES)  # so the start takes at most half of the budget
        sizes = np.unique(np.geomspace(1, self.limit, max(count, 2)).round().astype(int))
        orders = rankings.on(np.arange(rows), thorough=count > 1)
        best, size = self._best_cut(rankings, sizes) if count > 1 else (0, self.limit)
        order = np.array([orders.pop(best), *orders])
        return self._improve(order, size, options)

    def _cross_validate(self, candidates: Sequence[PerFold]) -> list[Scores]:
        new = [each for each in dict.fromkeys(candidates) if each not in self.scores]
        self.scores.update(zip(new, self.score(new), strict=True))
        return [self.scores[each] for each in candidates]

    def _best_cut(self, rankings: Rankings, sizes: np.ndarray) -> tuple[int, int]:
        """Which ranking to follow, and how far. Each fold ranks on its own training rows."""
        by_fold = np.array([rankings.on(rows) for rows in self.training_rows])
        cuts = [
            tuple(_subset(order[:size]) for order in orders)
            for orders in by_fold.swapaxes(0, 1)
            for size in sizes
        ]
        means = np.reshape([each.mean for each in self._cross_validate(cuts)], (-1, len(sizes)))
        # Neighbouring sizes score alike but for noise, so each borrows from the two beside it.
        padded = np.pad(means, ((0, 0), (1, 1)), "edge")
        beside = np.fmax(padded[:, :-2], padded[:, 2:])
        smoothed = np.where(np.isnan(beside), means, (2 * means + beside) / 3)
        size, ranking = np.unravel_index(
            np.nan_to_num(smoothed.T, nan=-np.inf).argmax(), smoothed.T.shape
        )
        return int(ranking), int(sizes[size])

    def _improve(self, orders: np.ndarray, size: int, options: dict) -> tuple[Subset, float] | None:
        """Search around the first features of the first order."""
        around = _Neighbourhood(orders, size, max(_FREE, (self.budget or 0) // 4), self.limit)
        start, merits = _subset(orders[0, :size]), dict[Subset, float]()

        def merit(solutions: np.ndarray) -> np.ndarray:
            subsets = [*map(around.subset, solutions)]
            new = [each for each in dict.fromkeys(subsets) if each and each not in merits]
            self._cross_validate([*map(self._in_each_fold, new := new[: self.left])])
            merits.update((each, self._merit(each, start)) for each in new)
            values = np.fmax([merits.get(each, np.nan) for each in subsets], -np.inf)  # for NaN
            return values * (1 - _TIE * np.sign(values) * [*map(len, subsets)])

        def finished(_: Any) -> bool:
            best = self._best(merits)
            since = len(merits) - [*merits].index(best[0]) if best else 0
            return self.left <= 0 or (self.budget is None and since > _PATIENCE)

        self._cross_validate([self._in_each_fold(start)])
        merits[start] = self._merit(start, start)
        maximize(
            merit,
            len(around.start),
            x0=around.start,
            max_evaluations=_REPEATS * self.left + 1,
            callback=finished,
            vectorized=True,
            progress=False,
            **options,
        )
        return self._best(merits)

    def _best(self, merits: dict[Subset, float]) -> tuple[Subset, float] | None:
        """The smallest of the subsets with the greatest merit, and its mean score."""
        scored = (subset for subset, merit in merits.items() if not math.isnan(merit))
        best = max(scored, key=lambda subset: (merits[subset], -len(subset)), default=None)
        return None if best is None else (best, self.scores[self._in_each_fold(best)].mean)

    def _merit(self, subset: Subset, start: Subset) -> float:
        """The mean score, less what chance could gain with so many changes to the start."""
        folds = self.scores[self._in_each_fold(start)].folds
        usable = len(folds) > 1 and np.isfinite(folds).all()
        error = folds.std(ddof=1) / math.sqrt(len(folds)) if usable else 0
        changes = len(set(subset) ^ set(start))
        return self.scores[self._in_each_fold(subset)].mean - _MARGIN * error * math.sqrt(changes)

    def _in_each_fold(self, subset: Subset) -> PerFold:
        return (subset,) * len(self.training_rows)


class _Neighbourhood:
    """A bit for each of the start's last features, and for the best that the rankings would add."""

    def __init__(self, orders: np.ndarray, size: int, bits: int, limit: int) -> None:
        start, others, self._limit = orders[0, :size], pd.unique(orders.T.ravel()), limit
        self._others = others[~np.isin(others, start)][: max(bits - size, bits // 2)]
        self._fixed, self._last = np.split(start, [max(size + len(self._others) - bits, 0)])
        self.start = np.repeat([1, 0], [len(self._last), len(self._others)])

    def subset(self, x: np.ndarray) -> Subset:
        """Beyond the limit, the start's weakest features give way to those that come in."""
        kept, added = np.split(x == 1, [len(self._last)])
        return _subset([*self._others[added], *self._fixed, *self._last[kept]][: self._limit])


def _subset(features: Any) -> Subset:
    return tuple(np.sort(features).tolist())
