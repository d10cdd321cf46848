"""Random sets of changes that are likely to hold one missing term."""

import numpy as np

from linkmix.algorithms.auto.diagnosis.origin import Origin

_FIRST_SIZE = 6  # changes in a probe
_PRIOR = 0.3  # hits and chances that are added, so that neither kind of variable is ever left out
_NARROW = 0.7  # the share of the large probes that still favour one kind
_FULL = 0.8  # a probe is full if each variable had this chance to be in it
# Factors of the density after a hit and a miss. It rises faster until a first term is found.
_HIT, _MISS, _FIRST_MISS = 0.85, 1.2, 1.5
_FULL_HIT, _FULL_MISS, _MAX_DENSITY = 0.5, 1.3, 100  # the same, once all favoured variables change
_MEMORY = 0.9  # of the hits and chances is kept at each term


class Probes:
    """Favours variables with known partners, or those without, as recent terms suggest."""

    def __init__(self, origin: Origin) -> None:
        self.origin, self.incumbent = origin, origin.incumbent
        self.partnered = np.zeros(len(origin.x), np.intp)
        self.hits, self.chances = np.ones(2), np.ones(2)  # for those without, and those with
        # The favoured variables' chance to change, kept where half of the probes find something.
        self.density = _FIRST_SIZE / len(origin.x)

    def draw(self) -> tuple[np.ndarray, bool]:
        """A probe in random order, and whether it could have held any term at all."""
        movable, rng = self.incumbent.movable, self.incumbent.run.rng
        rates = (self.hits + _PRIOR) / (self.chances + _PRIOR)
        rates = (rates / rates.max())[self.partnered[movable]]
        narrow = self.density > 1 and rates.min() < rates.max() == 1 and rng.random() < _NARROW
        shares = rates if narrow else self.density * rates
        keys = rng.random(len(movable)) / np.minimum(shares, 1 - 0.5 * rng.random() ** 2)
        variables = movable[np.argsort(keys)[: max(np.count_nonzero(keys < 1), 2)]]
        return self.incumbent.random_changes(self.origin.x, variables), shares.min() >= _FULL

    def adapt(self, surprised: bool) -> None:
        if self.density < 1:
            self.density *= _HIT if surprised else _MISS if self.partnered.any() else _FIRST_MISS
        else:
            self.density = min(
                self.density * (_FULL_HIT if surprised else _FULL_MISS), _MAX_DENSITY
            )

    def note(self, probe: np.ndarray, term: np.ndarray, gain: bool) -> None:
        """Only gains count: a missing loss that matters shows at the model's optimum."""
        kinds = self.partnered[self.incumbent.variable[probe]]
        shares = np.bincount(kinds, minlength=2) * len(term) / len(kinds)
        self.chances = _MEMORY * self.chances + shares
        found = self.partnered[self.incumbent.variable[term]]
        self.hits = _MEMORY * self.hits + gain * np.bincount(found, minlength=2)
