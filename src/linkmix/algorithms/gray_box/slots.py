"""Sums and constraints as sparse matrices over slots. A slot is one value of one variable."""

from typing import Any, NamedTuple

import numpy as np

from linkmix.problems.terms import CONJUNCTIONS, Terms, table_sizes
from linkmix.space.linear import VALUE, Linear
from linkmix.space.rules import Rules


def first_slots(sizes: np.ndarray) -> np.ndarray:
    """The slot of each variable's first value, and then the number of all slots."""
    return np.append(0, np.cumsum(sizes))


def spans(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All numbers of the ranges that have these starts and lengths, and the range of each."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners], owners


def sparse_matrix(values: Any, rows: Any, columns: Any, shape: tuple[int, int]) -> Any:
    """A SciPy array by rows, in which values at the same place add up."""
    from scipy import sparse  # slow to import, and most runs never need it

    values = np.broadcast_to(np.asarray(values, float), np.shape(rows))
    return sparse.csr_array((values, (rows, columns)), shape)


def stacked(matrices: list) -> Any:
    from scipy import sparse

    return sparse.vstack(matrices, format="csr")


class Cells(NamedTuple):
    """Cell c has `values[c]` where the slots from `starts[c]` up to `starts[c + 1]` are chosen."""

    starts: np.ndarray
    slots: np.ndarray
    values: np.ndarray
    terms: np.ndarray  # that each is part of

    @property
    def arities(self) -> np.ndarray:
        return np.diff(self.starts)

    def of_arity(self, arity: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the cells with so many slots, and a row of slots for each."""
        chosen = np.flatnonzero(self.arities == arity)
        return chosen, self.slots[self.starts[chosen, None] + np.arange(arity)]


def count_cells(terms: Terms, chosen: np.ndarray) -> int:
    """The most cells that `cells_of` can give."""
    if terms.kind == CONJUNCTIONS:
        return len(chosen)
    return int(table_sizes(terms.starts, terms.sizes[terms.variables])[chosen].sum())


def cells_of(terms: Terms, chosen: np.ndarray, baseline: np.ndarray | None = None) -> Cells:
    """The chosen terms as conjunctions. A table has one for each entry off its baseline or zero."""
    first, owners, values = first_slots(terms.sizes), chosen, terms.weights[chosen]
    if terms.kind != CONJUNCTIONS:
        sizes = table_sizes(terms.starts, terms.sizes[terms.variables])[chosen]
        places, table = spans(terms.offsets[chosen], sizes)
        values = values[table] * terms.tables[places]
        if baseline is not None:
            values -= baseline[table]
        kept = np.flatnonzero(values)
        owners, values = chosen[table[kept]], values[kept]
        places = places[kept] - terms.offsets[owners]
    arities = terms.starts[owners + 1] - terms.starts[owners]
    entries, cell = spans(terms.starts[owners], arities)
    variables = terms.variables[entries]
    if terms.kind == CONJUNCTIONS:
        genes = terms.wanted[entries]
    else:
        genes = places[cell] // table_strides(terms)[entries] % terms.sizes[variables]
    return Cells(first_slots(arities), first[variables] + genes, values, owners)


def table_strides(terms: Terms) -> np.ndarray:
    """For each entry, how far apart its table keeps consecutive values of its variable."""
    strides, arities = np.ones(len(terms.variables), np.int64), np.diff(terms.starts)
    for back in range(1, terms.arity):
        entries = terms.starts[1:][arities > back] - back
        strides[entries - 1] = strides[entries] * terms.sizes[terms.variables[entries]]
    return strides


class Rows(NamedTuple):
    """The chosen slots' coefficients in row r must sum to between `low[r]` and `high[r]`.

    A row that is not linear also counts terms over several variables: `products[k]` is in the row
    `product_rows[k]`.
    """

    matrix: Any
    low: np.ndarray
    high: np.ndarray
    products: np.ndarray = np.empty(0, np.int64)
    product_rows: np.ndarray = np.empty(0, np.int64)


def rows_of(terms: Terms, rules: Rules | None = None) -> Rows:
    """The problem's own bounds, and then the linear rules."""
    count, first = len(terms.low), first_slots(terms.sizes)
    bounded, rows = spans(terms.ends[:-1], np.diff(terms.ends))
    cells = cells_of(terms, bounded)
    (constants, _), (singles, slots) = cells.of_arity(0), cells.of_arity(1)
    matrix = sparse_matrix(cells.values[singles], rows[singles], slots[:, 0], (count, first[-1]))
    shift = np.bincount(rows[constants], cells.values[constants], count)
    low, high, products = terms.low - shift, terms.high - shift, cells.arities > 1
    if rules:
        linear = rules.linear
        matrix = stacked([matrix, _rule_matrix(linear, first)])
        low, high = np.r_[low, linear.low - linear.slack], np.r_[high, linear.high + linear.slack]
    return Rows(matrix, low, high, bounded[products], rows[products])


def _rule_matrix(linear: Linear, first: np.ndarray) -> Any:
    counts = linear.counted != VALUE
    sizes = np.where(counts, 1, linear.sizes[linear.variables])
    genes, entry = spans(np.where(counts, linear.counted, 0), sizes)
    variables = linear.variables[entry]
    values = np.where(counts[entry], 1, linear.values[linear.value_starts[variables] + genes])
    entries = linear.weights[entry] * values, linear.row_of[entry], first[variables] + genes
    matrix = sparse_matrix(*entries, (len(linear.low), first[-1]))
    matrix.eliminate_zeros()
    return matrix


def hard_terms(terms: Terms) -> np.ndarray:
    """The terms that are constraints by themselves."""
    return np.arange(terms.soft, terms.soft if len(terms.low) else len(terms.weights))
