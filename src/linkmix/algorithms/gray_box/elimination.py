"""Bucket elimination (Dechter 1999): the exact optimum, where terms form a thin graph."""

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors, factors_of, row_at, step
from linkmix.algorithms.gray_box.ordering import MAX_TABLE, Ordering, plan
from linkmix.algorithms.gray_box.pacing import paced, with_room
from linkmix.compiled import Floats, Genes, Ints, Struct, helper, kernel, struct
from linkmix.engine import Population, Search, evaluate
from linkmix.engine.jobs import run_lanes
from linkmix.engine.lane import DONE, WORKED, Lane
from linkmix.problems.extremes import hidden_difference, ranges
from linkmix.problems.terms import Terms
from linkmix.tolerance import EXACT

PROVED = "proved optimal by exact elimination"
INFEASIBLE = "proved infeasible by exact elimination"
BLURRED = "solved by elimination, up to the small terms that a float of this size loses"
_AT_ONCE = 2**25  # additions; a longer elimination lets a short run climb first


class Exact:
    """Decides when to plan and when to eliminate, so that neither outweighs the search so far."""

    def __init__(self, terms: Terms, sign: float, climbed: bool) -> None:
        self._factors = factors = factors_of(terms, sign)
        self._entries = len(terms.variables)
        self._free = 2**16 + 16 * (len(factors.tables) + self._entries)
        self._ordering: Ordering | None = None
        self._due, self._climbed = 0, climbed
        # The first plan allows only tables little larger than the terms, and so fails quickly.
        bits = terms.arity * int(terms.sizes.max() - 1).bit_length()
        self._limits = sorted({min(4 << min(bits, 64), MAX_TABLE), MAX_TABLE})
        hard = len(terms.weights) - terms.soft
        if hard and hard_weight(factors) * (hard + 1) >= EXACT:  # floats would blur the costs
            self._limits = []

    def attempt(self, best: Population, evaluations: int) -> Search[str | None]:
        """Evaluate an optimal solution and say what it proves, if that is affordable by now."""
        while self._limits and not self._ordering and evaluations >= self._due:
            self._ordering = yield from plan(self._factors, self._limits.pop(0), best)
            self._due = 100 * (self._entries - 1000)
        allowed = self._free + 4 * evaluations if self._climbed else min(self._free, _AT_ONCE)
        self._climbed = True
        if not self._ordering or self._ordering.work > allowed:
            return None
        x = yield from eliminate(self._factors, self._ordering, best)
        feasibility, value = (yield from evaluate(x[None])).member(0).score
        if feasibility < 0:
            return INFEASIBLE
        return BLURRED if hidden_difference(self._factors.terms, value) else PROVED


def eliminate(factors: Factors, ordering: Ordering, near: Population) -> Search[np.ndarray]:
    """An optimal solution; where there are several, one that tends to differ from `near`."""
    x = near.solutions[0]
    extended, count = ordering.factors, ordering.first + ordering.count
    entries = extended.starts[count]
    extended.strides = yield from with_room(factors.strides, entries, near)
    extended.marked = yield from with_room(factors.marked, entries, near)
    extended.offsets = yield from with_room(factors.offsets[: ordering.first], count, near)
    extended.weights = np.concatenate([factors.weights, np.ones(ordering.count)])
    if factors.terms.soft < ordering.first:
        extended.weights[factors.terms.soft : ordering.first] = -hard_weight(factors)
    room = len(factors.tables) + ordering.cells // 2
    extended.tables = yield from with_room(factors.tables, room, near)
    work = _Work(
        ordering=ordering,
        x=x.copy(),
        free=len(factors.tables),
        table=np.empty(ordering.largest),
        rows=np.empty(ordering.largest, np.int64),
        entries=np.full(len(x), -1),
    )
    yield from run_lanes(near, _solve, work)
    return work.x


def hard_weight(factors: Factors) -> float:
    """More than all soft terms together can change, so that feasibility comes first."""
    return float(ranges(factors.terms).clip(max=EXACT).sum() + 1)


@struct
class _Work(Struct):
    ordering: Ordering
    x: Genes
    free: int  # where the next message's table goes
    cells: int  # of that message
    factor: int  # the next one to add to the bucket's table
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
def _open_bucket(ordering: Ordering, work: _Work, position: int) -> int:
    """Lay out the message, and clear the bucket's table. Return the message's number of cells."""
    factors, sizes, table = ordering.factors, ordering.factors.terms.sizes, work.table
    message, cells = ordering.first + position, 1
    for entry in range(factors.starts[message], factors.starts[message + 1]):
        factors.strides[entry], factors.marked[entry] = cells, -1
        cells *= sizes[factors.variables[entry]]
    for cell in range(cells * sizes[ordering.order[position]]):
        table[cell] = 0
    return cells


@helper
def _send_message(ordering: Ordering, work: _Work, position: int, cells: int) -> None:
    factors, table = ordering.factors, work.table
    factors.offsets[ordering.first + position] = work.free
    for cell in range(cells):
        best = table[cell]
        for value in range(1, factors.terms.sizes[ordering.order[position]]):
            best = max(best, table[value * cells + cell])
        factors.tables[work.free + cell] = best
    work.free += cells


@kernel
def _solve(work: _Work, lane: Lane) -> int:
    """Go on at the bucket `lane.cursor`, which is open if `work.cells` is not zero."""
    ordering = work.ordering
    for position in range(lane.cursor, ordering.count):
        if work.cells == 0:
            work.cells, work.factor = (
                _open_bucket(ordering, work, position),
                ordering.buckets[position],
            )
        size = ordering.factors.terms.sizes[ordering.order[position]]
        while work.factor >= 0:
            _add_factor(ordering, work, position, work.factor)
            work.factor = ordering.next_in_bucket[work.factor]
            lane.counter = paced(lane, lane.counter + 2 * work.cells * size)
            if lane.trial.overdue:
                lane.cursor = position
                return WORKED
        _send_message(ordering, work, position, work.cells)
        work.cells = 0
    _choose_values(ordering, work.x)
    return DONE


@helper
def _choose_values(ordering: Ordering, x: Genes) -> None:
    factors = ordering.factors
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
