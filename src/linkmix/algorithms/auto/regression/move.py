"""Regression: fit a sparse sum to random solutions, through any rising link and any noise."""

import numpy as np

from linkmix.algorithms.auto.diagnosis.cubes import HIGH, Diagnosis
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.interactions import Fit
from linkmix.algorithms.auto.model_search import ModelSearch
from linkmix.algorithms.auto.policy import LEAD
from linkmix.algorithms.auto.regression.features import Features
from linkmix.algorithms.auto.regression.prospects import Prospects, Record
from linkmix.algorithms.auto.regression.sparse_fit import SparseFit
from linkmix.algorithms.auto.regression.targets import Targets
from linkmix.engine import Population, Run, Search, evaluate

_MAX_COLUMNS = 1024  # all their pairs are candidates
_WITH_NOISE = 8.0  # its weight, since no other model averages over thousands of samples
_LEAST_DEPTH, _EARLY = 6, 0.2  # evaluations for each column, and its weight until then
_MAX_SAMPLES = 20_000
_LEAST_ROWS = 200  # of a history; a Gaussian process models fewer just as well
_CLOSE = 0.3  # the share of the variance that a fit worth reporting leaves unexplained, at most
_USUAL_ERROR, _MAX_EFFORT = 0.2, 8  # a closer fit is searched for longer, up to so many times
_PROGRESS, _DEEPER = 0.75, 1.6  # of the error, or of the samples, before a fit is searched again
_ROUNDS, _CONVERGED = 20, 0.95  # of one fit at most, and the ratio of errors that ends them
_LIKELY = 0.9  # the probability of a term that is reported
_LUCK = 8  # samples for each repeat of a noisy fit's optimum
_PERFECT = 1e-6  # of the variance; single precision resolves no more
_NEARLY_EXACT = 0.05  # such a fit that misleads is wrong only where random solutions never are
_LETDOWN = 0.4  # the share of its weight that is left each time
_DIVERGED = 1.6  # an error at which the fit starts again
_SLOW = 2e9  # multiplications in a round of fitting; no first trial should wait for more
_BLIND_DEPTH, _USELESS = 10, 0.9  # by this depth, a fit with this error has found nothing
_LEAST_GROWTH, _STEPS = 16, 4  # samples between two fits at least, and the steps that draw them
_SETTLED = 1e-4  # the error that an earlier fit of ranks must have had, for a perfect one to count


