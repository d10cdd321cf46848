"""An order in which to eliminate all variables: those with the smallest tables first."""

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors
from linkmix.algorithms.gray_box.pacing import paced, with_room
from linkmix.compiled import Indices, Ints, Struct, helper, kernel, struct
from linkmix.engine import Population, Search
from linkmix.engine.jobs import run_lanes
from linkmix.engine.lane import DONE, WORKED, Lane

MAX_TABLE = 2**20  # cells
MAX_CELLS = 2**25  # in all tables: 130 MB of messages
MAX_WORK = 2**29  # additions: about a second
_STEP_WORK = 64  # of linking a factor or trying a variable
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

    pass_limit: int  # on the cells of a table; it doubles with each pass, up to `limit`
    limit: int
    remaining: Indices  # the first `left` were not eliminated before this pass
    left: int
    linked: int  # factors that are in the lists of their variables
    heads: Ints  # a linked list of entries for each variable
    next_entry: Ints
    owners: Ints
    stamps: Ints
    stamp: int
    stack: Indices
    top: int


def plan(factors: Factors, limit: int, scored: Population) -> Search[Ordering | None]:
    """None if the interaction graph is too tangled for tables of `limit` cells, a power of two."""
    terms, sizes, first = factors.terms, factors.terms.sizes, len(factors.weights)
    open_uses = terms.use_starts[:-1][(sizes > 1) & (np.diff(terms.use_starts) > 0)]
    # In the order of the terms, so that memory is read in sequence however they are numbered.
    variables = terms.variables[np.sort(terms.use_entries[open_uses])]
    count = len(variables)
    room = len(factors.variables) + (count + 1) * limit.bit_length()
    extended = Factors(
        terms=factors.terms,
        starts=(yield from with_room(factors.starts, first + count + 1, scored)),
        variables=(yield from with_room(factors.variables, room, scored)),
    )
    ordering = Ordering(
        factors=extended,
        first=first,
        order=np.empty(count, np.uint32),
        status=np.full(len(sizes), _FREE),
        buckets=np.full(count, -1),
        next_in_bucket=np.full(first + count, -2),
        # No variable can go with a table smaller than those of its terms.
        pass_limit=min(2 ** int(np.diff(factors.starts).min(initial=20).clip(1)), limit),
        limit=limit,
        remaining=variables,
        left=count,
        heads=np.full(len(sizes), -1),
        next_entry=np.empty(room, np.int64),
        owners=np.empty(room, np.int64),
        stamps=np.zeros(len(sizes), np.int64),
        stack=np.empty(count, np.uint32),
    )
    yield from run_lanes(scored, _order, ordering)
    return ordering if ordering.count == count and _within_limits(ordering) else None


def _within_limits(ordering: Ordering) -> bool:
    return ordering.cells <= MAX_CELLS and ordering.work <= MAX_WORK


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


@helper
def _pop(ordering: Ordering) -> None:
    """Try to eliminate the variable on top of the stack. Its neighbours are then tried next."""
    factors, status, stack = ordering.factors, ordering.status, ordering.stack
    ordering.top -= 1
    v, message = stack[ordering.top], ordering.first + ordering.count
    status[v] = _FREE
    if _eliminate(ordering, v, ordering.pass_limit):
        for entry in range(factors.starts[message], factors.starts[message + 1]):
            u = factors.variables[entry]
            if status[u] == _FREE:
                stack[ordering.top], status[u] = u, _QUEUED
                ordering.top += 1


@kernel
def _order(ordering: Ordering, lane: Lane) -> int:
    """One pass over the remaining variables, or a piece of one."""
    status, remaining = ordering.status, ordering.remaining
    if ordering.top == 0:
        for at in range(ordering.left):
            ordering.stack[at], status[remaining[at]] = remaining[at], _QUEUED
        ordering.top = ordering.left
    while ordering.top:
        if ordering.linked < ordering.first + ordering.count:
            _link(ordering, ordering.linked)
            ordering.linked += 1
        else:
            _pop(ordering)
        lane.counter = paced(lane, lane.counter + _STEP_WORK)
        if lane.trial.overdue and ordering.top:
            return WORKED
    kept = 0
    for at in range(ordering.left):
        remaining[kept] = remaining[at]
        kept += status[remaining[at]] == _FREE
    stuck = ordering.pass_limit >= ordering.limit
    ordering.left, ordering.pass_limit = kept, 2 * ordering.pass_limit
    too_large = ordering.cells > MAX_CELLS or ordering.work > MAX_WORK
    return DONE if kept == 0 or stuck or too_large else WORKED
