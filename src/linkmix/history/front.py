"""With several objectives, the solutions that no other one dominates."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from linkmix.objective import Outcome

MAX_FRONT = 10_000  # solutions


def scaled(points: np.ndarray) -> np.ndarray:
    """The points with each objective running from 0 to 1."""
    points = np.nan_to_num(points) / 4  # a difference of these cannot overflow
    return (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-300)


class Member(NamedTuple):
    genes: np.ndarray
    outcome: Outcome


class Front:
    """Of the solutions with the least violation, those that no other beats in every objective.

    A point is a solution's values, signed so that greater is better. Solutions can share one.
    """

    def __init__(self, signs: np.ndarray) -> None:
        self._signs = signs
        self.changed_at = 0  # the count of evaluations at the last new point
        self.clear()

    def clear(self, violation: float = math.inf) -> None:
        self.violation, self.size = violation, 0
        self.points = np.empty((0, len(self._signs)))
        self._members: list[dict[tuple, Member]] = []  # at each point

    def __iter__(self) -> Iterator[Member]:
        """The members, best first by the first objective, and then by the next."""
        order = np.lexsort(-self.points.T[::-1]).tolist()
        return chain.from_iterable([self._members[point].values() for point in order])

    def solution_at(self, point: int) -> np.ndarray:
        """The genes of the newest solution at a point."""
        return next(reversed(self._members[point].values())).genes

    def nearest(self, point: int, count: int) -> np.ndarray:
        """The points nearest to one, with each objective scaled to its range; that one included."""
        points = scaled(self.points)
        apart = np.abs(points - points[point]).sum(axis=1)
        return np.argsort(apart, kind="stable")[:count]

    def dominates(self, violation: float, point: np.ndarray) -> bool:
        """Whether some member is better than a solution with this violation and this point."""
        if violation != self.violation:
            return violation > self.violation
        rivals = self.points[(self.points >= point).all(axis=1)]
        return bool((rivals != point).any())

    def offer(self, genes: np.ndarray, outcome: Outcome, evaluations: int) -> bool:
        """Take a solution unless it is dominated; return whether its point is a new one."""
        if not outcome.values or outcome.violation > self.violation:
            return False
        if outcome.violation < self.violation:
            self.clear(outcome.violation)
        point, name = self._signs * outcome.values, (genes.tobytes(), repr(outcome.exact))
        for rival in np.flatnonzero((self.points >= point).all(axis=1))[:1]:
            tied = self._members[rival]
            if (self.points[rival] == point).all() and self.size < MAX_FRONT and name not in tied:
                tied[name], self.size = Member(genes.copy(), outcome), self.size + 1
            return False
        self._drop(np.flatnonzero((self.points <= point).all(axis=1)))
        self.points = np.vstack([self.points, point])
        self._members.append({name: Member(genes.copy(), outcome)})
        self.size, self.changed_at = self.size + 1, evaluations
        if self.size > MAX_FRONT:
            self._thin()
        return True

    def _drop(self, points: np.ndarray) -> None:
        if len(points):
            self.size -= sum(len(self._members.pop(point)) for point in points[::-1])
            self.points = np.delete(self.points, points, axis=0)

    def _thin(self) -> None:
        """Drop a solution that shares its point, or else the point nearest to the newest."""
        if self.size > len(self.points):
            max(self._members, key=len).popitem()
            self.size -= 1
            return
        newest, ends = len(self.points) - 1, self.points.argmax(axis=0)
        nearest = self.nearest(newest, len(ends) + 2)
        self._drop(nearest[~np.isin(nearest, [newest, *ends])][:1])
