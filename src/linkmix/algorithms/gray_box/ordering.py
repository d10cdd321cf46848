"""An order in which to eliminate variables: cheapest first, fixing those that stay too costly."""

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors
from linkmix.compiled import Indices, Ints, Struct, helper, kernel, struct

FREE, QUEUED, ELIMINATED, FIXED = range(4)
_FIXING = 8  # when stuck, one in so many of the remaining variables is fixed


@struct
class Ordering(Struct):
    """Eliminating `order[p]` replaces the factors of its bucket by a message, factor `first + p`."""

    factors: Factors  # with room for the messages
    first: int
    order: Indices
    count: int
    status: Ints
    buckets: Ints  # a linked list of factors for each position; -1 ends it
    next_in_bucket: Ints  # -2 for a factor that is in none yet
    cells: int  # at most this many in all buckets' tables

    limit: int  # cells in one table
    fixes: int  # whether variables may be fixed
    remaining: Indices  # those that come last are fixed first
    heads: Ints  # a linked list of entries for each variable
    next_entry: Ints
    owners: Ints
    stamps: Ints
    stamp: int
    stack: Indices


def plan(factors: Factors, variables: np.ndarray, limit: int, fixes: bool) -> Ordering | None:
    """Order `variables`; the others are fixed. None if that takes tables beyond `limit` cells."""
    sizes, first = factors.terms.sizes, len(factors.weights)
    variables = variables[sizes[variables] > 1].astype(np.uint32)
    count, entries = len(variables), len(factors.variables)
    room = entries + (count + 1) * limit.bit_length()
    status = np.full(len(sizes), FIXED)
    status[variables] = FREE
    extended = Factors(
        terms=factors.terms,
        starts=with_room(factors.starts, first + count + 1),
        variables=with_room(factors.variables, room),
    )
    ordering = Ordering(
        factors=extended,
        first=first,
        order=np.empty(count, np.uint32),
        status=status,
        buckets=np.full(count, -1),
        next_in_bucket=np.full(first + count, -2),
        limit=limit,
        fixes=fixes,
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
            if ordering.status[u] != FIXED and ordering.stamps[u] != ordering.stamp:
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
    factors.starts[ordering.first + message + 1] = end
    ordering.order[message], ordering.status[v] = v, ELIMINATED
    ordering.count, ordering.cells = message + 1, ordering.cells + cells
    return True


@kernel
def _order(ordering: Ordering) -> int:
    factors, status, remaining = ordering.factors, ordering.status, ordering.remaining
    stack, left, limit, linked = ordering.stack, len(remaining), 2, 0
    while left:
        for top in range(left):
            stack[top], status[remaining[top]] = remaining[top], QUEUED
        top = left
        while top:
            while linked < ordering.first + ordering.count:
                _link(ordering, linked)
                linked += 1
            top -= 1
            status[stack[top]] = FREE
            if _eliminate(ordering, stack[top], limit):
                for entry in range(factors.starts[linked], factors.starts[linked + 1]):
                    u = factors.variables[entry]
                    if status[u] == FREE:
                        stack[top], status[u] = u, QUEUED
                        top += 1
        kept = 0
        for at in range(left):
            remaining[kept] = remaining[at]
            kept += status[remaining[at]] == FREE
        left = kept
        if left and limit == ordering.limit:
            if not ordering.fixes:
                return 0
            left -= 1 + left // _FIXING
            for at in range(left, kept):
                status[remaining[at]] = FIXED
        limit = min(2 * limit, ordering.limit)
    return 1
