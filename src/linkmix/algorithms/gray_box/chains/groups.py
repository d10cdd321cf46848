"""Bits of which exactly one is set, found in clauses and rows, and recoded as one variable."""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.slots import (
    Rows,
    cells_of,
    first_slots,
    hard_terms,
    spans,
    sparse_matrix,
)
from linkmix.problems.terms import CONJUNCTIONS, Terms, by_term
from linkmix.space import GENE


def groups_in_clauses(terms: Terms) -> list[np.ndarray]:
    """The hard clauses that ask for one of some bits, of which other clauses forbid every pair."""
    if terms.kind != CONJUNCTIONS or (terms.sizes != 2).any():
        return []
    cells, length = cells_of(terms, hard_terms(terms)), len(terms.sizes)
    (bits, values), (_, pairs) = np.divmod(cells.slots, 2), cells.of_arity(2)
    pairs = np.sort(pairs[(pairs % 2).all(1)] // 2, axis=1)
    forbidden = np.append(np.sort(pairs @ [length, 1]), length**2)
    rivals, arities = np.bincount(pairs.ravel(), minlength=length), cells.arities
    fits = (values == 0) & (rivals[bits] >= np.repeat(arities, arities) - 1)
    groups = []
    for c in np.flatnonzero((by_term(cells.starts, fits) == arities) & (arities > 2)):
        group = np.unique(bits[cells.starts[c] : cells.starts[c + 1]])
        keys = (group[:, None] * length + group)[group[:, None] < group]
        if (forbidden[np.searchsorted(forbidden, keys)] == keys).all():
            groups.append(group)
    return groups


def groups_in_rows(rows: Rows, sizes: np.ndarray) -> list[np.ndarray]:
    """The rows that hold just where one of their bits is set."""
    plain = Recoding(sizes, [])
    matrix, constants = plain.recode(rows.matrix)
    starts, counts = matrix.indptr, np.diff(matrix.indptr)
    variables = plain.owners[matrix.indices]
    step = np.append(matrix.data, 0)[starts[:-1]]
    alike = (matrix.data == np.repeat(step, counts)) & (sizes[variables] == 2)
    none, one, two = (
        (rows.low <= constants + k * step) & (constants + k * step <= rows.high) for k in range(3)
    )
    chosen = (by_term(starts, alike) == counts) & (counts > 1) & one & ~none & ~two
    chosen[rows.product_rows] = False
    return [variables[starts[r] : starts[r + 1]] for r in np.flatnonzero(chosen)]


class Recoding:
    """New variables: one for each of as many groups as do not overlap, and each other gene."""

    def __init__(self, sizes: np.ndarray, groups: list[np.ndarray]) -> None:
        self.grouped, disjoint = np.zeros(len(sizes), bool), []
        for group in sorted(groups, key=len, reverse=True):
            if not self.grouped[group].any():
                self.grouped[group] = True
                disjoint.append(group)
        self._bits = np.concatenate([np.empty(0, np.int64), *disjoint])  # one for each early slot
        self._others = np.flatnonzero(~self.grouped)
        self._groups = len(disjoint)
        self.sizes = np.append(np.array([*map(len, disjoint)], np.int64), sizes[self._others])
        self.first = first_slots(self.sizes)
        self.owners = np.repeat(np.arange(len(self.sizes)), self.sizes)  # of each slot

        # The new slot of each gene's value. That of a grouped bit's 0 is not used.
        zero = np.empty(len(sizes), np.int64)
        zero[self._bits] = np.arange(len(self._bits)) - 1
        zero[self._others] = self.first[self._groups : -1]
        self.slots, genes = spans(zero, sizes)
        self._cleared = first_slots(sizes)[:-1][sizes == 2]
        self.slots[self._cleared] = np.where(self.grouped[genes], -1, self.slots)[self._cleared]

    def substitution(self) -> Any:
        """A matrix that writes each old slot in the new ones, and a last column for a constant.

        A bit's 0 is written as one minus its 1, which keeps everything over bits sparse.
        """
        old, count, cleared = np.arange(len(self.slots)), len(self.owners), self._cleared
        values, columns = np.ones(len(old)), self.slots.copy()
        values[cleared], columns[cleared] = -1, columns[cleared + 1]
        ones, constant = np.ones(len(cleared)), np.full(len(cleared), count)
        entries = np.r_[values, ones], np.r_[old, cleared], np.r_[columns, constant]
        return sparse_matrix(*entries, (len(old), count + 1))

    def recode(self, matrix: Any) -> tuple[Any, np.ndarray]:
        """Rows over the old slots as rows over the new ones, and the constant of each."""
        product = matrix @ self.substitution()
        matrix = product[:, :-1]
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix, product[:, [-1]].toarray()[:, 0]

    def encode(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The chosen slots. In a group without exactly one bit set, chance decides."""
        draws = x[self._bits] + rng.random(len(self._bits))
        ranked = np.lexsort((-draws, self.owners[: len(draws)]))
        chosen = ranked[self.first[: self._groups]]
        return np.append(chosen, self.first[self._groups : -1] + x[self._others])

    def decode(self, chosen: np.ndarray) -> np.ndarray:
        x = np.zeros(len(self.grouped), GENE)
        x[self._bits[chosen[: self._groups]]] = 1
        x[self._others] = (chosen - self.first[:-1])[self._groups :]
        return x
