"""Weighted partial MaxSAT."""

from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.problems.numbers import finite
from linkmix.problems.sums import Conjunctions


class MaxSat(Conjunctions):
    """Minimize the weight of falsified soft clauses; each falsified hard clause is a violation.

    Clause c is `literals[starts[c]:starts[c + 1]]`, where k means x[k - 1] = 1 and -k its negation.
    A negative weight is a reward for falsifying its clause.
    """

    optimum_is_bound = True

    def __init__(self, length: int, literals: Any, starts: Any, weights: Any, hard: Any) -> None:
        literals, starts = _integers("literals", literals), _integers("starts", starts)
        hard, sizes = np.asarray(hard, bool), np.diff(starts)
        if np.shape(weights) == hard.shape:  # the weight of a hard clause may be anything
            exact = weights if isinstance(weights, np.ndarray) else np.array(weights, object)
            weights = finite("weights", np.where(hard, 1, exact))
        consistent = np.shape(weights) == hard.shape == sizes.shape and (sizes >= 0).all()
        if not consistent or starts[0] != 0 or starts[-1] != len(literals):
            raise InputError("starts, weights and hard must describe the same clauses")
        soft_first = np.argsort(hard, kind="stable")
        literals = literals[np.argsort(np.repeat(hard, sizes), kind="stable")]
        starts = np.concatenate([[0], np.cumsum(sizes[soft_first])])
        weights = weights[soft_first]
        # A clause costs its weight where every one of its literals is false.
        super().__init__(starts, np.abs(literals) - 1, literals < 0, weights, length, "min")
        self.optimum, self.soft = float(weights[weights < 0].sum()), int((~hard).sum())


def _integers(name: str, numbers: Any) -> np.ndarray:
    given = np.asarray(numbers)
    if given.ndim != 1 or given.dtype.kind not in "iuf" or (given != np.floor(given)).any():
        raise InputError(f"{name} must be one list of whole numbers")
    return given.astype(np.int64, copy=False)
