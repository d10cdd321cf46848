"""What a trial is worth, given a normal belief about its outcome."""

import math

import numpy as np

from linkmix.compiled import jit

_TAIL = -5.0  # deviations; below this, the exact formula cancels and then underflows
_DENSITY = 1 / math.sqrt(2 * math.pi)


@jit
def log_expected_improvement(means: np.ndarray, deviations: np.ndarray, best: float) -> np.ndarray:
    """The logarithm of how far each outcome is expected to exceed `best` (Jones et al. 1998)."""
    out = np.empty(len(means))
    for i in range(len(means)):
        z = (means[i] - best) / deviations[i]
        if z > _TAIL:
            gain = z * math.erfc(-z / math.sqrt(2)) / 2 + _DENSITY * math.exp(-z * z / 2)
            out[i] = math.log(deviations[i] * gain)
        else:
            out[i] = math.log(deviations[i] * _DENSITY / (z * z + 3)) - z * z / 2
    return out
