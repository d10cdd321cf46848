"""Partition crossover (Tinós, Whitley and Chicano 2015), as optimal mixing."""

import numpy as np

from linkmix.algorithms.gray_box.pacing import indexed, paced
from linkmix.compiled import Genes, Indices, Ints, Struct, kernel, struct
from linkmix.engine import Mixing, Population, Search
from linkmix.engine.jobs import run_lanes
from linkmix.engine.lane import DONE, WORKED, Lane
from linkmix.linkage import Family
from linkmix.problems.terms import Terms
from linkmix.space import GENE


def cross(terms: Terms, parent: Population, donor: np.ndarray) -> Search[Population]:
    """The best of all solutions that take or leave each connected part in which the two differ."""
    parts = yield from connected_parts(terms, parent.solutions[0] != donor, parent)
    return (yield from Mixing(order="model").mix(parent, donor[None], parts))


def connected_parts(terms: Terms, chosen: np.ndarray, scored: Population) -> Search[Family]:
    """The chosen variables, in as many sets as possible of which no two share a term."""
    yield from indexed(terms, scored)
    count = np.count_nonzero(chosen)
    parts = _Parts(
        terms=terms,
        waiting=chosen.astype(GENE),
        visited=np.zeros(len(terms.weights), GENE),
        members=np.empty(count, np.uint32),
        bounds=np.zeros(count + 1, np.int64),
    )
    if count:
        yield from run_lanes(scored, _flood, parts)
    bounds = parts.bounds[: parts.count + 1]
    return Family(parts.members, bounds[:-1], bounds[1:])


@struct
class _Parts(Struct):
    terms: Terms
    waiting: Genes
    visited: Genes
    members: Indices
    bounds: Ints
    count: int  # of complete parts
    found: int  # members
    done: int  # members whose neighbours have been found


@kernel
def _flood(parts: _Parts, lane: Lane) -> int:
    """Breadth-first search. No variable before `lane.cursor` is waiting."""
    terms, waiting, visited, members = parts.terms, parts.waiting, parts.visited, parts.members
    done, found = parts.done, parts.found
    while done < len(members) and not lane.trial.overdue:
        if done == found:
            while not waiting[lane.cursor]:
                lane.cursor += 1
            members[found], waiting[lane.cursor] = lane.cursor, 0
            found += 1
        v = members[done]
        for use in range(terms.use_starts[v], terms.use_starts[v + 1]):
            t = terms.uses[use]
            for entry in range(terms.starts[t], terms.starts[t + 1] * (1 - visited[t])):
                u = terms.variables[entry]
                if waiting[u]:
                    members[found], waiting[u] = u, 0
                    found += 1
            visited[t] = 1
        done += 1
        if done == found:
            parts.count += 1
            parts.bounds[parts.count] = found
        lane.counter = paced(
            lane, lane.counter + 16 * (terms.use_starts[v + 1] - terms.use_starts[v])
        )
    parts.done, parts.found = done, found
    return DONE if done == len(members) else WORKED
