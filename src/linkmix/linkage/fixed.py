"""Models that learn nothing from the population."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from linkmix.linkage.family import Context, Family


@dataclass(frozen=True)
class Univariate:
    """Each variable by itself."""

    def learn(self, solutions: np.ndarray, run: Context) -> Family:
        return Family.singletons(run.rng.permutation(len(run.space)))


class Fixed:
    """The given sets of variables, which count from 0."""

    def __init__(self, sets: Iterable[Iterable[int]]) -> None:
        self.family = sets if isinstance(sets, Family) else Family.of(sets)
        self._largest = int(self.family.members.max(initial=0))

    def check(self, length: int) -> None:
        if self._largest >= length:
            self.family.check(length)

    def learn(self, solutions: np.ndarray, run: Context) -> Family:
        self.check(len(run.space))
        return self.family

    def __repr__(self) -> str:
        return f"Fixed({self.family.sets})"
