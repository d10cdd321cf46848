"""A polynomial to optimize, under bounds on other polynomials."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linkmix.problems.sums import Conjunctions
from linkmix.problems.terms import by_term
from linkmix.space import SpaceLike

_ROUNDING = 1e-12  # of a sum of real numbers, relative to their sizes


class Polynomial(NamedTuple):
    """Term t adds `weights[t]` if the next `arities[t]` members have their `wanted` values."""

    arities: Any
    members: Any
    wanted: Any
    weights: Any


def joined(polynomials: Sequence[Polynomial]) -> Polynomial:
    """The sum of one or more polynomials."""
    *whole, weights = map(np.concatenate, zip(*polynomials, strict=True))
    arities, members, wanted = (each.astype(np.int64) for each in whole)
    return Polynomial(arities, members, wanted, weights)


class ConstrainedSum(Conjunctions):
    """The first `ends[0]` terms are the objective.

    Constraint c keeps the sum of the terms from `ends[c]` up to `ends[c + 1]` between `low[c]` and
    `high[c]`. Its violation is the distance from that range.
    """

    def __init__(
        self, terms: Polynomial, ends: Any, low: Any, high: Any, space: SpaceLike, direction: str
    ) -> None:
        starts = np.concatenate([[0], np.cumsum(terms.arities, dtype=np.int64)])
        members = np.asarray(terms.members, np.int64)
        super().__init__(starts, members, terms.wanted, terms.weights, space, direction)
        self.ends, self.soft = np.array(ends, np.int64), int(ends[0])
        self.low, self.high = np.array(low, float), np.array(high, float)

    def term_fields(self) -> dict[str, Any]:
        # With this margin, 0.1 + 0.2 equals 0.3. Sums of integers are exact and need none.
        weights, ends = self.weights[self.soft :], self.ends - self.soft
        real = by_term(ends, weights % 1 != 0) > 0
        margin = _ROUNDING * real * np.add.reduceat(np.append(np.abs(weights), 0), ends[:-1])
        bounds = {"ends": self.ends, "low": self.low - margin, "high": self.high + margin}
        return super().term_fields() | bounds
