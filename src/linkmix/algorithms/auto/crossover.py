"""Uniform crossover among the best solutions seen."""

import math

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Search


class Crossover:
    """Crosses two of the best m, where m is log-uniform from 4 to 4 sqrt(evaluations)."""

    weight = 0.08

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.run = incumbent, incumbent.run

    def step(self) -> Search[bool]:
        incumbent, rng = self.incumbent, self.run.rng
        elite, count = incumbent.elite(), 4 * incumbent.batch
        best = np.minimum(4 * math.sqrt(self.run.evaluations) ** rng.random(count), len(elite))
        first, second = elite[(best * rng.random((2, count))).astype(int)]
        children = np.where(rng.integers(0, 2, first.shape, bool), first, second)
        return (yield from incumbent.attempt(children))
