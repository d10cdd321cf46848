"""Restarts: a P3 pyramid, which assumes nothing that the other moves do."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.pyramid import P3, Pyramid
from linkmix.engine import Climbing, Search
from linkmix.linkage import Family, Model
from linkmix.space.moves import count_other_values

_GROWTH = 1.05  # of a level before its tree is learned again, so that learning never dominates
_FIRST_COST = 2.5  # passes over the changes and the variables that a first step takes
_UNFINISHED = 0.7  # the share of climbs that one pass is first supposed not to finish
_LEAST_AGAIN, _MEMORY = 0.05, 0.4  # of climbs that go on anyway, to measure that; a climb's weight


class Restarts:
    """One step takes one new solution up the pyramid."""

    weight = 1.0

    def __init__(self, incumbent: Incumbent, model: Model) -> None:
        self.incumbent, self.run = incumbent, incumbent.run
        self.pyramid = Pyramid(P3(model=model, growth=_GROWTH), self.run)
        self.variables = Family.singletons(np.flatnonzero(self.run.sizes > 1))
        self.cost = _FIRST_COST * (count_other_values(self.run.space) + self.run.length)
        self.unfinished = _UNFINISHED  # the recent share of climbs that one pass did not finish

    def step(self) -> Search[bool]:
        incumbent, run = self.incumbent, self.run
        climbed = yield from Climbing().climb(run.random(1), self.variables, run.space)
        if run.rng.random() < max(self.unfinished, _LEAST_AGAIN):
            again = yield from Climbing(repeat=True).climb(climbed, self.variables, run.space)
            gained = bool(again.fitness[0] > climbed.fitness[0])
            self.unfinished += _MEMORY * (gained - self.unfinished)
            climbed = again
        x, score = yield from self.pyramid.ascend(climbed.member(0))
        incumbent.findings.mixed = self.pyramid.linkage
        gained = score > incumbent.score
        incumbent.consider(x, score, ties=True)
        return gained
