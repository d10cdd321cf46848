"""An order in which to eliminate all variables: those with the smallest tables first."""

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors
from linkmix.compiled import Indices, Ints, Struct, helper, kernel, struct

MAX_TABLE = 2**20  # cells
MAX_CELLS = 2**25  # in all tables: 130 MB of messages
MAX_WORK = 2**29  # additions, which nothing interrupts: under a second
_FREE, _QUEUED, _ELIMINATED = range(3)


@struct
class Ordering(Struct):
    """Eliminating `order[p]` replaces its bucket's factors by a message, factor `first + p`."""

    factors: Factors  # with room for the messages
    first: int
    order: Indices
    count: int
    status: Ints
    buckets: Ints  # a linked list of factors for each position; -1 ends it
    next_in_bucket: Ints  # -2 for a factor that is in none yet
    cells: int
    largest: int
    work: int

    first_limit: int
    limit: int
    remaining: Indices
    heads: Ints  # a linked list of entries for each variable
    next_entry: Ints
    owners: Ints
    stamps: Ints
    stamp: int
    stack: Indices


def plan(factors: Factors, limit: int) -> Ordering | None:
    """None if the interaction graph is too tangled for tables of `limit` cells, a power of two."""
    terms, sizes, first = factors.terms, factors.terms.sizes, len(factors.weights)
    open_uses = terms.use_starts[:-1][(sizes > 1) & (np.diff(terms.use_starts) > 0)]
    # In the order of the terms, so that memory is read in sequence however they are numbered.
    variables = terms.variables[np.sort(terms.use_entries[open_uses])]
    count = len(variables)
    room = len(factors.variables) + (count + 1) * limit.bit_length()
    extended = Factors(
        terms=factors.terms,
        starts=with_room(factors.starts, first + count + 1),
        variables=with_room(factors.variables, room),
    )
    ordering = Ordering(
        factors=extended,
        first=first,
        order=np.empty(count, np.uint32),
        status=np.full(len(sizes), _FREE),
        buckets=np.full(count, -1),
        next_in_bucket=np.full(first + count, -2),
        # No variable can go with a table smaller than those of its terms.
        first_limit=min(2 ** int(np.diff(factors.starts).min(initial=20).clip(1)), limit),
        limit=limit,
        remaining=variables,
        heads=np.full(len(sizes), -1),
        next_entry=np.empty(room, np.int64),
        owners=np.empty(room, np.int64),
        stamps=np.zeros(len(sizes), np.int64),
        stack=np.empty(count, np.uint32),
    )
    return ordering if _order.run(ordering) else None


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    larger = np.empty(size, array.dtype)
    larger[: len(array)] = array
    return larger


@helper
def _link(ordering: Ordering, factor: int) -> None:
    factors = ordering.factors
    for entry in range(factors.starts[factor], factors.starts[factor + 1]):
        v = factors.variables[entry]
        ordering.owners[entry], ordering.next_entry[entry] = factor, ordering.heads[v]
        ordering.heads[v] = entry


@helper
def _eliminate(ordering: Ordering, v: int, limit: int) -> bool:
    """Give v the next position, if the table over it and its neighbours is within the limit."""
    factors, sizes, message = ordering.factors, ordering.factors.terms.sizes, ordering.count
    ordering.stamp += 1
    ordering.stamps[v], cells = ordering.stamp, sizes[v]
    end, use = factors.starts[ordering.first + message], ordering.heads[v]
    while use >= 0:
        factor, use = ordering.owners[use], ordering.next_entry[use]
        if ordering.next_in_bucket[factor] != -2:
            continue
        for entry in range(factors.starts[factor], factors.starts[factor + 1]):
            u = factors.variables[entry]
            if sizes[u] > 1 and ordering.stamps[u] != ordering.stamp:
                cells *= sizes[u]
                if cells > limit:
                    return False
                ordering.stamps[u], factors.variables[end] = ordering.stamp, u
                end += 1
    use = ordering.heads[v]
    while use >= 0:
        factor, use = ordering.owners[use], ordering.next_entry[use]
        if ordering.next_in_bucket[factor] == -2:
            ordering.next_in_bucket[factor] = ordering.buckets[message]
            ordering.buckets[message] = factor
            ordering.work += cells
    factors.starts[ordering.first + message + 1] = end
    ordering.order[message], ordering.status[v] = v, _ELIMINATED
    ordering.count, ordering.cells = message + 1, ordering.cells + cells
    ordering.largest = max(ordering.largest, cells)
    return True


@kernel
def _order(ordering: Ordering) -> int:
    factors, status, remaining = ordering.factors, ordering.status, ordering.remaining
    stack, left, limit, linked = ordering.stack, len(remaining), ordering.first_limit, 0
    while left:
        for top in range(left):
            stack[top], status[remaining[top]] = remaining[top], _QUEUED
        top = left
        while top:
            while linked < ordering.first + ordering.count:
                _link(ordering, linked)
                linked += 1
            top -= 1
            status[stack[top]] = _FREE
            if _eliminate(ordering, stack[top], limit):
                for entry in range(factors.starts[linked], factors.starts[linked + 1]):
                    u = factors.variables[entry]
                    if status[u] == _FREE:
                        stack[top], status[u] = u, _QUEUED
                        top += 1
        kept = 0
        for at in range(left):
            remaining[kept] = remaining[at]
            kept += status[remaining[at]] == _FREE
        left = kept
        stuck = left > 0 and limit >= ordering.limit
        if stuck or ordering.cells > MAX_CELLS or ordering.work > MAX_WORK:
            return 0
        limit *= 2
    return 1
