"""Probing: learn the objective as a sum of small terms, and search that sum for free."""

import math

import numpy as np

from linkmix.algorithms.auto.bisection import Bisection
from linkmix.algorithms.auto.guesses import Guesses
from linkmix.algorithms.auto.interactions import Fit
from linkmix.algorithms.auto.diagnosis import Diagnosis
from linkmix.algorithms.auto.origin import Origin
from linkmix.algorithms.auto.regression import Regression
from linkmix.algorithms.auto.polynomial import Polynomial, Term
from linkmix.algorithms.auto.surrogate import model_optimum
from linkmix.engine import Search, together
from linkmix.problems.sums import Conjunctions, flatten
import os
P = lambda n, d: float(os.environ.get(n, d))

_MAX_TERMS = 2**18
_CHECKS = 3  # probes of full size that a model must predict before it counts as complete
_SEARCHES = 14  # of a complete model, each twice as long, before other moves take over


class Probing:
    """Where the model mispredicts a set of changes, a term is missing: bisect to find it."""

    def __init__(self, origin: Origin, diagnosis: Diagnosis, rival: Regression | None) -> None:
        """It waits while the `rival` is favoured."""
        self.origin, self.link, self.cubic = origin, diagnosis.link, diagnosis.cubic
        self.incumbent, self.run, self.rival = origin.incumbent, origin.incumbent.run, rival
        self.base = origin.x
        self.model = Polynomial(len(self.incumbent.value), self.link.error)
        self.guesses = Guesses(self.model, self.incumbent, self.base)
        self.bisection = Bisection()
        self.trust = 1.0
        self.started = False
        self.touched = np.zeros(self.run.length, np.intp)  # whether a variable has a partner
        self.hits, self.chances = np.ones(2), np.ones(2)  # of untouched and touched variables
        self.density = 6 / self.run.length  # kept where about half of the probes find something
        self.clean = 0  # probes of full size in a row that the model predicted
        self.searches = 0  # of the model as it is now
        self.searched_at = 0

    @property
    def weight(self) -> float:
        if self.rival and self.rival.favoured:
            return 0.0
        if self.searches >= _SEARCHES:
            return 0.002 * self.trust
        # Terms beyond the third order can be too many to learn, so they must pay as they come.
        gained_at = self.incumbent.gained_at
        stall = (self.run.evaluations - gained_at) / max(P("SS", 3.5) * len(self.incumbent.value), gained_at)
        return self.trust * (20 if self.cubic else 0.4 + 20 / (1 + stall**6))

    def start(self) -> Search[None]:
        """Measure each change on its own."""
        self.started, self.trust = True, 0.0
        singles = self.incumbent.changes(self.base)[:, None]
        values = yield from together(map(self._value, singles))
        if all(map(math.isfinite, values)):
            for single, value in zip(singles.tolist(), values, strict=True):
                self.model.add(tuple(single), value)
            self.trust = 1.0

    def step(self) -> Search[bool]:
        before = self.incumbent.score
        if not self.started:
            yield from self.start()
        elif self.origin.spent > 1.25 * self.searched_at or self.clean >= _CHECKS:
            yield from self._search()
        elif guess := self.guesses.next():
            if (yield from self._add(guess[1])):
                self.guesses.reward(guess[0])
        else:
            yield from self._probe()
        return self.incumbent.score > before

    def _value(self, changes: np.ndarray) -> Search[float]:
        return self._linked((yield from self.origin.measure(changes)))

    def _linked(self, value: float) -> float:
        return float(self.link(value) - self.link(self.origin.value))

    def _surprises(self, changes: np.ndarray) -> Search[bool]:
        value = yield from self._value(changes)
        if not math.isfinite(value):
            self._doubt(0.8)
            return False
        return self.model.residual(changes, value) != 0

    def _doubt(self, factor: float) -> None:
        self.trust *= factor
        fit = self.incumbent.findings.fit
        if self.trust < 0.1 and fit and fit.source == "probing":
            self.incumbent.findings.fit = None

    def _add(self, term: Term) -> Search[bool]:
        value = yield from self._value(np.array(term))
        if not math.isfinite(value) or not self.model.add(term, value):
            return False
        self.guesses.follow(term)
        self.touched[self.incumbent.variable[list(term)]] = 1
        self.clean = self.searches = 0
        if len(term) > 8 or len(self.model) > _MAX_TERMS:
            self._doubt(0.8)
        elif len(term) > 3 and self.cubic:
            self.cubic = False
        elif len(term) < 5 and self.trust > 0.02 and not self.cubic:
            self._doubt(0.6 if self.model.clique_size(term) > 7 else 1)
        return True

    def _hunt(self, changes: np.ndarray) -> Search[None]:
        term = yield from self.bisection.shrink(changes, self._surprises)
        self.guesses.forgive()
        if term is None:
            self._doubt(0.5)
            return
        kinds = self.touched[self.incumbent.variable[changes]]
        self.chances = 0.9 * self.chances + np.bincount(kinds, minlength=2) * len(term) / len(kinds)
        # A missing loss is found anyway, if it matters, when the model's optimum is checked.
        members = np.array(term)
        gain = self.model.residual(members, (yield from self._value(members))) > 0
        self.hits = 0.9 * self.hits + gain * np.bincount(kinds[np.isin(changes, term)], minlength=2)
        if (yield from self._add(tuple(sorted(term)))) and gain:
            x = self.incumbent.changed(self.incumbent.x, term)
            if self.model.residual(self._changes(x), self._linked(self.incumbent.score[1])) < 0:
                yield from self.incumbent.evaluate(x)

    def _changes(self, x: np.ndarray) -> np.ndarray:
        variables = self.run.rng.permutation(np.flatnonzero(x != self.base))
        return self.incumbent.first[variables] + x[variables]

    def _probe(self) -> Search[None]:
        """Change random variables, favouring the kind that recent terms were made of."""
        movable, rng = self.incumbent.movable, self.run.rng
        rates = (self.hits + 0.3) / (self.chances + 0.3)
        rates = (rates / rates.max())[self.touched[movable]]
        narrow = self.density > 1 and rates.min() < rates.max() == 1 and rng.random() < 0.7
        shares = rates if narrow else self.density * rates
        full = shares.min() >= 0.8
        keys = rng.random(len(movable)) / np.minimum(shares, 1 - 0.5 * rng.random() ** 2)
        variables = movable[np.argsort(keys)[: max(np.count_nonzero(keys < 1), 2)]]
        changes = self.incumbent.random_changes(self.base, variables)
        if (yield from self._check(changes, full)):
            self.density *= 0.85 if self.density < 1 else 0.5
            yield from self._hunt(changes)
        elif not (full or narrow):
            self.density *= 1.2 if self.touched.any() and self.density < 1 else 1.5

    def _check(self, changes: np.ndarray, full: bool = True) -> Search[bool]:
        surprised = yield from self._surprises(changes)
        self.clean = 0 if surprised else self.clean + full
        return surprised

    def _as_sum(self, terms: dict[Term, float]) -> Conjunctions:
        starts, changes = flatten(terms)
        variables, values = self.incumbent.variable[changes], self.incumbent.value[changes]
        return Conjunctions(starts, variables, values, list(terms.values()), self.run.space)

    def _search(self) -> Search[None]:
        """Evaluate the model's optimum. If the model was wrong there, find a missing term."""
        incumbent = self.incumbent
        checks, self.searched_at, self.clean = self.clean, self.origin.spent, 0
        fit = Fit("probing", self.link.name, incumbent.variable, self.model.terms(), checks)
        if self.trust >= 0.1:
            incumbent.findings.fit = fit
        self.searches += checks > 0
        x = incumbent.x
        if fit.terms:
            x = model_optimum(incumbent, self._as_sum(fit.terms), 32 << min(self.searches, _SEARCHES))
        changes = self._changes(x)
        surprised = yield from self._check(changes)
        fit.checks, fit.misses = fit.checks + 1, int(surprised)
        if surprised:
            yield from self._hunt(changes)
        elif self.model.residual(changes := self._changes(incumbent.x), self._linked(incumbent.score[1])):
            fit.misses, self.clean = 1, 0
            yield from self._hunt(changes)
