"""Estimates with 95% confidence intervals."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit


class Estimate(NamedTuple):
    """A value with the two ends of its 95% confidence interval."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def mean(samples: Sequence[float]) -> Estimate:
    """The mean, with Student's interval."""
    with np.errstate(invalid="ignore"):  # infinities are ordinary values
        value = float(np.mean(samples))
        margin = _margin(np.array(samples) - value)
    return Estimate(value, value - margin, value + margin)


def cost_per_success(costs: Sequence[float], successes: Sequence[bool]) -> Estimate:
    """The cost of all runs over the number that succeeded: the expected running time.

    The interval is the delta method's for a ratio, on a logarithmic scale.
    """
    if not any(successes):
        return Estimate(math.inf)
    value = sum(costs) / sum(successes)
    residuals = np.array(costs) - value * np.array(successes)
    factor = math.exp(_margin(residuals) / max(float(np.mean(costs)), 1e-300))
    return Estimate(value, value / factor, value * factor)


def proportion(hits: int, total: int) -> Estimate:
    """The share of hits, with Clopper and Pearson's interval."""
    low = betaincinv(hits, total - hits + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, total - hits, 0.975) if hits < total else 1.0
    return Estimate(hits / total, float(low), float(high))


def exponent(sizes: Sequence[float], costs: Sequence[float]) -> Estimate:
    """The b of the least-squares line log cost = a + b log size."""
    if len(sizes) < 2:
        return Estimate()
    slope, scatter = _fit(sizes, costs)
    margin = scatter / (float(np.std(np.log(sizes))) * math.sqrt(len(sizes)))
    return Estimate(slope, slope - margin, slope + margin)


def geometric_mean_of_last(sizes: Sequence[float], costs: Sequence[float], count: int) -> Estimate:
    """The geometric mean of the last so many costs.

    Its interval comes from how all the costs scatter about a power law in the size, so it covers
    every kind of noise in them, that of a bisection included.
    """
    value = statistics.geometric_mean(costs[-count:])
    factor = math.exp(_fit(sizes, costs)[1] / math.sqrt(count))
    return Estimate(value, value / factor, value * factor)


def _fit(sizes: Sequence[float], costs: Sequence[float]) -> tuple[float, float]:
    """The slope of log cost over log size, and Student's 95% margin for the error of one point."""
    x, y = np.log(sizes) - np.mean(np.log(sizes)), np.log(costs) - np.mean(np.log(costs))
    slope, freedom = float(x @ y / (x @ x)), len(sizes) - 2
    if not freedom:
        return slope, math.nan
    return slope, float(stdtrit(freedom, 0.975) * math.sqrt(((y - slope * x) ** 2).sum() / freedom))


def _margin(residuals: np.ndarray) -> float:
    n = len(residuals)
    if n < 2:
        return math.nan
    return float(stdtrit(n - 1, 0.975) * math.sqrt(residuals @ residuals / (n - 1) / n))
