"""A Gaussian process over the points of an encoding."""

import math

import numpy as np

from linkmix.surrogates import algebra
from linkmix.surrogates.encoding import Encoding

# Each hyperparameter has a log-normal prior: its median, and the deviation of its logarithm.
_SCALE = 1.7, 0.7  # of all distances, which says how rugged the objective is
_SLOPE = 1.5, 0.5  # of the linear part: most objectives are roughly additive
_NOISE = 0.012, 1.5  # as a variance; it also covers ruggedness that no neighbour explains
_SMOOTH_NOISE = 0.0007, 2.2  # where variables have a range, the last digits of a value matter
_VARIABLE_SPREAD = 0.8  # some variables matter several times more than others
_TRAIT_SPREAD = 0.7  # and so do some of a variable's traits
_LEAST_NOISE = 1e-6  # keeps the covariances positive definite, despite rounding
_STEPS = 0.1, 0.3  # the least and greatest first step of a fit, in prior deviations
_SHRINK, _GROW = 0.5, 1.25  # a step after its derivative changed sign, and after it did not


class GaussianProcess:
    """The covariance at a distance d is 1 / (1 + d) - slope * d + a constant.

    The first part holds interactions of every order, the low orders most. The second is additive.
    Values should have a mean of about 0 and a variance of about 1.
    """

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._owner = np.unique(encoding.owner, return_inverse=True)[1]  # of each trait
        traits = np.bincount(self._owner)
        self._usual_noise, spread = _SMOOTH_NOISE if encoding.dense.any() else _NOISE
        self._spreads = np.concatenate(
            [
                [_SCALE[1], _SLOPE[1], spread],
                np.full(len(traits), _VARIABLE_SPREAD),
                np.where(traits[self._owner] > 1, _TRAIT_SPREAD, 0.0),
            ]
        )
        self._deviations = np.zeros(len(self._spreads))  # of the hyperparameters from their prior
        self._steps = np.full(len(self._spreads), _STEPS[1])
        self._set_hyperparameters()
        self.clear(0)

    def _set_hyperparameters(self) -> None:
        factors = np.exp(self._spreads * self._deviations)
        relevance = _SCALE[0] * factors[0] * factors[3 + self._owner]
        self._traits = self._encoding.weights * relevance * factors[-len(relevance) :]
        self.weights = self._traits[self._encoding.trait]  # of each column
        self._slope = _SLOPE[0] * factors.item(1)
        self._noise = self._usual_noise * factors.item(2) + _LEAST_NOISE
        # With this constant, the linear part is never negative.
        self._offset = self._slope * self._traits.sum().item()

    @property
    def noise(self) -> float:
        """The standard deviation of a value around the function."""
        return (self._amplitude * self._noise) ** 0.5

    def fit(self, points: np.ndarray, values: np.ndarray, steps: int) -> None:
        """Move the hyperparameters toward their most probable values, by resilient steps (Rprop).

        It goes on from the last fit, and leaves the process without points.
        """
        count, last = len(points), np.zeros(len(self._steps))
        self._steps = self._steps.clip(*_STEPS)
        self.clear(count)
        self._known[:] = points.T
        for _ in range(steps):
            gradient = self._gradient(points, values)
            signs = np.sign(gradient)
            self._steps *= np.where(signs * last < 0, _SHRINK, _GROW)
            self._deviations += signs * np.minimum(np.abs(gradient), self._steps)
            self._set_hyperparameters()
            last = signs

    def _gradient(self, points: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The derivative of the log posterior by each deviation."""
        apart = self._distances(points, len(points))
        algebra.extend_root(self._root, self._covariances(apart.copy()), self._noise)
        self.observe(values)
        by_column = np.zeros(len(self.weights))
        by_slope, by_offset, by_noise = algebra.likelihood_gradient(
            self._root,
            apart,
            self._known,
            self._coefficients,
            self._amplitude,
            self._slope,
            by_column,
        )
        by_trait = np.bincount(self._encoding.trait, by_column) + by_offset * self._slope
        by_trait *= self._traits
        shared = [
            by_trait.sum(),
            by_slope * self._slope + by_offset * self._offset,
            by_noise * (self._noise - _LEAST_NOISE),
        ]
        by_factor = np.concatenate([shared, np.bincount(self._owner, by_trait), by_trait])
        return by_factor * self._spreads - self._deviations

    def clear(self, room: int) -> None:
        """Forget all points, and make room for so many."""
        self.count = 0  # of points; lowering it forgets the latest ones
        self._known = np.zeros((len(self.weights), room))
        self._root = np.zeros((room, room))
        self._coefficients, self._amplitude = np.zeros(0), 1.0

    def add(self, points: np.ndarray) -> None:
        """Add points. Until `observe` gives their values, they are believed to be as predicted."""
        start, stop = self.count, self.count + len(points)
        if stop > len(self._root):
            more = stop - len(self._root) + stop // 4
            self._known = np.pad(self._known, ((0, 0), (0, more)))
            self._root = np.pad(self._root, (0, more))
        if stop > start:
            self._known[:, start:stop], self.count = points.T, stop
            covariances = self._covariances(self._distances(points, stop))
            algebra.extend_root(self._root, covariances, self._noise)

    def observe(self, values: np.ndarray) -> np.ndarray:
        """Take the values of the first points. Return the posterior means there."""
        self._coefficients = np.zeros(len(values))
        # Equal values say nothing about the amplitude.
        self._amplitude = algebra.solve(self._root, values, self._coefficients) or 1.0
        return values - self._noise * self._coefficients

    def log_likelihood(self, values: np.ndarray) -> float:
        """How well these values suit the first points, up to a term that only the points decide."""
        amplitude = algebra.solve(self._root, values, np.zeros(len(values))) or 1.0
        return -len(values) / 2 * math.log(amplitude)

    def predict(self, points: np.ndarray) -> np.ndarray:
        """The function's posterior means and standard deviations at these points, as two rows."""
        out = np.empty((2, len(points)))
        covariances = self._covariances(self._distances(points, self.count))
        prior = 1 + self._offset
        algebra.posterior(self._root, covariances, self._coefficients, prior, self._amplitude, out)
        return out

    def _distances(self, points: np.ndarray, count: int) -> np.ndarray:
        apart = np.empty((len(points), count))
        if len(points):
            algebra.distances(points, self._known, self.weights, apart)
        return apart

    def _covariances(self, apart: np.ndarray) -> np.ndarray:
        algebra.to_covariances(apart, self._slope, self._offset)
        return apart