class Regression:
    """Samples, fits, and evaluates the optimum of the fit."""

    def __init__(self, incumbent: Incumbent, diagnosis: Diagnosis | None) -> None:
        self.incumbent, self.run, self.diagnosis = incumbent, incumbent.run, diagnosis
        self.features, self.searcher = Features(self.run.space), ModelSearch(incumbent)
        self.columns = len(self.features.variable)
        self.fit: SparseFit | None = None
        self.degree = diagnosis.degree if diagnosis else HIGH
        self.prospects = Prospects()
        self.scores = np.empty((0, 2))
        self.pending: list[Population] = []
        self.drawn = self.fitted = 0  # samples
        self.searched = Record(0, 2.0, 0)
        self.letdowns = 0  # optima of nearly exact fits in a row that were no gain

    @staticmethod
    def suits(run: Run) -> bool:
        return Features.count(run.space).sum() <= _MAX_COLUMNS and not run.space.stepped.any()

    @classmethod
    def suits_history(cls, run: Run) -> bool:
        """Whether there are rows enough to reveal a sum, and few enough columns to do so soon."""
        rows, columns = min(len(run.history), _MAX_SAMPLES), int(Features.count(run.space).sum())
        return (
            cls.suits(run) and max(_LEAST_DEPTH * columns, _LEAST_ROWS) < rows < _SLOW / columns**2
        )

    def learn_history(self) -> Search[None]:
        """Fit the rows so far, as if they were random, and try the optimum of a close fit."""
        rows = self.run.history.rows().select(slice(_MAX_SAMPLES))
        self.pending, self.drawn = [Population(rows.genes, rows.scores)], len(rows.genes)
        self._refit()
        if self.prospects.error < _CLOSE:
            yield from self._try_optimum(1)

    @property
    def finished(self) -> bool:
        return self.searcher.exhausted or self.fitted >= _MAX_SAMPLES

    @property
    def favoured(self) -> bool:
        """Whether it should learn this sum in place of probing."""
        compressible = self.diagnosis is not None and self.diagnosis.compressible
        return compressible and not (self.finished or self.prospects.stalled or self._blind)

    @property
    def _blind(self) -> bool:
        """Triples are sought next to pairs, so those of parities stay hidden."""
        now = self.prospects.records[-1]
        return self.degree == 3 and now.depth > _BLIND_DEPTH and now.error > _USELESS

    @property
    def confidence(self) -> float:
        return float(self.favoured)

    @property
    def weight(self) -> float:
        if self.finished:
            return 0.0
        if self.favoured:
            return LEAD
        if self.run.noisy:
            return _WITH_NOISE
        early = self.run.evaluations <= _LEAST_DEPTH * self.columns
        return _EARLY if early else self.prospects.promise * _LETDOWN**self.letdowns

    def step(self) -> Search[bool]:
        before, prospects = self.incumbent.score, self.prospects
        due = max(int(self.fitted * prospects.growth), self.columns // 2, _LEAST_GROWTH)
        if prospects.error > _PERFECT:
            yield from self._sample(max(due // (_STEPS * self.run.width), 1))
            if self.drawn < self.fitted + due:
                return False
            self._refit()
        now, then = prospects.records[-1], self.searched
        news = now.error < _PROGRESS * then.error or now.depth > _DEEPER * then.depth
        if self.fit and (news or now.error < 2 * _NEARLY_EXACT or self.run.noisy):
            # A noisy run ends by racing the best values seen, so luck must favour this solution.
            yield from self._try_optimum(1 + self.run.noisy * due // _LUCK)
        return self.incumbent.score > before

    def _try_optimum(self, repeats: int) -> Search[None]:
        assert self.fit
        now = self.searched = self.prospects.records[-1]
        effort = min(_USUAL_ERROR / now.error, _MAX_EFFORT)
        model = self.features.as_sum(self.fit.terms())
        x = self.searcher.optimum(model, now.error <= _PERFECT, effort)
        gained = yield from self.incumbent.attempt(np.tile(x, (repeats, 1)))
        self.letdowns = 0 if gained else self.letdowns + (_PERFECT < now.error < _NEARLY_EXACT)

    def _sample(self, count: int) -> Search[None]:
        run = self.run
        batch = yield from evaluate(run.sample(count))
        self.pending.append(batch)
        self.drawn += count
        self.incumbent.consider(*batch.best())

    def _refit(self) -> None:
        self.features.extend(np.vstack([batch.solutions for batch in self.pending]))
        self.scores = np.vstack([self.scores, *(batch.scores for batch in self.pending)])
        self.pending, self.fitted = [], self.drawn
        link = self.diagnosis.link if self.diagnosis and self.favoured else None
        targets = Targets(self.scores, link)
        fit = self.fit = self.fit or SparseFit(self.features, self.degree)
        for _ in range(_ROUNDS):
            before = fit.error
            fit.iterate(targets.matching, self.run.pause)
            if fit.error > _CONVERGED * before or fit.error <= _PERFECT:
                break
        if not fit.error < _DIVERGED:
            self.fit = None
        # Few samples, or mere ranks, can be fitted perfectly by a model that is slightly wrong.
        depth = self.fitted / self.columns
        sure = depth > 2 and (targets.known or self.prospects.earlier().error < _SETTLED)
        error = max(fit.error, _PERFECT * (1 if sure else 2)) if self.fit else 1.0
        self.prospects.review(Record(depth, error, sum(map(len, fit.found[1:]))))
        self._report(fit, targets)

    def _report(self, fit: SparseFit, targets: Targets) -> None:
        findings = self.incumbent.findings
        if findings.fit and findings.fit.source != "regression":
            return
        findings.fit = None
        if fit.error < _CLOSE or (self.run.noisy and fit.error < _USELESS):
            terms: dict[tuple[int, ...], float] = {}
            for products, weights in fit.terms(least=_LIKELY):
                scaled = (weights * targets.scale).tolist()
                terms.update(zip(map(tuple, products.tolist()), scaled, strict=True))
            variable = self.features.variable
            findings.fit = Fit("regression", targets.link, variable, terms, 1 - fit.error)
