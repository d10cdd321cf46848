"""What a process is fitted to: measurements, on a scale where they are about normal."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from linkmix.compiled import jit

_WORST = 0.3  # the share of the values of which only ranks count
_TINY = 5e-324  # the least positive float
_FAR = 1e3  # deviations, which no prediction reaches
_OUTLYING = 3.0  # times the mean lead over those; greater leads count by their logarithm


def warped(values: np.ndarray) -> np.ndarray:
    """A rising function of the values, with mean 0 and variance 1. A failure is minus infinity.

    The worst are replaced by normal scores of their ranks, so that dead proteins and crashed
    programs do not set the scale. The others keep their distances, which an additive part needs.
    """
    rising, count = np.sort(values), len(values)
    places = rising.searchsorted(values) + rising.searchsorted(values, "right")
    scores = ndtri(places / (2 * count))
    worst = max(int(_WORST * count), int(rising.searchsorted(-np.inf, "right")))
    if worst < count and rising[worst] < rising[-1] < np.inf:
        _keep_distances(scores, values, rising[worst], rising[-1], _OUTLYING)
    return _standard(scores)


@jit
def _keep_distances(
    scores: np.ndarray, values: np.ndarray, floor: float, top: float, outlying: float
) -> None:
    """Replace the scores of the values above the floor by their leads, at the same spread."""
    leads = np.zeros(len(values))
    level, total, count = -np.inf, 0.0, 0
    for i in range(len(values)):
        if values[i] > floor:
            # Halves cannot overflow.
            leads[i] = (values[i] / 2 - floor / 2) / max(top / 2 - floor / 2, _TINY) + _TINY
            total, count = total + leads[i], count + 1
        else:
            level = max(level, scores[i])
    wanted = found = 0.0
    for i in range(len(values)):
        if leads[i]:
            leads[i] = math.log1p(leads[i] / total * count / outlying)
            wanted, found = wanted + (scores[i] - level) ** 2, found + leads[i] ** 2
    for i in range(len(values)):
        if leads[i]:
            scores[i] = level + leads[i] * math.sqrt(wanted / found)


def unwarping(values: np.ndarray, scores: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """From `warped` scores back to the values, up to a factor. It goes on straight at both ends."""
    values, firsts = np.unique(values, return_index=True)
    finite = np.isfinite(values)
    if finite.sum() < 2:
        return np.asarray
    values, scores = values[finite] / np.abs(values[finite]).max(), scores[firsts[finite]]
    start = (len(values) - 1) * 3 // 4  # the slope is that of the best quarter
    rise = _FAR * (values[-1] - values[start]) / max(scores[-1] - scores[start], 1 / _FAR)
    scores = np.concatenate([scores[:1] - _FAR, scores, scores[-1:] + _FAR])
    values = np.concatenate([values[:1] - rise, values, values[-1:] + rise])
    return lambda warped: np.interp(warped, scores, values)


def with_limit(excesses: np.ndarray) -> tuple[np.ndarray, float]:
    """A constraint's values with mean 0 and variance 1, and the limit that they must stay below.

    What is not finite counts as the most extreme of the rest. The limit lies halfway from 0 to
    the least violation, so that a constraint that is met with exactly 0 can still be likely.
    """
    finite = excesses[np.isfinite(excesses)]
    unit = np.abs(finite).max(initial=0.0) or 1.0
    scaled = np.nan_to_num(excesses.clip(-unit, unit) / unit, nan=1.0)
    limit = scaled[scaled > 0].min(initial=1.0) / 2 if (scaled == 0).any() else 0.0
    return _standard(scaled), (limit - scaled.mean()) / (scaled.std() or 1.0)


def _standard(values: np.ndarray) -> np.ndarray:
    values = values - values.sum() / len(values)
    return values / ((values @ values / len(values)) ** 0.5 or 1.0)
