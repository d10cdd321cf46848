"""Probing: learn the objective as a sum of small terms, and search that sum for free."""

import numpy as np

from linkmix.algorithms.auto.diagnosis.cubes import Diagnosis
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.algorithms.auto.probing.learner import Learner
from linkmix.algorithms.auto.regression.move import Regression
from linkmix.algorithms.auto.surrogate import Surrogate
from linkmix.engine import Search
from linkmix.problems.sums import Conjunctions, flatten

_CHECKS = 3  # probes of full size that a model must predict before it counts as complete
_GROWTH = 1.25  # of the evaluations between two searches of an incomplete model


class Probing:
    """The model is a guess: its optimum is evaluated, and each miss leads to a missing term."""

    def __init__(self, origin: Origin, diagnosis: Diagnosis, rival: Regression | None) -> None:
        """It waits while the `rival` is favoured."""
        self.origin, self.rival = origin, rival
        self.incumbent, self.run = origin.incumbent, origin.incumbent.run
        self.learner, self.surrogate = Learner(origin, diagnosis), Surrogate(self.incumbent)
        self.started = False
        self.searched_at = self.searched_size = self.searched_checks = 0

    @property
    def weight(self) -> float:
        if not self.started:
            return 0.0 if self.rival and self.rival.favoured else 30.0
        trust = self.learner.trust
        if self.surrogate.exhausted and len(self.learner.model) == self.searched_size:
            return 0.002 * trust
        if not self.learner.crowded:
            return 30 * trust
        # The model may never be complete, so it must pay as it grows.
        gained_at = self.incumbent.gained_at
        stall = (self.run.evaluations - gained_at) / max(3.5 * len(self.incumbent.value), gained_at)
        return trust * (0.4 + 30 / (1 + stall**6))

    def start(self) -> Search[None]:
        self.started = True
        findings = self.incumbent.findings
        if findings.given or findings.fit:
            self.learner.guesses.suggest(findings.sets)
        return self.learner.start()

    def step(self) -> Search[bool]:
        incumbent, learner, before = self.incumbent, self.learner, self.incumbent.score
        if not self.started:
            yield from self.start()
        elif self._search_is_due():
            yield from self._search()
        elif term := (yield from learner.step()):
            x = incumbent.changed(incumbent.x, list(term))
            if learner.model.residual(self._changes(x), learner.linked(incumbent.score[1])) < 0:
                yield from incumbent.evaluate(x)
        self._report()
        return incumbent.score > before

    def _report(self) -> None:
        findings, fit = self.incumbent.findings, self.learner.fit
        if fit.checks >= _CHECKS and not fit.misses:
            findings.fit = fit
        elif findings.fit is None or findings.fit is fit:
            findings.fit = fit if self.learner.trust > 0.1 else None

    def _search_is_due(self) -> bool:
        if len(self.learner.model) != self.searched_size:
            self.surrogate.restart()
            self.searched_checks = 0
        if self.surrogate.exhausted:
            return False
        checked = self.learner.fit.checks - self.learner.fit.misses - self.searched_checks
        return checked >= _CHECKS or self.origin.spent > _GROWTH * self.searched_at

    def _changes(self, x: np.ndarray) -> np.ndarray:
        variables = self.run.rng.permutation(np.flatnonzero(x != self.origin.x))
        return self.incumbent.first[variables] + x[variables]

    def _search(self) -> Search[None]:
        """Check the model at its optimum, and at the incumbent, which other moves have shaped."""
        incumbent, learner, fit = self.incumbent, self.learner, self.learner.fit
        self.searched_at, self.searched_size = self.origin.spent, len(learner.model)
        self.searched_checks = fit.checks
        terms = dict(learner.model.items())
        starts, changes = flatten(terms)
        changes, weights = changes.astype(np.intp), np.array(list(terms.values()))
        if not np.isfinite(weights).all():
            learner.trust = 0.0
            return
        variables, values = incumbent.variable[changes], incumbent.value[changes]
        model = Conjunctions(starts, variables, values, weights, self.run.space)
        x = self.surrogate.optimum(model, complete=fit.checks >= _CHECKS and not fit.misses)
        for changes in (self._changes(x), self._changes(incumbent.x)):
            if (yield from learner.check(changes)):
                yield from learner.hunt(changes)
                return
