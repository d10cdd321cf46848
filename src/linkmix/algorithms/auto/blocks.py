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
        self.success = 0.5  # the recent share of questions that ended in a join

    @property
    def weight(self) -> float:
        return 0.03 + 8 * self.success**4

    def _next_block(self) -> int:
        while True:
            if not self.waiting:
                if not self.joined:
                    self.block = np.arange(self.run.length)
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

        def changed(blocks: np.ndarray | list[int]) -> np.ndarray:
            chosen = np.zeros(len(x), bool)
            chosen[blocks] = True
            return np.where(chosen[block], other, x)

        def gains(blocks: np.ndarray) -> Search[bool]:
            without = yield from incumbent.evaluate(changed(blocks))
            return (yield from incumbent.evaluate(changed(np.append(blocks, own)))) > without

        alone = yield from incumbent.evaluate(changed([own]))
        others = self.run.rng.permutation(movable[(block[movable] == movable) & (movable != own)])
        if alone > before or not len(others):
            return alone > before
        joins = False
        if (yield from gains(others)) and (
            partners := (yield from self.bisection.shrink(others, gains))
        ):
            joins = (yield from incumbent.evaluate(changed([own, *partners]))) > alone
            if joins:
                self.block[np.isin(self.block, self.block[partners])] = self.block[own]
                self.joined = True
            self.success += 0.2 * (joins - self.success)
        else:
            self.success *= 0.95
        return incumbent.score > before
