"""Sums over pairs of bits: MAXCUT, Ising spin glasses and QUBO."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np

from linkmix.errors import InputError, whole_number
from linkmix.problems.numbers import Precision, finite, floats, precision_of
from linkmix.problems.sums import Sum
from linkmix.problems.terms import TABLES

_MAX_COMPLETE = 5_000


class Pairwise(Sum):
    """Each pair (i, j) adds its weight times `pattern[2 x_i + x_j]`."""

    pattern: tuple[float, float, float, float]
    _arity = 2

    def __init__(self, length: int, pairs: Any, weights: Any, direction: str) -> None:
        pairs, self.weights = np.asarray(pairs), floats("weights", weights)
        if self.weights.ndim != 1 or (
            (pairs.size or self.weights.size) and (pairs.shape != (len(self.weights), 2))
        ):
            raise InputError("expected one pair of variables for each weight")
        super().__init__(np.arange(0, pairs.size + 1, 2), pairs.ravel(), length, direction)
        if not math.isfinite(self._precision.largest):
            raise InputError("weights must be finite numbers")

    @cached_property
    def _precision(self) -> Precision:
        return precision_of(self.weights, len(self.weights))

    @property
    def edges(self) -> np.ndarray:
        return self.members.reshape(-1, 2).astype(np.int64)

    def term_fields(self) -> dict[str, Any]:
        return {
            "kind": TABLES,
            "weights": self.weights,
            "offsets": np.zeros(len(self.weights), np.int64),
            "tables": np.array(self.pattern, float),
            **self._precision._asdict(),
        }


class MaxCut(Pairwise):
    """Maximize the weight of the edges whose ends differ. Vertices count from 0."""

    pattern = (0, 1, 1, 0)

    def __init__(self, length: int, edges: Any, weights: Any) -> None:
        super().__init__(length, edges, weights, "max")

    @classmethod
    def random(cls, length: int, seed: int = 0) -> Self:
        """A complete graph with weights 1 to 5."""
        length = whole_number("the size of a complete graph", length, 2, _MAX_COMPLETE)
        edges = np.transpose(np.triu_indices(length, 1))
        return cls(length, edges, np.random.default_rng(seed).integers(1, 6, len(edges)))


class Ising(Pairwise):
    """Minimize the energy -sum J s_i s_j, with spins s = 2x - 1."""

    pattern = (-1, 1, 1, -1)

    def __init__(
        self, length: int, edges: Any, couplings: Any, optimum: float | None = None
    ) -> None:
        super().__init__(length, edges, couplings, "min")
        self.optimum = optimum

    @property
    def couplings(self) -> np.ndarray:
        return self.weights

    @classmethod
    def random(cls, length: int, seed: int = 0) -> Self:
        """A square torus with couplings of +1 and -1."""
        side = math.isqrt(whole_number("the number of spins", length, 9, 1_000_000))
        if side * side != length:
            raise InputError(f"a square torus needs a square number of spins, not {length}")
        grid = np.arange(length).reshape(side, side)
        edges = np.concatenate(
            [np.stack([grid.ravel(), np.roll(grid, -1, axis).ravel()], 1) for axis in (1, 0)]
        )
        return cls(length, edges, np.random.default_rng(seed).choice([-1, 1], len(edges)))


class Quadratic(Pairwise):
    """x'Qx over bits (QUBO), for a NumPy or SciPy sparse matrix Q."""

    pattern = (0, 0, 0, 1)

    def __init__(self, matrix: Any, direction: str = "min") -> None:
        if hasattr(matrix, "tocoo"):
            entries = matrix.tocoo()
            length = _side(entries.shape)
            pairs, weights = np.stack([entries.row, entries.col], 1), entries.data
        else:
            if getattr(matrix, "dtype", None) != np.float64:
                matrix = finite("weights", matrix)
            length, (pairs, weights) = _side(matrix.shape), _nonzero(np.asarray(matrix))
        super().__init__(length, pairs, weights, direction)

    @classmethod
    def from_entries(
        cls, length: int, pairs: Any, weights: Any, direction: str = "min", offset: float = 0.0
    ) -> Self:
        """The offset plus the sum of w x_i x_j over pairs (i, j), where i may equal j."""
        problem = cls.__new__(cls)
        if offset:
            problem.offset = finite("the offset", offset).item()
        Pairwise.__init__(problem, length, pairs, weights, direction)
        return problem


def _side(shape: tuple[int, ...]) -> int:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"the matrix must be square, not of shape {shape}")
    return shape[0]


def _nonzero(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places and the values of the entries that are not zero, row by row."""
    present = matrix != 0
    pairs = np.empty((np.count_nonzero(present), 2), np.uint32)
    indices = np.arange(len(matrix), dtype=np.uint32)
    pairs[:, 0] = np.repeat(indices, present.sum(1))
    pairs[:, 1] = np.broadcast_to(indices, matrix.shape)[present]
    return pairs, matrix.ravel() if present.all() else matrix[present]
