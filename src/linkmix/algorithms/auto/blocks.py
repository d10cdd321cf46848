"""Blocks: join variables that only gain when they change together, level by level."""

import numpy as np

from linkmix.algorithms.auto.bisection import Bisection
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Search


class Blocks:
    """Asks which other blocks must change before a block's own change is a gain, and joins them.

    It uses comparisons alone, so no rising transform of the objective makes a difference.
    """

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.run = incumbent, incumbent.run
        self.bisection = Bisection()
        self.block = np.arange(self.run.length)  # each variable's block, named after a member
        self.waiting: list[int] = []
        self.joined = False
        self.weight = 1.0

    def _next_block(self) -> int:
        while True:
            if not self.waiting:
                if not self.joined:
                    self.block = np.arange(self.run.length)
                    self.weight = max(self.weight / 2, 0.05)
                self.joined = False
                names = np.unique(self.block[self.incumbent.movable])
                self.waiting = self.run.rng.permutation(names).tolist()
            own = self.waiting.pop()
            if self.block[own] == own:
                return own

    def step(self) -> Search[bool]:
        own = self._next_block()
        incumbent, block, movable = self.incumbent, self.block.copy(), self.incumbent.movable
        x, before = incumbent.x, incumbent.score
        other = incumbent.changed(x, incumbent.random_changes(x, movable))

        def gains(blocks: np.ndarray) -> Search[bool]:
            chosen = np.zeros(len(x), bool)
            chosen[blocks] = True
            without = yield from incumbent.evaluate(np.where(chosen[block], other, x))
            chosen[own] = True
            return (yield from incumbent.evaluate(np.where(chosen[block], other, x))) > without

        if (yield from incumbent.attempt(np.where(block == own, other, x)[None])):
            return True
        others = self.run.rng.permutation(movable[(block[movable] == movable) & (movable != own)])
        if len(others) and (yield from gains(others)):
            partners = yield from self.bisection.shrink(others, gains)
            if partners:
                self.block[np.isin(self.block, self.block[partners])] = self.block[own]
                self.joined = True
        return incumbent.score > before
