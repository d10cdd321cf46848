"""Random sets of changes that are likely to hold one missing term."""

import numpy as np

from linkmix.algorithms.auto.diagnosis.origin import Origin


class Probes:
    """Favours variables with known partners, or those without, as recent terms suggest."""

    def __init__(self, origin: Origin) -> None:
        self.origin, self.incumbent = origin, origin.incumbent
        self.partnered = np.zeros(len(origin.x), np.intp)
        self.hits, self.chances = np.ones(2), np.ones(2)  # for those without, and those with
        # The favoured variables' chance to change, kept where half of the probes find something.
        self.density = 6 / len(origin.x)

    def draw(self) -> tuple[np.ndarray, bool]:
        """A probe in random order, and whether it could have held any term at all."""
        movable, rng = self.incumbent.movable, self.incumbent.run.rng
        rates = (self.hits + 0.3) / (self.chances + 0.3)
        rates = (rates / rates.max())[self.partnered[movable]]
        narrow = self.density > 1 and rates.min() < rates.max() == 1 and rng.random() < 0.7
        shares = rates if narrow else self.density * rates
        keys = rng.random(len(movable)) / np.minimum(shares, 1 - 0.5 * rng.random() ** 2)
        variables = movable[np.argsort(keys)[: max(np.count_nonzero(keys < 1), 2)]]
        return self.incumbent.random_changes(self.origin.x, variables), shares.min() >= 0.8

    def adapt(self, surprised: bool) -> None:
        if self.density < 1:
            self.density *= 0.85 if surprised else 1.2 if self.partnered.any() else 1.5
        else:
            self.density = min(self.density * (0.5 if surprised else 1.3), 100)

    def note(self, probe: np.ndarray, term: np.ndarray, gain: bool) -> None:
        """Only gains count: a missing loss that matters shows at the model's optimum."""
        kinds = self.partnered[self.incumbent.variable[probe]]
        self.chances = 0.9 * self.chances + np.bincount(kinds, minlength=2) * len(term) / len(kinds)
        found = self.partnered[self.incumbent.variable[term]]
        self.hits = 0.9 * self.hits + gain * np.bincount(found, minlength=2)
