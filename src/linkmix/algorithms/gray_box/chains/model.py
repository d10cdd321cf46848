"""A constrained sum in the form that chains of changes work on. Its cost is to be minimized."""

from typing import Any, NamedTuple

import numpy as np

from linkmix.algorithms.gray_box.chains.groups import Recoding
from linkmix.algorithms.gray_box.portfolio import Steps
from linkmix.algorithms.gray_box.slots import (
    Rows,
    cells_of,
    first_slots,
    hard_terms,
    spans,
    sparse_matrix,
    stacked,
    table_strides,
)
from linkmix.compiled import Floats, Genes, Indices, Struct, struct
from linkmix.problems.terms import CONJUNCTIONS, Terms
from linkmix.space import GENE

_SPARSEST_TABLE = 64  # cells for each forbidden pair of values
_ENTRY_WORK = 30


@struct
class Sparse(Struct):
    """Row r has `values[k]` in the column `columns[k]`, from `starts[r]` up to `starts[r + 1]`."""

    starts: Indices
    columns: Indices
    values: Floats


@struct
class Model(Struct):
    """The cost of a choice of slots is that of each, of each pair, and of the soft factors.

    A factor's activity is its constant plus the steps of the chosen slots. Its excess is a table's
    entry at that place, or else the distance from its bounds.
    """

    first: Indices  # slot of each variable
    owners: Indices  # of each slot
    linear: Floats
    pairs: Sparse  # symmetric

    steps: Sparse  # a row for each factor
    uses: Sparse  # the same, with a row for each slot
    constants: Floats
    low: Floats
    high: Floats
    tabled: Genes
    tables: Floats
    weights: Floats  # of the excess; for a hard factor, one over its usual step
    products: int  # the factors up to here add to the activity of their parents
    parents: Indices
    hard: int  # the factors from here on must have no excess


class Objective(NamedTuple):
    """The terms over one and two variables, as costs of the genes' slots and of pairs of them."""

    linear: np.ndarray
    pairs: Any

    def recoded(self, recoding: Recoding) -> "Objective":
        """The same over the new slots, with a symmetric matrix that holds each pair twice."""
        substitution, count = recoding.substitution(), len(recoding.owners)
        pairs = substitution.T.tocsr() @ self.pairs @ substitution
        linear = self.linear @ substitution + pairs.diagonal()
        pairs = (pairs + pairs.T).tocsr()
        linear = (linear + pairs[[-1]].toarray()[0])[:-1]
        # Two slots of one variable are never chosen together.
        pairs, owners = pairs[:count, :count], recoding.owners
        pairs.data[np.repeat(owners, np.diff(pairs.indptr)) == owners[pairs.indices]] = 0
        pairs.eliminate_zeros()
        return Objective(linear, pairs)


class _Factors(NamedTuple):
    steps: Any
    constants: np.ndarray
    low: np.ndarray
    high: np.ndarray
    tabled: np.ndarray
    weights: np.ndarray

    def select(self, which: np.ndarray) -> "_Factors":
        return _Factors(*(field[which] for field in self))


def objective_of(terms: Terms, sign: float) -> Steps[Objective]:
    cells = cells_of(terms, np.flatnonzero(np.diff(terms.starts[: terms.soft + 1]) <= 2))
    yield _ENTRY_WORK * len(cells.slots)
    (singles, slots), (doubles, pairs), count = (
        cells.of_arity(1),
        cells.of_arity(2),
        terms.sizes.sum(),
    )
    return Objective(
        np.bincount(slots[:, 0], -sign * cells.values[singles], count),
        sparse_matrix(-sign * cells.values[doubles], pairs[:, 0], pairs[:, 1], (count, count)),
    )


def model_of(
    terms: Terms, sign: float, objective: Objective, rows: Rows, recoding: Recoding
) -> Steps[Model]:
    linear, pairs = objective.recoded(recoding)
    yield _ENTRY_WORK * objective.pairs.nnz
    longer = np.flatnonzero(np.diff(terms.starts[: terms.soft + 1]) > 2)
    soft, products = (_term_factors(terms, each, recoding) for each in (longer, rows.products))
    soft.weights[:] *= -sign
    forbidden, tables, others = _pair_tables(terms, recoding)
    zeros = np.zeros(len(rows.low))
    bounded = _Factors(*recoding.recode(rows.matrix), rows.low, rows.high, zeros, zeros)
    hard = _joined([bounded, forbidden, _term_factors(terms, others, recoding)])
    needed = _can_break(hard, recoding)
    needed[rows.product_rows] = True
    hard = hard.select(np.flatnonzero(needed))
    hard.weights[:] = 1 / _usual_steps(hard)
    factors, first_hard = _joined([products, soft, hard]), len(rows.products) + len(longer)
    yield _ENTRY_WORK * len(terms.variables)
    return Model(
        first=recoding.first.astype(np.uint32),
        owners=recoding.owners.astype(np.uint32),
        linear=linear,
        pairs=_packed(pairs),
        steps=_packed(factors.steps),
        uses=_packed(factors.steps.T.tocsr()),
        constants=factors.constants,
        low=factors.low,
        high=factors.high,
        tabled=factors.tabled.astype(GENE),
        tables=tables,
        weights=factors.weights,
        products=len(rows.products),
        parents=(first_hard + np.cumsum(needed)[rows.product_rows] - 1).astype(np.uint32),
        hard=first_hard,
    )


