"""Probing: learn the objective as a sum of small terms, and search that sum for free."""

import math

import numpy as np

from linkmix.algorithms.auto.bisection import Bisection
from linkmix.algorithms.auto.guesses import Guesses
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.interactions import Fit
from linkmix.algorithms.auto.link import CORNERS, ORDER, find_link
from linkmix.algorithms.auto.polynomial import Polynomial, Term
from linkmix.algorithms.auto.surrogate import model_optimum
from linkmix.engine import Search, together

_MAX_TERMS = 2**18
_CHECKS = 3  # probes of full size that a model must predict before it counts as complete
_SEARCHES = 14  # of a complete model, each twice as long, before other moves take over


class Probing:
    """Where the model mispredicts a set of changes, a term is missing: bisect to find it."""

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.run = incumbent, incumbent.run
        self.trust = 0.0
        self.bisection = Bisection()
        self.measured: dict[Term, float] = {}
        self.touched = np.zeros(self.run.length, np.intp)  # whether a variable has a partner
        self.hits, self.chances = np.ones(2), np.ones(2)  # of untouched and touched variables
        self.density = 6 / self.run.length  # kept where about half of the probes find something
        self.clean = 0  # probes of full size in a row that the model predicted
        self.searches = 0  # of the model as it is now
        self.searched_at = self.spent = 0

    @property
    def weight(self) -> float:
        return 15 * self.trust if self.searches < _SEARCHES else 0.002 * self.trust

    def start(self) -> Search[None]:
        """Test whether the objective is a sum, and if so measure each change on its own."""
        incumbent = self.incumbent
        self.base, (feasibility, origin) = incumbent.x, incumbent.score
        if len(incumbent.movable) < 2 * ORDER or feasibility < 0 or self.run.noisy:
            return
        self.measured[()] = origin
        cubes = yield from together(self._cube(self.base) for _ in range(3))
        if (link := find_link(np.array(cubes))) is None:
            return
        self.link, self.origin = link, link(origin)
        singles = incumbent.changes(self.base)[:, None]
        values = yield from together(map(self._value, singles))
        if all(map(math.isfinite, values)):
            self.model = Polynomial(len(incumbent.value), link.error)
            self.guesses = Guesses(self.model, incumbent, self.base)
            for single, value in zip(singles.tolist(), values, strict=True):
                self.model.add(tuple(single), value)
            self.trust = 1.0

    def _cube(self, x: np.ndarray) -> Search[list[float]]:
        variables = self.run.rng.choice(self.incumbent.movable, ORDER, replace=False)
        changes = self.incumbent.random_changes(x, variables)
        return together(self._measure(changes[corner]) for corner in CORNERS)

    def step(self) -> Search[bool]:
        before = self.incumbent.score
        if self.spent > 1.25 * self.searched_at or self.clean >= _CHECKS:
            yield from self._search()
        elif guess := self.guesses.next():
            if (yield from self._add(guess[1])):
                self.guesses.reward(guess[0])
        else:
            yield from self._probe()
        return self.incumbent.score > before

    def _measure(self, changes: np.ndarray) -> Search[float]:
        """The objective with these changes made to the base; NaN where that is infeasible."""
        term = tuple(sorted(changes.tolist())) if len(changes) <= 8 else None
        if term in self.measured:
            return self.measured[term]
        self.spent += 1
        x = self.incumbent.changed(self.base, changes)
        feasibility, value = yield from self.incumbent.evaluate(x)
        value = value if feasibility == 0 else math.nan
        if term and len(self.measured) < _MAX_TERMS:
            self.measured[term] = value
        return value

    def _value(self, changes: np.ndarray) -> Search[float]:
        return float(self.link((yield from self._measure(changes))) - self.origin)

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
        if len(term) > 7 or len(self.model) > _MAX_TERMS:
            self._doubt(0.9)
        return True

    def _hunt(self, changes: np.ndarray) -> Search[None]:
        term = yield from self.bisection.shrink(changes, self._surprises)
        self.guesses.forgive()
        if term is None:
            self._doubt(0.5)
            return
        kinds = self.touched[self.incumbent.variable[changes]]
        self.chances = 0.9 * self.chances + np.bincount(kinds, minlength=2) * len(term) / len(kinds)
        self.hits = 0.9 * self.hits + np.bincount(kinds[np.isin(changes, term)], minlength=2)
        yield from self._add(tuple(sorted(term)))

    def _probe(self) -> Search[None]:
        """Change random variables, favouring the kind that recent terms were made of."""
        movable, rng = self.incumbent.movable, self.run.rng
        rates = (self.hits + 0.3) / (self.chances + 0.3)
        shares = (self.density * rates / rates.max())[self.touched[movable]]
        full = shares.min() >= 0.8
        keys = rng.random(len(movable)) / np.minimum(shares, rng.uniform(0.8, 1))
        variables = movable[np.argsort(keys)[: max(np.count_nonzero(keys < 1), 2)]]
        changes = self.incumbent.random_changes(self.base, variables)
        if (yield from self._check(changes, full)):
            self.density *= 0.85
            yield from self._hunt(changes)
        elif not full:
            self.density *= 1.2 if self.touched.any() else 1.6

    def _check(self, changes: np.ndarray, full: bool = True) -> Search[bool]:
        surprised = yield from self._surprises(changes)
        self.clean = 0 if surprised else self.clean + full
        return surprised

    def _search(self) -> Search[None]:
        """Evaluate the model's optimum. If the model was wrong there, find a missing term."""
        incumbent = self.incumbent
        checks, self.searched_at, self.clean = self.clean, self.spent, 0
        fit = Fit("probing", self.link.name, incumbent.variable, self.model.terms(), checks)
        if self.trust >= 0.1:
            incumbent.findings.fit = fit
        self.searches += checks > 0
        x = model_optimum(incumbent, fit.terms, 32 << min(self.searches, _SEARCHES))
        variables = self.run.rng.permutation(np.flatnonzero(x != self.base))
        changes = incumbent.first[variables] + x[variables]
        surprised = yield from self._check(changes)
        fit.checks, fit.misses = fit.checks + 1, int(surprised)
        if surprised:
            yield from self._hunt(changes)
