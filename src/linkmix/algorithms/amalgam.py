"""iAMaLGaM (Bosman 2009): a Gaussian estimation-of-distribution algorithm for real variables."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linkmix.algorithms.selection import farthest_first
from linkmix.errors import InputError, one_of

_SELECTED = 0.35  # tau
_SHRINK = 0.9
_SHIFT = 2.0  # delta of the anticipated mean shift
_TINY = 1e-10
_DRAWS = 100  # after which a point that keeps leaving the box is drawn uniformly


class _Variant(NamedTuple):
    """Each rate is 1 - exp(-a s^b / D^c), for s selected points in D dimensions."""

    size_factor: int
    covariance_rate: tuple[float, float, float]
    shift_rate: tuple[float, float, float]


VARIANTS = {
    "full": _Variant(10, (1.1, 1.2, 1.6), (1.2, 0.31, 0.5)),
    "univariate": _Variant(4, (0.4, 0.15, -0.034), (0.31, 0.27, 0.067)),
}
BatchObjective = Callable[[np.ndarray], ArrayLike]


@dataclass(frozen=True)
class IAMaLGaM:
    """Minimizes from a uniform start in a box, which it may leave unless `bounded`."""

    covariance: str = "full"
    bounded: bool = False

    def __post_init__(self) -> None:
        one_of("covariance", self.covariance, VARIANTS)

    def base_size(self, dimensions: int) -> int:
        return max(int(VARIANTS[self.covariance].size_factor * math.sqrt(dimensions)), 6)

    def minimize(
        self, objective: BatchObjective, lower: ArrayLike, upper: ArrayLike, seed: int
    ) -> Iterator[tuple[np.ndarray, float]]:
        """Yield the best point so far and its value after each generation, without end.

        The objective takes points, one a row, and returns one value a row. NaN ranks last.
        """
        box = np.array(np.broadcast_arrays(lower, upper), float)
        if box.ndim != 2 or not (box.size and np.isfinite(box).all() and (box[0] < box[1]).all()):
            raise InputError("each variable needs a finite lower bound below its upper bound")
        rng, dimensions = np.random.default_rng(seed), box.shape[1]
        best: tuple[np.ndarray, float] = box.mean(0), math.inf

        def evaluate(points: np.ndarray) -> np.ndarray:
            nonlocal best
            values = np.fmin(np.asarray(objective(points.copy()), float), math.inf)
            if values.min() < best[1]:
                best = points[values.argmin()].copy(), float(values.min())
            return values

        for populations, multiple in restarts():
            size = multiple * self.base_size(dimensions)
            sample = rng.uniform(box[0], box[1], (populations * size, dimensions))
            live = [
                Gaussian(self, points, evaluate(points), box, rng)
                for points in _around_leaders(sample, populations, rng)
            ]
            yield best
            while live := [population for population in live if not population.ended]:
                for population in live:
                    population.generation(evaluate)
                yield best


def restarts() -> Iterator[tuple[int, int]]:
    """How many populations, and of what multiple of the base size: 1x1, 1x2, 2x2, 1x4, 4x3..."""
    for half in count():
        yield 2**half, 1 + half
        yield 1, 2 ** (1 + half)


def learning_rate(constants: tuple[float, float, float], selected: int, dimensions: int) -> float:
    a, b, c = constants
    return 1 - math.exp(-a * selected**b / dimensions**c)


class Gaussian:
    """One population. The univariate variant keeps only the diagonal of `covariance`."""

    def __init__(
        self,
        settings: IAMaLGaM,
        points: np.ndarray,
        values: np.ndarray,
        box: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.points, self.values = settings, points, values
        self.box, self.rng = box, rng
        self.multiplier = 1.0
        self.stretch = 0  # generations without improvement
        self.generations = 0
        self.mean, self.shift, self.covariance = np.zeros((3, points.shape[1]))

    @property
    def ended(self) -> bool:
        return self.multiplier < _TINY or bool((self.values == self.values[0]).all())

    def generation(self, evaluate: Callable[[np.ndarray], np.ndarray]) -> None:
        selected, record = self._select(), self.values.min()
        self._estimate(selected)
        factor = self._factor()
        points, escaped = self._sample(len(self.points) - 1, factor)
        if self.generations:
            self._anticipate(points[: int(_SELECTED * len(self.points) / 2)])
        values = evaluate(points)
        if escaped > 0.9:
            self.multiplier /= 2
        self._scale_variance(points[values < record], factor)
        self.points, self.values = np.vstack([selected[:1], points]), np.append(record, values)
        self.generations += 1

    def _select(self) -> np.ndarray:
        """The best points, best first; on a plateau, ones that lie far apart."""
        wanted = int(_SELECTED * len(self.points))
        tied = self.points[self.values == self.values.min()]
        if len(tied) >= wanted:
            return tied[farthest_first(tied, int(self.rng.integers(len(tied))), wanted)]
        return self.points[np.argsort(self.values, kind="stable")[:wanted]]

    def _estimate(self, selected: np.ndarray) -> None:
        variant, full = VARIANTS[self.settings.covariance], self.settings.covariance == "full"
        mean = selected[0] if self.multiplier < 1 else selected.mean(0)
        deviations = selected - mean
        variances = (deviations**2).mean(0)
        if self.generations == 0:
            self.covariance = np.diag(variances) if full else variances
        else:
            observed = deviations.T @ deviations / len(selected) if full else variances
            rate = learning_rate(variant.covariance_rate, *selected.shape)
            self.covariance += rate * (observed - self.covariance)
            rate = learning_rate(variant.shift_rate, *selected.shape) if self.generations > 1 else 1
            self.shift += rate * (mean - self.mean - self.shift)
        self.mean = mean

    def _factor(self) -> np.ndarray:
        """The lower Cholesky factor of the sampling covariance, or only its diagonal."""
        scaled = self.multiplier * self.covariance
        if scaled.ndim == 1:
            return np.sqrt(scaled)
        try:
            return np.linalg.cholesky(scaled)
        except np.linalg.LinAlgError:
            return np.sqrt(scaled.diagonal())

    def _outside(self, points: np.ndarray) -> np.ndarray:
        return ((points < self.box[0]) | (points > self.box[1])).any(1) & self.settings.bounded

    def _sample(self, n: int, factor: np.ndarray) -> tuple[np.ndarray, float]:
        """New points, and the share of the draws that fell outside the bounds."""
        points, missing, draws = np.empty((n, len(factor))), np.arange(n), 0
        for _ in range(_DRAWS):
            normal = self.rng.standard_normal((len(missing), len(factor)))
            points[missing] = self.mean + (
                normal @ factor.T if factor.ndim > 1 else normal * factor
            )
            draws += len(missing)
            missing = missing[self._outside(points[missing])]
            if len(missing) == 0:
                break
        points[missing] = self.rng.uniform(self.box[0], self.box[1], (len(missing), len(factor)))
        return points, 1 - (n - len(missing)) / draws

    def _anticipate(self, points: np.ndarray) -> None:
        """Move points on along the path of the mean, as far as the bounds allow."""
        waiting, share = np.arange(len(points)), 1.0
        while len(waiting) and share > _TINY:
            moved = points[waiting] + share * _SHIFT * self.multiplier * self.shift
            outside = self._outside(moved)
            points[waiting[~outside]] = moved[~outside]
            waiting, share = waiting[outside], share / 2

    def _scale_variance(self, improvements: np.ndarray, factor: np.ndarray) -> None:
        """Adaptive variance scaling, triggered by the standard-deviation ratio."""
        patience = 25 + len(self.mean)
        if len(improvements):
            self.stretch, self.multiplier = 0, max(self.multiplier, 1)
            step = improvements.mean(0) - self.mean
            if factor.ndim > 1:
                step, factor = np.linalg.solve(factor, step), np.ones(1)
            if (np.abs(step) > factor).any():
                self.multiplier /= _SHRINK
            return
        self.stretch += self.multiplier <= 1
        if self.multiplier > 1 or self.stretch >= patience:
            self.multiplier *= _SHRINK
        if self.stretch < patience:
            self.multiplier = max(self.multiplier, 1)


def _around_leaders(sample: np.ndarray, groups: int, rng: np.random.Generator) -> np.ndarray:
    """Equal groups, in which every point joins the nearest leader that still has room."""
    extreme = int(sample[:, rng.integers(sample.shape[1])].argmax())
    leaders = sample[farthest_first(sample, extreme, groups)]
    members: list[list[np.ndarray]] = [[] for _ in leaders]
    for point in sample:
        by_distance = np.argsort(np.linalg.norm(leaders - point, axis=1))
        next(members[g] for g in by_distance if len(members[g]) < len(sample) // groups).append(
            point
        )
    return np.array(members)
