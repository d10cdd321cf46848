"""The safety net: a P3 pyramid, which assumes nothing that the other moves do."""

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.pyramid import P3, Pyramid
from linkmix.engine import Search
from linkmix.linkage import Model

_GROWTH = 1.05  # of a level before its tree is learned again, so that learning never dominates


class SafetyNet:
    """One step takes one new solution up the pyramid."""

    weight = 1.0

    def __init__(self, incumbent: Incumbent, model: Model) -> None:
        self.incumbent = incumbent
        self.pyramid = Pyramid(P3(model=model, growth=_GROWTH), incumbent.run)
        self.cost = 5.0 * len(incumbent.value)

    def step(self) -> Search[bool]:
        incumbent = self.incumbent
        x, score = yield from self.pyramid.iterate()
        incumbent.findings.mixed = self.pyramid.linkage
        gained = score > incumbent.score
        incumbent.consider(x, score, ties=True)
        return gained
