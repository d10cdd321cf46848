"""Blocks: join variables that only gain when they change together, level by level."""

import numpy as np

from linkmix.algorithms.auto.bisection import Bisection
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Score, Search

_QUESTIONS = 2  # about one block; the second is about the block together with its partners
_LEAST_WEIGHT, _WEIGHT = 0.03, 8  # the second applies while nearly every question ends in a join
_STEEPNESS = 4  # of its fall with the success, since chance alone joins some blocks
_MEMORY = 0.2  # the weight of the latest question in the success
_UNLINKED = 0.95  # of the success is kept where a block has no partner, which costs little to learn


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
        self.novelty = 2.0  # halves with each hierarchy that was built without a gain

    @property
    def weight(self) -> float:
        return _LEAST_WEIGHT + _WEIGHT * self.novelty * self.success**_STEEPNESS

    def _next_block(self) -> int:
        while True:
            if not self.waiting:
                if not self.joined:
                    self.block, self.novelty = np.arange(self.run.length), self.novelty / 2
                self.joined = False
                names = np.unique(self.block[self.incumbent.movable])
                self.waiting = self.run.rng.permutation(names).tolist()
            own = self.waiting.pop()
            if self.block[own] == own:
                return own

    def step(self) -> Search[bool]:
        before = self.incumbent.score
        if group := (yield from self._complete(self._next_block())):
            self.block[np.isin(self.block, self.block[group])] = self.block[group[0]]
            self.joined = True
        gained = self.incumbent.score > before
        self.novelty = 1.0 if gained else self.novelty
        return gained

    def _complete(self, own: int) -> Search[list[int] | None]:
        """Blocks, beginning with this one, that do better when changed together than it alone."""
        incumbent, block, movable = self.incumbent, self.block.copy(), self.incumbent.movable
        x, before, group = incumbent.x, incumbent.score, [own]
        other = incumbent.changed(x, incumbent.random_changes(x, movable))

        def score(*blocks: np.ndarray | list[int]) -> Search[Score]:
            chosen = np.zeros(len(x), bool)
            chosen[np.concatenate(blocks)] = True
            return incumbent.evaluate(np.where(chosen[block], other, x))

        def gains(context: np.ndarray) -> Search[bool]:
            return (yield from score(context)) < (yield from score(context, group))

        alone = yield from score(group)
        others = self.run.rng.permutation(movable[block[movable] == movable])
        for _ in range(_QUESTIONS if alone <= before else 0):
            others = others[~np.isin(others, group)]
            if not len(others) or not (yield from gains(others)):
                break
            if not (partners := (yield from self.bisection.shrink(others, gains))):
                break
            group += partners
            if (yield from score(group)) > alone:
                self.success += _MEMORY * (1 - self.success)
                return group
        self.success *= 1 - _MEMORY if len(group) > 1 else _UNLINKED
        return None
