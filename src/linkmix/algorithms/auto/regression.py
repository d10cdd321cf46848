"""Regression: fit a sparse sum to random solutions, through any rising link and any noise."""

import numpy as np

from linkmix.algorithms.auto.diagnosis import Diagnosis
from linkmix.algorithms.auto.features import Features
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.interactions import Fit
from linkmix.algorithms.auto.sparse_fit import SparseFit
from linkmix.algorithms.auto.surrogate import Surrogate
from linkmix.algorithms.auto.targets import Targets
from linkmix.engine import Population, Search, evaluate

MAX_COLUMNS = 1024
_MAX_SAMPLES = 20_000
_PERFECT = 1e-6  # of the variance; single precision resolves no more
_DIVERGED = 1.6
_SLOW = 2e9  # multiplications in a round of fitting, which nothing can interrupt


class Regression:
    """Its weight is high while each fit finds more interactions than the last."""

    def __init__(self, incumbent: Incumbent, diagnosis: Diagnosis | None) -> None:
        self.incumbent, self.run, self.diagnosis = incumbent, incumbent.run, diagnosis
        self.features, self.surrogate = Features(self.run.space), Surrogate(incumbent)
        self.columns = len(self.features.variable)
        self.fit: SparseFit | None = None
        self.favoured = bool(diagnosis and diagnosis.compressible)
        self.promise = 1.2
        self.scores = np.empty((0, 2))
        self.pending: list[Population] = []
        self.drawn = self.fitted = 0  # samples
        self.busy = False
        self.found, self.errors = [0] * 6, [1.0] * 6  # of each fit

    @property
    def weight(self) -> float:
        if self.surrogate.exhausted or self.fitted >= _MAX_SAMPLES:
            self.favoured = False
            return 0.0
        if self.favoured:
            return 40.0
        if self.run.noisy:
            return 8.0
        if self.diagnosis:  # probing does better
            return 0.05 * self.promise
        return self.promise if self.run.evaluations > 6 * self.columns else 0.2

    def step(self) -> Search[bool]:
        close = self.promise > 2 and self.favoured
        due = max(int(self.fitted * (0.06 if close else 0.12)), self.columns // 3, 16)
        if self.errors[-1] > _PERFECT:
            yield from self._sample(max(due // (4 * self.run.width), 1))
            if self.busy or self.drawn < self.fitted + due:
                return False
            self.busy = True
            yield from self._refit()
            self.busy = False
        if self.fit is None or not (terms := self.fit.terms()):
            return False
        error = self.errors[-1]
        effort = min(0.5 / error, 16)
        x = self.surrogate.optimum(self.features.as_sum(terms), error <= _PERFECT, effort)
        # A noisy run ends by racing the best values seen, so luck must favour this solution.
        return (yield from self.incumbent.attempt(np.tile(x, (1 + self.run.noisy * due // 8, 1))))

    def _sample(self, count: int) -> Search[None]:
        run = self.run
        batch = yield from evaluate(run.rng.integers(0, run.sizes, (count, run.length)))
        self.pending.append(batch)
        self.drawn += count
        self.incumbent.consider(*batch.best())

    def _refit(self) -> Search[None]:
        self.features.extend(np.vstack([batch.solutions for batch in self.pending]))
        self.scores = np.vstack([self.scores, *(batch.scores for batch in self.pending)])
        self.pending, self.fitted = [], self.drawn
        targets = Targets(self.scores)
        fit = self.fit = self.fit or SparseFit(self.features)
        for _ in range(20):
            before = fit.error
            fit.iterate(targets.matching)
            if fit.error > 0.95 * before or fit.error <= _PERFECT:
                break
            if self.fitted * self.columns**2 > _SLOW:
                yield from self._sample(1)  # lets the engine look at the clock
        if not fit.error < _DIVERGED:
            self.fit = None
        self._review(fit)
        self._report(fit, targets)

    def _review(self, fit: SparseFit) -> None:
        """Judge by the last few fits whether more samples will pay."""
        # Fewer samples than columns can be fitted perfectly by chance.
        error = fit.error if self.fitted > 2 * self.columns else max(fit.error, 2 * _PERFECT)
        self.errors.append(error)
        self.found.append(sum(len(layer.active) for layer in fit.layers[1:]))
        depth = self.fitted / self.columns
        if 0.8 * self.errors[-5] < error < 0.05 or depth > 100:
            self.favoured = False
        if depth > 4 and error < 0.85 * self.errors[-2]:
            self.promise = 6.0
        elif depth < 80 and self.found[-1] > 1.2 * self.found[-6] + 2:
            self.promise = 2.5
        else:
            self.promise = 1.2 if depth < 14 else 0.3 if depth < 30 else 0.03

    def _report(self, fit: SparseFit, targets: Targets) -> None:
        findings = self.incumbent.findings
        if findings.fit and findings.fit.source != "regression":
            return
        findings.fit = None
        if fit.error < 0.3 or (self.run.noisy and fit.error < 0.9):
            terms = {
                tuple(product): weight
                for products, weights in fit.terms(least=0.9)
                for product, weight in zip(
                    products.tolist(), (weights * targets.scale).tolist(), strict=True
                )
            }
            variable = self.features.variable
            findings.fit = Fit("regression", targets.link, variable, terms, 1 - fit.error)
