"""Sums over pairs of bits: MAXCUT, Ising spin glasses and QUBO."""

import math
from typing import Any, Self

import numpy as np

from linkmix.errors import InputError, whole_number
from linkmix.problems.sums import Sum, finite, rounding
from linkmix.problems.terms import TABLES

_MAX_COMPLETE = 5_000


class Pairwise(Sum):
    """Each pair (i, j) adds its weight times `pattern[2 x_i + x_j]`."""

    pattern: tuple[float, float, float, float]

    def __init__(self, length: int, pairs: Any, weights: Any, direction: str) -> None:
        pairs, self.weights = np.asarray(pairs), finite("weights", weights)
        if self.weights.ndim != 1 or (
            (pairs.size or self.weights.size) and (pairs.shape != (len(self.weights), 2))
        ):
            raise InputError("expected one pair of variables for each weight")
        super().__init__(2 * np.arange(len(self.weights) + 1), pairs.ravel(), length, direction)

    @property
    def edges(self) -> np.ndarray:
        return self.members.reshape(-1, 2).astype(np.int64)

    def term_fields(self) -> dict[str, Any]:
        return {
            "kind": TABLES,
            "weights": self.weights,
            "offsets": np.zeros(len(self.weights), np.int64),
            "tables": np.array(self.pattern, float),
            "rounding": rounding(self.weights),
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
        from scipy import sparse

        entries = sparse.coo_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, float))
        if entries.ndim != 2 or entries.shape[0] != entries.shape[1]:
            raise InputError(f"the matrix must be square, not of shape {entries.shape}")
        pairs = np.stack([entries.row, entries.col], 1)
        super().__init__(entries.shape[0], pairs, entries.data, direction)

    @classmethod
    def from_entries(cls, length: int, pairs: Any, weights: Any, direction: str = "min") -> Self:
        """The sum of w x_i x_j over pairs (i, j), where i may equal j."""
        problem = cls.__new__(cls)
        Pairwise.__init__(problem, length, pairs, weights, direction)
        return problem
