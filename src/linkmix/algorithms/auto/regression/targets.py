"""What a sum is fitted to: the objective's values, or a rising function of them."""

import numpy as np
from scipy.special import ndtri

from linkmix.algorithms.auto.diagnosis.link import Link
from linkmix.surrogates.targets import standardized

_CLOSE = 0.15  # a fit with less error than this can tell the shape of the link
_LARGEST = 1e150  # the squares of greater values overflow


class Targets:
    """Scores on a scale with mean 0 and variance 1. Without a known link, only ranks count."""

    def __init__(self, scores: np.ndarray, link: Link | None) -> None:
        values = link(scores[:, 1]) if link else scores[:, 1]
        self.known = link and not scores[:, 0].any() and (np.abs(values) < _LARGEST).all()
        if link and self.known:
            self.link, (self._values, self.scale) = link.name, standardized(values)
            return
        fitness = np.ascontiguousarray(scores).view(complex)[:, 0]
        _, self._levels, self._counts = np.unique(fitness, return_inverse=True, return_counts=True)
        # A sum of many terms is nearly normal, so its ranks alone nearly give its values.
        shares = (np.cumsum(self._counts) - self._counts / 2) / len(scores)
        self.link, self.scale = "ranks", 1.0
        self._values, _ = standardized(ndtri(shares)[self._levels])

    def matching(self, predictions: np.ndarray, error: float) -> np.ndarray:
        """The values to fit next: once the fit is close, the rising function nearest to it."""
        if self.known or error > _CLOSE:
            return self._values
        from scipy.optimize import isotonic_regression

        means = np.bincount(self._levels, predictions) / self._counts
        return standardized(isotonic_regression(means, weights=self._counts).x[self._levels])[0]
