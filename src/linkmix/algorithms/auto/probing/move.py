"""Probing: learn the objective as a sum of small terms, and search that sum for free."""

import numpy as np

from linkmix.algorithms.auto.diagnosis.cubes import Diagnosis
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.algorithms.auto.model_search import ModelSearch
from linkmix.algorithms.auto.policy import LEAD
from linkmix.algorithms.auto.probing.learner import Learner
from linkmix.engine import Search
from linkmix.problems.sums import Conjunctions, flatten

_CHECKS = 3  # probes of full size that a model must predict before it counts as complete
_GROWTH = 1.25  # of the evaluations between two searches of an incomplete model
_AUDITING, _CHECKING = 4.0, 0.002  # its first and last weight once the model is searched through
_AUDITS = 1000  # checks of that model, after which the weight has halved
_MAX_CLIMB = 2**17  # visits to terms, for the solution of one audit
_PATIENCE = 3.5  # evaluations for each change, without a gain, that an endless model is given
_STEEPNESS = 6  # of the fall in confidence after that
_LINGERING = 0.013  # the confidence that is left
_REPORTED = 0.1  # the trust above which an incomplete model is shown in the result


class Probing:
    """The model is a guess: its optimum is evaluated, and each miss leads to a missing term."""

    def __init__(self, origin: Origin, diagnosis: Diagnosis) -> None:
        self.origin, self.incumbent, self.run = origin, origin.incumbent, origin.incumbent.run
        self.learner, self.searcher = Learner(origin, diagnosis), ModelSearch(self.incumbent)
        self.started = False
        self.searched_at = self.searched_size = self.searched_checks = 0

    @property
    def confidence(self) -> float:
        if not self.started or not self.learner.crowded:
            return self.learner.trust
        # The model may never be complete, so it must pay as it grows.
        gained_at, least = self.incumbent.gained_at, _PATIENCE * len(self.incumbent.value)
        stall = (self.run.evaluations - gained_at) / max(least, gained_at)
        return self.learner.trust * min(_LINGERING + 1 / (1 + stall**_STEEPNESS), 1)

    @property
    def complete(self) -> bool:
        return self.learner.fit.checks >= _CHECKS and not self.learner.fit.misses

    @property
    def _settled(self) -> bool:
        return self.searcher.exhausted and len(self.learner.model) == self.searched_size

    @property
    def weight(self) -> float:
        if self._settled:
            age = self.learner.fit.checks / _AUDITS
            return (_CHECKING + _AUDITING / (1 + age**_STEEPNESS)) * self.learner.trust
        return LEAD * self.confidence if self.started else LEAD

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
        elif self._settled and self.complete:
            yield from self._audit()
        elif term := (yield from learner.step()):
            x = incumbent.changed(incumbent.x, list(term))
            if learner.model.residual(self._changes(x), learner.linked(incumbent.score[1])) < 0:
                yield from incumbent.evaluate(x)
        self._report()
        return incumbent.score > before

    def _audit(self) -> Search[None]:
        """A rare term may remain. Check a random solution, or one that has climbed the model."""
        incumbent, learner, rng = self.incumbent, self.learner, self.run.rng
        changes = incumbent.random_changes(self.origin.x, rng.permutation(incumbent.movable))
        made = rng.random(len(changes)) < 1 - 1 / self.run.sizes[incumbent.variable[changes]]
        steps = min(int(rng.integers(3)) * len(changes), _MAX_CLIMB // (1 + len(learner.model)))
        changes = learner.model.climbed(changes, made, np.arange(steps) % len(changes))
        if (yield from learner.check(changes)):
            yield from learner.hunt(changes)

    def _report(self) -> None:
        findings, fit = self.incumbent.findings, self.learner.fit
        if self.complete:
            findings.fit = fit
        elif findings.fit is None or findings.fit is fit:
            findings.fit = fit if self.learner.trust > _REPORTED else None

    def _search_is_due(self) -> bool:
        if len(self.learner.model) != self.searched_size:
            self.searcher.restart()
            self.searched_checks = 0
        if self.searcher.exhausted:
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
        x = self.searcher.optimum(model, self.complete)
        for changes in (self._changes(x), self._changes(incumbent.x)):
            if (yield from learner.check(changes)):
                yield from learner.hunt(changes)
                return
