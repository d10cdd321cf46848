"""Bucket elimination (Dechter 1999): the exact optimum, where terms form a thin graph."""

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors, row_at, step
from linkmix.algorithms.gray_box.ordering import MAX_TABLE, Ordering, plan, with_room
from linkmix.compiled import Floats, Genes, Ints, Struct, helper, kernel, struct


class Exact:
    """Decides when to plan and when to eliminate, so that neither outweighs the search so far."""

    def __init__(self, factors: Factors) -> None:
        terms, self._factors, self._entries = factors.terms, factors, len(factors.variables)
        self._free = 2**16 + 16 * (len(factors.tables) + self._entries)
        self._ordering: Ordering | None = None
        self._due = 0
        # The first plan allows only tables little larger than the terms, and so fails quickly.
        bits = int(np.diff(terms.starts).max(initial=0)) * int(terms.sizes.max() - 1).bit_length()
        self._limits = sorted({min(4 << min(bits, 64), MAX_TABLE), MAX_TABLE})
        hard = len(terms.weights) - terms.soft
        if hard and hard_weight(factors) * (hard + 1) >= 2**53:  # floats would blur the costs
            self._limits = []

    def affordable(self, evaluations: int) -> Ordering | None:
        while self._limits and not self._ordering and evaluations >= self._due:
            self._ordering = plan(self._factors, self._limits.pop(0))
            self._due = 100 * (self._entries - 1000)
        ordering = self._ordering
        return ordering if ordering and ordering.work <= self._free + 4 * evaluations else None


def eliminate(factors: Factors, ordering: Ordering, x: np.ndarray) -> np.ndarray:
    """An optimal solution; where there are several, one that tends to differ from x."""
    extended, count = ordering.factors, ordering.first + ordering.count
    entries = extended.starts[count]
    extended.strides = with_room(factors.strides, entries)
    extended.marked = with_room(factors.marked, entries)
    extended.offsets = with_room(factors.offsets[: ordering.first], count)
    extended.weights = np.concatenate([factors.weights, np.ones(ordering.count)])
    extended.weights[factors.terms.soft : ordering.first] = -hard_weight(factors)
    extended.tables = with_room(factors.tables, len(factors.tables) + ordering.cells // 2)
    work = _Work(
        x=x.copy(),
        free=len(factors.tables),
        table=np.empty(ordering.largest),
        rows=np.empty(ordering.largest, np.int64),
        entries=np.full(len(x), -1),
    )
    _solve.run(ordering, work)
    return work.x


def hard_weight(factors: Factors) -> float:
    """More than all soft conjunctions together, so that feasibility comes first."""
    terms = factors.terms
    return float(np.abs(terms.weights[: terms.soft]).sum() + 1)


@struct
class _Work(Struct):
    x: Genes
    free: int  # where the next message's table goes
    table: Floats
    rows: Ints
    entries: Ints  # of the factor at hand, for each variable; -1 for none


@helper
def _add_factor(ordering: Ordering, work: _Work, position: int, factor: int) -> None:
    """Add a factor to the bucket's table, whose axes are the message's and then the variable."""
    factors, rows, sizes = ordering.factors, work.rows, ordering.factors.terms.sizes
    rows[0], cells = factors.offsets[factor], 1
    for entry in range(factors.starts[factor], factors.starts[factor + 1]):
        u = factors.variables[entry]
        if sizes[u] == 1:
            rows[0] += step(factors, entry, 0)
        elif factors.strides[entry]:
            work.entries[u] = entry
    start, stop = factors.starts[ordering.first + position : ordering.first + position + 2]
    for axis in range(start, stop + 1):
        u = factors.variables[axis] if axis < stop else ordering.order[position]
        entry, work.entries[u] = work.entries[u], -1
        for value in range(sizes[u] - 1, -1, -1):
            shift, at = step(factors, entry, value) if entry >= 0 else 0, np.uint64(value * cells)
            for cell in range(np.uint64(cells)):
                rows[at + cell] = rows[cell] + shift
        cells *= sizes[u]
    weight, table, tables = factors.weights[factor], work.table, factors.tables
    for cell in range(np.uint64(cells)):
        table[cell] += weight * tables[np.uint64(rows[cell])]


@helper
def _send_message(ordering: Ordering, work: _Work, position: int) -> None:
    factors, sizes, table = ordering.factors, ordering.factors.terms.sizes, work.table
    message, size, cells = ordering.first + position, sizes[ordering.order[position]], 1
    for entry in range(factors.starts[message], factors.starts[message + 1]):
        factors.strides[entry], factors.marked[entry] = cells, -1
        cells *= sizes[factors.variables[entry]]
    for cell in range(cells * size):
        table[cell] = 0
    factor = ordering.buckets[position]
    while factor >= 0:
        _add_factor(ordering, work, position, factor)
        factor = ordering.next_in_bucket[factor]
    factors.offsets[message] = work.free
    for cell in range(cells):
        best = table[cell]
        for value in range(1, size):
            best = max(best, table[value * cells + cell])
        factors.tables[work.free + cell] = best
    work.free += cells


@kernel
def _solve(ordering: Ordering, work: _Work) -> int:
    factors, x = ordering.factors, work.x
    for position in range(ordering.count):
        _send_message(ordering, work, position)
    for position in range(ordering.count - 1, -1, -1):
        v, best = ordering.order[position], -np.inf
        chosen = x[v]
        for _ in range(factors.terms.sizes[v]):  # the old value comes last, so ties move on
            x[v] = (x[v] + 1) % factors.terms.sizes[v]
            total, factor = 0.0, ordering.buckets[position]
            while factor >= 0:
                total += factors.weights[factor] * factors.tables[row_at(factors, factor, x)]
                factor = ordering.next_in_bucket[factor]
            if total > best:
                chosen, best = x[v], total
        x[v] = chosen
    return 0