def _packed(matrix: Any) -> Sparse:
    matrix.sort_indices()
    starts, columns = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
    return Sparse(starts=starts, columns=columns, values=matrix.data)


def _term_factors(terms: Terms, chosen: np.ndarray, recoding: Recoding) -> _Factors:
    """A conjunction's activity counts its matches, and a table's is the place of its entry."""
    first, arities = first_slots(terms.sizes), np.diff(terms.starts)[chosen]
    entries, factor = spans(terms.starts[chosen], arities)
    variables, tabled = terms.variables[entries], terms.kind != CONJUNCTIONS
    shape = len(chosen), first[-1]
    if tabled:
        slots, entry = spans(first[variables], terms.sizes[variables])
        steps = table_strides(terms)[entries][entry] * (slots - first[variables][entry])
        matrix, constants = recoding.recode(sparse_matrix(steps, factor[entry], slots, shape))
        constants += terms.offsets[chosen]
    else:
        slots = first[variables] + terms.wanted[entries]
        matrix, constants = recoding.recode(sparse_matrix(1, factor, slots, shape))
    low, marks = np.full(len(chosen), -np.inf), np.full(len(chosen), tabled)
    return _Factors(matrix, constants, low, arities - 1.0, marks, terms.weights[chosen])


def _pair_tables(terms: Terms, recoding: Recoding) -> tuple[_Factors, np.ndarray, np.ndarray]:
    """One table for all the clauses between two groups, the tables, and the other hard terms."""
    hard, sizes, first = hard_terms(terms), recoding.sizes, recoding.first
    cells = cells_of(terms, hard if terms.kind == CONJUNCTIONS else hard[:0])
    clauses, slots = cells.of_arity(2)
    slots = np.sort(recoding.slots[slots], axis=1)
    ends = recoding.owners[slots]
    usable = (slots[:, 0] >= 0) & (ends[:, 0] != ends[:, 1])
    keys, counts = np.unique(ends[usable] @ [len(sizes), 1], return_counts=True)
    u, v = np.divmod(keys, len(sizes))
    merged = (counts > 2) & (sizes[u] * sizes[v] <= _SPARSEST_TABLE * counts)
    keys, u, v = keys[merged], u[merged], v[merged]
    usable &= np.isin(ends @ [len(sizes), 1], keys)
    offsets = len(terms.tables) + first_slots(sizes[u] * sizes[v])
    tables = np.append(terms.tables, np.zeros(offsets[-1] - offsets[0]))
    table = np.searchsorted(keys, ends[usable] @ [len(sizes), 1])
    row, column = (slots[usable] - first[ends[usable]]).T
    tables[offsets[table] + row * sizes[v[table]] + column] = 1

    both, strides = np.append(u, v), np.append(sizes[v], np.ones(len(v)))
    slots, entry = spans(first[both] + 1, sizes[both] - 1)
    steps, zeros = strides[entry] * (slots - first[both][entry]), np.zeros(len(keys))
    matrix = sparse_matrix(steps, entry % max(len(keys), 1), slots, (len(keys), first[-1]))
    factors = _Factors(matrix, offsets[:-1] + 0.0, zeros, zeros, zeros + 1, zeros)
    return factors, tables, np.delete(hard, clauses[usable])


def _joined(parts: list[_Factors]) -> _Factors:
    steps, *others = zip(*parts, strict=True)
    return _Factors(stacked(list(steps)), *map(np.concatenate, others))


def _can_break(factors: _Factors, recoding: Recoding) -> np.ndarray:
    """Some constraints always hold, such as those that a group's recoding has made true."""
    steps, count = factors.steps, len(factors.low)
    factor, owners = (
        np.repeat(np.arange(count), np.diff(steps.indptr)),
        recoding.owners[steps.indices],
    )
    starts = np.flatnonzero(np.diff(factor * len(recoding.sizes) + owners, prepend=-1))
    complete = np.diff(starts, append=steps.nnz) == recoding.sizes[owners[starts]]
    reach = []
    for extreme in np.minimum, np.maximum:
        each = extreme.reduceat(steps.data, starts)
        each = np.where(complete, each, extreme(each, 0))
        reach.append(factors.constants + np.bincount(factor[starts], each, count))
    return (factors.tabled > 0) | (reach[0] < factors.low) | (reach[1] > factors.high)


def _usual_steps(factors: _Factors) -> np.ndarray:
    totals, counts = abs(factors.steps).sum(axis=1), np.diff(factors.steps.indptr)
    return np.where((factors.tabled > 0) | (counts == 0), 1, totals / np.maximum(counts, 1))
