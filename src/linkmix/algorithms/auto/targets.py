"""What a sum is fitted to: the objective's values, or a rising function of them."""

from functools import cached_property

import numpy as np

_CLOSE = 0.15  # a fit with less error than this can tell the shape of the link


class Targets:
    """Scores on a scale with mean 0 and variance 1."""

    def __init__(self, scores: np.ndarray) -> None:
        fitness = np.ascontiguousarray(scores).view(complex)[:, 0]
        _, self._levels, self._counts = np.unique(fitness, return_inverse=True, return_counts=True)
        usable = not scores[:, 0].any() and (np.abs(scores[:, 1]) < 1e150).all()
        self._values = scores[:, 1] if usable else np.zeros(len(scores))
        self._plain = _standard(self._values)
        self.link = "identity"

    @property
    def scale(self) -> float:
        """What 1 on this scale is in the units of the link."""
        return float(self._values.std()) if self.link == "identity" else 1.0

    @cached_property
    def _normal(self) -> np.ndarray:
        """A sum of many terms is nearly normal, so its ranks alone nearly give its values."""
        from scipy.special import ndtri

        ranks = np.cumsum(self._counts) - self._counts / 2
        return _standard(ndtri(ranks / len(self._levels))[self._levels])

    def matching(self, predictions: np.ndarray, error: float) -> np.ndarray:
        """The values if they match the predictions about as well as any rising function does."""
        ranked, freedom = self._normal, 0.03
        if error < _CLOSE:
            from scipy.optimize import isotonic_regression

            means = np.bincount(self._levels, predictions) / self._counts
            rising = isotonic_regression(means, weights=self._counts)
            ranked = _standard(rising.x[self._levels])
            freedom += 3 * len(rising.blocks) / len(predictions)
        errors = [np.var(each - predictions) for each in (self._plain, ranked)]
        plain = self._plain.any() and errors[0] * (1 - freedom) <= errors[1]
        self.link = "identity" if plain else "fitted to the ranks"
        return self._plain if plain else ranked


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1.0)
