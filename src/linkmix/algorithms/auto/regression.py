"""Regression: fit a sparse sum to random solutions, through any rising link and any noise."""

import numpy as np

from linkmix.algorithms.auto.features import Features
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.interactions import Fit
from linkmix.algorithms.auto.sparse_fit import SparseFit
from linkmix.algorithms.auto.surrogate import model_optimum
from linkmix.algorithms.auto.targets import Targets
from linkmix.engine import Search, evaluate
import os
P = lambda n, d: float(os.environ.get(n, d))

_MAX_COLUMNS = 1024
_MAX_SAMPLES = 20_000
_GROWTH = 1.12  # of the sample between two fits
_PERFECT = 1e-6  # of the variance; single precision resolves no more
_SEARCHES = 10  # of a perfect fit, each twice as long


class Regression:
    """Its weight is high while each fit finds more interactions than the last."""

    def __init__(self, incumbent: Incumbent, favoured: bool, share: float) -> None:
        self.incumbent, self.run = incumbent, incumbent.run
        self.open = Features.count(self.run.space).sum() <= _MAX_COLUMNS
        self.promise, self._favoured, self.share = P("RB", 1.2), favoured, share
        self.errors = [1.0] * 3
        self.scores = np.empty((0, 2))
        self.pending: list = []
        self.drawn = self.searches = 0
        self.found = [0] * 5  # interactions in each fit
        self.sums = Features(self.run.space) if self.open else None
        self.fit = SparseFit(self.sums) if self.open else None

    @property
    def weight(self) -> float:
        if not self.open:
            return 0.0
        if not self._favoured and self.run.evaluations < 6 * len(self.sums.variable):
            return 0.2
        return 20.0 if self._favoured else self.promise * self.share

    @property
    def favoured(self) -> bool:
        return self.open and self._favoured

    @property
    def _due(self) -> int:
        samples = len(self.scores)
        return samples + max(int((_GROWTH - 1) * samples), len(self.sums.variable) // 2, 16)

    def step(self) -> Search[bool]:
        incumbent, run = self.incumbent, self.run
        if self.fit.error > _PERFECT:
            count = max((self._due - len(self.scores)) // (4 * run.width), 1)
            batch = yield from evaluate(run.rng.integers(0, run.sizes, (count, run.length)))
            self.pending.append(batch)
            self.drawn += count
            incumbent.consider(*batch.best())
            if self.drawn < self._due or not self.open:
                return False
            self._refit()
        self.searches += self.fit.error <= _PERFECT
        self.open = self.searches < _SEARCHES and self.drawn < _MAX_SAMPLES
        terms = self.fit.terms()
        self._report(terms)
        if not terms:
            return False
        sweeps = min(int(20 / self.fit.error), 1000) << self.searches
        x = model_optimum(incumbent, self.sums.as_sum(terms), sweeps)
        return (yield from incumbent.attempt(x[None]))

    def _refit(self) -> None:
        self.sums.extend(np.vstack([batch.solutions for batch in self.pending]))
        self.scores = np.vstack([self.scores, *(batch.scores for batch in self.pending)])
        self.pending.clear()
        self.targets, fit = Targets(self.scores), self.fit
        for _ in range(20):
            before = fit.error
            for turn in range(4):
                predictions = fit.predict()
                fit.improve(self.targets.matching(predictions, fit.error) - predictions)
                if turn == 0:
                    fit.grow()
            if fit.error > 0.95 * before or fit.error <= _PERFECT:
                break
        if not fit.error < 1.6:  # message passing has diverged
            self.fit = SparseFit(self.sums)
        self.found.append(sum(len(layer.active) for layer in self.fit.layers[1:]))
        self.errors.append(fit.error)
        if 0.8 * self.errors[-4] < fit.error < 0.05 or self.drawn > 100 * len(self.sums.variable):
            self._favoured = False
        growing = self.found[-1] > 1.2 * self.found[-6] + 2
        closing = fit.error < 0.85 * self.errors[-2]
        depth = self.drawn / len(self.sums.variable)
        self.promise = 6 if closing and depth > 4 else P("RG", 2.5) if growing and depth < 80 else P("RB", 1.2) if depth < 14 else 0.3 if depth < 30 else 0.03
        if P("V", 0): print(self.run.evaluations, self.drawn, round(fit.error, 4), [len(l.active) for l in fit.layers], self.incumbent.score[1])

    def _report(self, terms: list[tuple[np.ndarray, np.ndarray]]) -> None:
        findings = self.incumbent.findings
        if self.fit.error < 0.3:
            scaled = {
                tuple(product): weight * self.targets.scale
                for products, weights in terms
                for product, weight in zip(products.tolist(), weights.tolist(), strict=True)
            }
            explained = 1 - self.fit.error
            findings.fit = Fit("regression", self.targets.link, self.sums.variable, scaled, explained=explained)
