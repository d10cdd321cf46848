"""Uniform crossover among the best solutions seen."""

import math

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Search

_WEIGHT = 0.08  # small, since its gains earn it more where it helps
_CHILDREN = 4  # of a step, which spreads the cost of ranking
_FEWEST_PARENTS = 4


class Crossover:
    """Crosses two of the best m, where m is log-uniform from 4 to 4 sqrt(evaluations)."""

    weight = _WEIGHT

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.run = incumbent, incumbent.run

    def step(self) -> Search[bool]:
        incumbent, rng = self.incumbent, self.run.rng
        elite, count = incumbent.elite(), _CHILDREN * incumbent.batch
        best = _FEWEST_PARENTS * math.sqrt(self.run.evaluations) ** rng.random(count)
        best = np.minimum(best, len(elite))
        first, second = elite[(best * rng.random((2, count))).astype(int)]
        children = np.where(rng.integers(0, 2, first.shape, bool), first, second)
        return (yield from incumbent.attempt(children))
