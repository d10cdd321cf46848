"""A sparse polynomial in changes to a base solution (a Möbius expansion)."""

from collections import defaultdict
from itertools import islice

import numpy as np

from linkmix.compiled import jit

Term = tuple[int, ...]  # changes, in rising order
_NEXT, _SIZE, _MEMBERS = range(3)
_ROOM = 1024  # numbers that the arrays hold at first
_TRIED = 16  # changes that are compared as the next member of a clique


class Polynomial:
    """Each term is a set of changes, and adds its coefficient when all of them are made.

    A term is anchored at the value measured with just its changes made. Coefficients always
    reproduce every anchor, so a term that was added too early is corrected or cancelled as soon
    as its subsets are found. Single changes must be added first.
    """

    def __init__(self, changes: int, error: float) -> None:
        self.error = error  # bound on the error of one measured value
        self.neighbours: dict[int, set[int]] = defaultdict(set)
        self._places: dict[Term, int] = {}
        self._anchors: dict[Term, float] = {}
        self._containing: dict[int, list[Term]] = defaultdict(list)  # terms beyond pairs
        # Each change heads a linked list of the terms that end with it, all in one array.
        self._heads = np.full(changes, -1)
        self._records, self._used = np.zeros(_ROOM, np.int64), 0
        self._coefficients = np.zeros(_ROOM)
        self._made = np.zeros(changes, np.bool_)

    def __len__(self) -> int:
        return len(self._places)

    def terms(self) -> list[Term]:
        """All terms in the order in which they were added, also those that have since cancelled."""
        return list(self._places)

    def items(self) -> list[tuple[Term, float]]:
        coefficients = self._coefficients[list(self._places.values())].tolist()
        return [(term, c) for term, c in zip(self._places, coefficients, strict=True) if c]

    def residual(self, changes: np.ndarray, value: float) -> float:
        """The part of `value` that the terms do not explain; 0 if rounding can account for it."""
        total, count = _sum(changes, self._heads, self._records, self._coefficients, self._made)
        return value - total if abs(value - total) > self.error * (2 + count) else 0.0

    def add(self, term: Term, value: float) -> bool:
        """Anchor a term at its measured value, unless the other terms explain it."""
        if term in self._places or not (coefficient := self.residual(np.array(term), value)):
            return False
        members = set(term)
        candidates = min((self._containing[change] for change in term), key=len)
        supersets = sorted(filter(members.issubset, candidates), key=len)
        self._store(term, coefficient)
        for change in term:
            self.neighbours[change] |= members - {change}
            if len(term) > 2:
                self._containing[change].append(term)
                self._anchors[term] = value
        for other in supersets:
            place = self._places[other]
            self._coefficients[place] = 0.0
            self._coefficients[place] = self.residual(np.array(other), self._anchors[other])
        return True

    def climbed(self, changes: np.ndarray, made: np.ndarray, order: np.ndarray) -> np.ndarray:
        """The changes that are made after each one in `order` is toggled, if the model gains."""
        _climb(changes, made, order, self._heads, self._records, self._coefficients, self._made)
        return changes[made]

    def in_clique(self, term: Term, size: int) -> bool:
        """Whether the term extends to a clique of this size, in a part too sparse for chance."""
        members, neighbours = list(term), self.neighbours
        common = set.intersection(*(neighbours[change] for change in term))
        while len(members) < size:
            if len(members) + len(common) < size:
                return False
            _, best = max((len(common & neighbours[c]), c) for c in islice(common, _TRIED))
            members.append(best)
            common &= neighbours[best]
        return sum(len(neighbours[change]) for change in members) < 2 * size**2

    def _store(self, term: Term, coefficient: float) -> None:
        place, record = self._used, (self._heads[term[-1]], len(term), *term)
        self._used += len(record)
        if self._used > len(self._records):
            self._records = np.resize(self._records, 2 * self._used)
            self._coefficients = np.resize(self._coefficients, 2 * self._used)
        self._records[place : self._used], self._coefficients[place] = record, coefficient
        self._places[term] = self._heads[term[-1]] = place


@jit
def _sum(
    changes: np.ndarray,
    heads: np.ndarray,
    records: np.ndarray,
    coefficients: np.ndarray,
    made: np.ndarray,
) -> tuple[float, int]:
    """The sum of the terms within `changes`, and their number."""
    total, count = 0.0, 0
    for change in changes:
        made[change] = True
    for change in changes:
        place = heads[change]
        while place >= 0:
            active = True
            for i in range(records[place + _SIZE]):
                active &= made[records[place + _MEMBERS + i]]
            if active:
                total, count = total + coefficients[place], count + 1
            place = records[place + _NEXT]
    for change in changes:
        made[change] = False
    return total, count


@jit
def _climb(
    changes: np.ndarray,
    made: np.ndarray,
    order: np.ndarray,
    heads: np.ndarray,
    records: np.ndarray,
    coefficients: np.ndarray,
    scratch: np.ndarray,
) -> None:
    best = _sum(changes[made], heads, records, coefficients, scratch)[0]
    for i in order:
        made[i] = not made[i]
        value = _sum(changes[made], heads, records, coefficients, scratch)[0]
        if value < best:
            made[i] = not made[i]
        best = max(best, value)
