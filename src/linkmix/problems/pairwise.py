"""Sums over pairs of bits: MAXCUT, Ising spin glasses and QUBO."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from numbers import Integral
from typing import Any, Self

import numpy as np

from linkmix.errors import InputError, whole_number
from linkmix.problems.numbers import Precision, finite, floats, precision_of
from linkmix.problems.sums import Sum
from linkmix.problems.terms import TABLES
from linkmix.space import MAX_VARIABLES, Choice, SpaceLike

_MAX_COMPLETE = 5_000


class Pairwise(Sum):
    """Each pair (i, j) adds its weight times `pattern[2 x_i + x_j]`."""

    pattern: tuple[float, ...]
    _arity = 2

    def __init__(self, space: SpaceLike, pairs: Any, weights: Any, direction: str) -> None:
        pairs, self.weights = np.asarray(pairs), floats("weights", weights)
        if self.weights.ndim != 1 or (
            (pairs.size or self.weights.size) and (pairs.shape != (len(self.weights), 2))
        ):
            raise InputError("expected one pair of variables for each weight")
        super().__init__(np.arange(0, pairs.size + 1, 2), pairs.ravel(), space, direction)
        if not math.isfinite(self._precision.largest):
            raise InputError("weights must be finite numbers")

    @classmethod
    def from_entries(
        cls,
        length: SpaceLike,
        pairs: Any,
        weights: Any,
        direction: str = "min",
        offset: float = 0.0,
    ) -> Self:
        """The offset plus a term for each pair (i, j), where i may equal j."""
        problem = cls.__new__(cls)
        if offset:
            problem.offset = finite("the offset", offset).item()
        Pairwise.__init__(problem, length, pairs, weights, direction)
        return problem

    @cached_property
    def _precision(self) -> Precision:
        return precision_of(self.weights, len(self.weights))

    @property
    def edges(self) -> np.ndarray:
        return self.members.reshape(-1, 2).astype(np.int64)

    def triangle(self) -> tuple[Any, float]:
        """An upper triangular SciPy array Q and a constant c, such that the value is x'Qx + c."""
        from scipy import sparse

        terms, (i, j) = self.terms(), self.edges.T
        f00, f01, f10, f11 = (terms.weights * terms.tables[terms.offsets + k] for k in range(4))
        entries = np.concatenate([f10 - f00, f01 - f00, (f11 - f10) - (f01 - f00)])
        places = np.r_[i, j, np.minimum(i, j)], np.r_[i, j, np.maximum(i, j)]
        matrix = sparse.csr_array((entries, places), (self.length, self.length))
        matrix.eliminate_zeros()
        return matrix, float(f00.sum() + self.offset)

    def term_fields(self) -> dict[str, Any]:
        return {
            "kind": TABLES,
            "weights": self.weights,
            "offsets": np.zeros(len(self.weights), np.int64),
            "tables": np.array(self.pattern, float),
            **self._precision._asdict(),
        }


class MaxCut(Pairwise):
    """Maximize the weight of the edges whose ends differ. Vertices count from 0.

    `MaxCut(graph)` takes a networkx graph, in which an edge without a "weight" counts 1.
    """

    pattern = (0, 1, 1, 0)

    def __init__(self, length: Any, edges: Any = None, weights: Any = None) -> None:
        if hasattr(length, "nodes") and edges is None and weights is None:
            listed = list(length.edges(data="weight", default=1))
            space, edges = _numbered(length.nodes, [edge[:2] for edge in listed], len(length))
            length, weights = space, [edge[2] for edge in listed]
        elif edges is None or weights is None:
            raise InputError("MaxCut takes a networkx graph, or a length, edges and weights")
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


class SpinSum(Pairwise):
    """The sum of w s_i s_j over spins s = 2x - 1, in which a pair (i, i) adds w s_i."""

    pattern = (1, -1, -1, 1, -1, 0, 0, 1)  # the second half is for the pairs (i, i)

    def term_fields(self) -> dict[str, Any]:
        return super().term_fields() | {"offsets": 4 * (self.members[::2] == self.members[1::2])}


class Quadratic(Pairwise):
    """x'Qx over bits (QUBO), for a NumPy or SciPy sparse matrix Q, or a dict {(i, j): weight}."""

    pattern = (0, 0, 0, 1)

    def __init__(self, matrix: Any, direction: str = "min") -> None:
        length: SpaceLike
        if hasattr(matrix, "tocoo"):
            entries = matrix.tocoo()
            length = _side(entries.shape)
            pairs, weights = np.stack([entries.row, entries.col], 1), entries.data
        elif isinstance(matrix, Mapping):
            for key in matrix:
                if not isinstance(key, tuple) or len(key) != 2:
                    raise InputError(f"each key must be a pair of variables, not {key!r:.80}")
            length, pairs = _numbered(chain.from_iterable(matrix), matrix, MAX_VARIABLES)
            weights = list(matrix.values())
        else:
            if getattr(matrix, "dtype", None) != np.float64:
                matrix = finite("weights", matrix)
            length, (pairs, weights) = _side(matrix.shape), _nonzero(np.asarray(matrix))
        super().__init__(length, pairs, weights, direction)


def _numbered(labels: Iterable, pairs: Iterable, limit: int) -> tuple[SpaceLike, np.ndarray]:
    """A space and the pairs as numbers. Labels that count from 0 up to the limit are indices."""
    space = dict.fromkeys(labels, Choice([0, 1]))
    if all(isinstance(label, Integral) and 0 <= int(label) < limit for label in space):
        return int(max(space, default=-1)) + 1, np.array(list(pairs), np.int64)
    numbers = {label: number for number, label in enumerate(space)}
    return space, np.array([(numbers[u], numbers[v]) for u, v in pairs], np.int64)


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
