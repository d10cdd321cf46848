"""Huge penalties, cut down to a size at which kept gains still hold the small terms.

A term's regret is how far its value falls short of its best one. No regret in a better solution
exceeds the total regret of the incumbent, so capping them all above that changes no optimum.
"""

import sys
from functools import cached_property

import numpy as np

from linkmix.problems.extremes import extremes, has_own_tables
from linkmix.problems.terms import Terms, changed

_WORTHWHILE = 1024  # the least factor by which the largest regret must shrink


class Clipping:
    def __init__(self, terms: Terms, sign: float) -> None:
        self._terms, self._sign = terms, sign
        self._cap = np.inf
        # Penalties such as the largest float must not add up to infinity.
        self._safe = sys.float_info.max / (16 * len(terms.variables) + 16)

    @cached_property
    def _extremes(self) -> tuple[np.ndarray, float, float]:
        """The best value of each term, their sum, and the largest regret."""
        best, worst = extremes(self._terms, self._sign)
        return best, float(best.sum()), float((best / 2 - worst / 2).max(initial=0)) * 2

    def tighter(self, feasibility: float, value: float) -> Terms | None:
        """The terms under a new cap, if an incumbent with this score allows a much lower one."""
        terms, cap = self._terms, self._safe
        value = (value - self._sign * terms.constant) * terms.scale
        if terms.largest < min(cap, _WORTHWHILE * abs(value)):
            return None
        _, bound, largest = self._extremes
        if feasibility == 0 and bound > value:
            cap = min(cap, 2 * (bound - value) + 2**-40 * abs(bound))
        overflows = min(largest, self._cap) > self._safe
        if not overflows and min(largest, self._cap) < _WORTHWHILE * cap:
            return None
        self._cap = cap
        return self._clipped(cap)

    def _clipped(self, cap: float) -> Terms:
        terms, sign, best = self._terms, self._sign, self._extremes[0]
        if not has_own_tables(terms):
            weights = terms.weights.copy()
            weights[: terms.soft] = weights[: terms.soft].clip(-cap, cap)
            return changed(terms, weights=weights, largest=cap)
        tables, cells = terms.tables.copy(), np.diff(terms.offsets[: terms.soft + 1])
        soft = tables[: cells.sum()]
        soft[:] = (soft - sign * np.repeat(best, cells)).clip(-cap, cap)
        return changed(terms, tables=tables, largest=cap)
