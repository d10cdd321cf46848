"""For noisy objectives, where the incumbent's score is mostly luck."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Search, evaluate

_WEIGHT, _REPEATS = 0.3, 4  # a mean of four halves the noise


class Resampling:
    """Replaces the incumbent's score by a fresh mean, so that better solutions can take over."""

    weight = _WEIGHT

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent = incumbent

    def step(self) -> Search[bool]:
        incumbent, x = self.incumbent, self.incumbent.x
        scores = (yield from evaluate(np.tile(x, (_REPEATS, 1)))).scores
        if incumbent.x is x and np.isfinite(scores).all():
            incumbent.score = tuple((scores / len(scores)).sum(axis=0).tolist())
        return False
