"""Weighted partial MaxSAT."""

from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.problems.sums import Conjunctions, finite


class MaxSat(Conjunctions):
    """Minimize the weight of falsified soft clauses; each falsified hard clause is a violation.

    Clause c is `literals[starts[c]:starts[c + 1]]`, where k means x[k - 1] = 1 and -k its negation.
    """

    optimum_is_bound = True

    def __init__(self, length: int, literals: Any, starts: Any, weights: Any, hard: Any) -> None:
        literals, starts = np.asarray(literals, np.int64), np.asarray(starts, np.int64)
        weights, hard, sizes = finite("weights", weights), np.asarray(hard, bool), np.diff(starts)
        consistent = weights.shape == hard.shape == sizes.shape and (sizes >= 0).all()
        if not consistent or starts[0] != 0 or starts[-1] != len(literals):
            raise InputError("starts, weights and hard must describe the same clauses")
        if (weights < 0).any():
            raise InputError("the weight of a clause cannot be negative")
        soft_first = np.argsort(hard, kind="stable")
        literals = literals[np.argsort(np.repeat(hard, sizes), kind="stable")]
        starts = np.concatenate([[0], np.cumsum(sizes[soft_first])])
        weights = np.where(hard, 1.0, weights)[soft_first]
        # A clause costs its weight where every one of its literals is false.
        super().__init__(starts, np.abs(literals) - 1, literals < 0, weights, length, "min")
        self.optimum, self.soft = 0.0, int((~hard).sum())
