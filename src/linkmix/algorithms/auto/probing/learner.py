"""Finding the terms of a sum: by guessing where that pays, and else by bisection."""

import math

import numpy as np

from linkmix.algorithms.auto.bisection import Bisection
from linkmix.algorithms.auto.diagnosis.cubes import Diagnosis
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.algorithms.auto.interactions import Fit
from linkmix.algorithms.auto.probing.guesses import Guesses
from linkmix.algorithms.auto.probing.polynomial import Polynomial, Term
from linkmix.algorithms.auto.probing.probes import Probes
from linkmix.engine import Search, together

_MAX_TERMS = 2**18
_FEW_VALUES = 8
_LARGE = 8  # variables in a term, which can then have hundreds of coefficients
# The share of the trust that is left after each sign that the objective is no sum of small terms.
_AFTER_FAILURE = _AFTER_LARGE_TERM = 0.8
_AFTER_HUGE_TERM, _AFTER_NO_TERM, _AFTER_CLIQUE = 0.5, 0.9, 0.6
_PART, _LEAST_TRUST = 4, 0.02  # cliques are sought for terms up to this size, and above this trust


class Learner:
    """Where the model mispredicts a set of changes, a term is missing within that set."""

    def __init__(self, origin: Origin, diagnosis: Diagnosis) -> None:
        self.origin, self.link, self.cubic = origin, diagnosis.link, diagnosis.degree <= 3
        incumbent = self.incumbent = origin.incumbent
        self.model = Polynomial(len(incumbent.value), self.link.error)
        self.fit = Fit("probing", self.link.name, incumbent.variable, self.model)
        self.guesses, self.probes = Guesses(self.model, origin), Probes(origin)
        self.bisection = Bisection()
        self.trust = 0.0  # that the objective is a sum of small terms
        # Whether a term may have too many coefficients to learn them all.
        self.crowded = bool(incumbent.run.sizes.max() > _FEW_VALUES)

    def start(self) -> Search[None]:
        """Measure each change on its own."""
        singles = self.incumbent.changes(self.origin.x)[:, None]
        values = yield from together(map(self._value, singles))
        if all(map(math.isfinite, values)):
            for single, value in zip(singles.tolist(), values, strict=True):
                self.model.add(tuple(single), value)
            self.trust = 1.0

    def step(self) -> Search[Term | None]:
        """Look for one term. Return it if it is a gain that no guess led to."""
        if guess := self.guesses.next():
            if (yield from self._add(guess[1])):
                self.guesses.reward(guess[0])
            return None
        probe, full = self.probes.draw()
        surprised = yield from self.check(probe, counts=full)
        self.probes.adapt(surprised)
        return (yield from self.hunt(probe)) if surprised else None

    def linked(self, value: float) -> float:
        """A value of the objective on the model's scale."""
        return float(self.link(value)) - float(self.link(self.origin.value))

    def _value(self, changes: np.ndarray) -> Search[float]:
        return self.linked((yield from self.origin.measure(changes)))

    def _surprises(self, changes: np.ndarray) -> Search[bool]:
        value = yield from self._value(changes)
        if not math.isfinite(value):
            self.trust *= _AFTER_FAILURE
        return math.isfinite(value) and self.model.residual(changes, value) != 0

    def check(self, changes: np.ndarray, counts: bool = True) -> Search[bool]:
        """Whether the model mispredicts these changes. A miss always goes on its record."""
        surprised = yield from self._surprises(changes)
        self.fit.checks += counts or surprised
        self.fit.misses += surprised
        return surprised

    def hunt(self, changes: np.ndarray) -> Search[Term | None]:
        """Add a term from within mispredicted changes. Return it if it is a gain."""
        shared = self.incumbent.run.width > 1  # another slot may find the same term first
        found = yield from self.bisection.shrink(changes, self._surprises, recheck=shared)
        self.guesses.revive()
        if found is None:
            self.trust *= _AFTER_HUGE_TERM
        if not found:
            return None
        term, members = tuple(sorted(found)), np.array(found)
        gain = self.model.residual(members, (yield from self._value(members))) > 0
        self.probes.note(changes, members, gain)
        if (yield from self._add(term)):
            return term if gain else None
        if self.fit.misses:  # no term accounts for the miss
            self.trust *= _AFTER_NO_TERM
        return None

    def _add(self, term: Term) -> Search[bool]:
        value = yield from self._value(np.array(term))
        if not math.isfinite(value) or not self.model.add(term, value):
            return False
        self.guesses.follow(term)
        self.probes.partnered[self.incumbent.variable[list(term)]] = 1
        self.fit.checks = self.fit.misses = 0
        self.cubic &= len(term) <= 3
        self.crowded |= len(term) >= _LARGE - 1
        if len(term) > _LARGE or len(self.model) > _MAX_TERMS:
            self.trust *= _AFTER_LARGE_TERM
        # Long before a large term is found, its parts show as a clique.
        telling = len(term) <= _PART and self.trust > _LEAST_TRUST and not self.cubic
        if telling and self.model.in_clique(term, _LARGE - 1):
            self.crowded = True
            self.trust *= _AFTER_CLIQUE if self.model.in_clique(term, _LARGE) else 1
        return True
