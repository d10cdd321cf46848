"""Long work inside a kernel, cut into pieces between which the engine looks at the clock."""

import numpy as np

from linkmix.compiled import helper
from linkmix.engine import Population, Search
from linkmix.engine.jobs import run_lanes
from linkmix.engine.lane import Lane
from linkmix.problems.terms import Terms, indexing

PIECE = 2**22  # memory accesses, roughly: some milliseconds


def indexed(terms: Terms, scored: Population) -> Search[None]:
    """List the terms of each variable. A job without trials lets the engine look up."""
    for _ in indexing(terms):
        yield from run_lanes(scored)


def with_room(array: np.ndarray, size: int, scored: Population) -> Search[np.ndarray]:
    """A copy of the array at the start of a larger one."""
    larger = np.empty(size, array.dtype)
    for start in range(0, len(array), PIECE // 2):
        piece = array[start : start + PIECE // 2]
        larger[start : start + len(piece)] = piece
        if len(array) > PIECE // 8:
            yield from run_lanes(scored)
    return larger


@helper
def paced(lane: Lane, work: int) -> int:
    """Ask for a pause once the work fills a piece. Return the work done since the last one."""
    if work < PIECE:
        return work
    lane.trial.overdue = 1
    return 0
