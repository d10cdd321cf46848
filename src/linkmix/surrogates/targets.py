"""What a process is fitted to: measurements, on a scale where they are about normal."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from linkmix.compiled import jit

_WORST = 0.3  # the share of the values of which only ranks count
_TINY = 5e-324  # the least positive float
_FAR = 1e3  # deviations, which no prediction reaches
# A positive bend flattens the best values, as a logarithm does to a product. A negative one
# spreads them, as a loss needs near its floor. The first is used until the rows can tell.
BENDS = 0.5, -0.99, -0.9, -0.6, 3.0, 15.0, 100.0, 1e4
_BEND_SPREAD = 1.4  # the prior deviation of log(1 + bend)


def warped(values: np.ndarray, bend: float = BENDS[0]) -> tuple[np.ndarray, float]:
    """A rising function of the values, with mean 0 and variance 1. A failure is minus infinity.

    The worst are replaced by normal scores of their ranks, so that dead proteins and crashed
    programs do not set the scale. The others keep their distances, which an additive part needs.

    It also returns what to add to a log likelihood of those scores, so that bends can be compared:
    the logarithms of the function's slopes and of the bend's prior (Snelson et al. 2003).
    """
    rising, count = np.sort(values), len(values)
    places = rising.searchsorted(values) + rising.searchsorted(values, "right")
    scores, credit = ndtri(places / (2 * count)), -((math.log1p(bend) / _BEND_SPREAD) ** 2) / 2
    worst = max(int(_WORST * count), int(rising.searchsorted(-np.inf, "right")))
    if worst < count and rising[worst] < rising[-1] < np.inf:
        credit += _keep_distances(scores, values, rising[worst], rising[-1], bend)
    scores, deviation = standardized(scores)
    return scores, credit - count * math.log(deviation)


@jit
def _keep_distances(
    scores: np.ndarray, values: np.ndarray, floor: float, top: float, bend: float
) -> float:
    """Replace the scores of the values above the floor by their bent leads, at the same spread.

    Return the summed logarithms of the slopes.
    """
    level, wanted, found, slopes, count = -np.inf, 0.0, 0.0, 0.0, 0
    for i in range(len(values)):
        if values[i] <= floor:
            level = max(level, scores[i])
    for i in range(len(values)):
        if values[i] > floor:
            # Halves cannot overflow.
            lead = (values[i] / 2 - floor / 2 + _TINY) / (top / 2 - floor / 2 + _TINY)
            wanted, count = wanted + (scores[i] - level) * (scores[i] - level), count + 1
            scores[i] = math.log1p(bend * lead) / bend
            found, slopes = found + scores[i] * scores[i], slopes - bend * scores[i]
    for i in range(len(values)):
        if values[i] > floor:
            scores[i] = level + scores[i] * math.sqrt(wanted / found)
    return slopes + count * math.log(wanted / found) / 2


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
    scaled[(excesses > 0) & (scaled == 0)] = _TINY  # a violation stays one, however small
    limit = scaled[scaled > 0].min(initial=1.0) / 2 if (scaled == 0).any() else 0.0
    scores, deviation = standardized(scaled)
    return scores, (limit - scaled.mean()) / deviation


def standardized(values: np.ndarray) -> tuple[np.ndarray, float]:
    """The values with mean 0 and variance 1, and the deviation that they had."""
    values = values - values.sum() / len(values)
    deviation = ((values * values).sum() / len(values)) ** 0.5 or 1.0
    return values / deviation, deviation
