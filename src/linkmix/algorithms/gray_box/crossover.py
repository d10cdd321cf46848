"""Partition crossover (Tinós, Whitley and Chicano 2015), as optimal mixing."""

import numpy as np

from linkmix.compiled import Genes, Indices, Ints, Struct, kernel, struct
from linkmix.engine import Mixing, Population, Search
from linkmix.linkage import Family
from linkmix.problems.terms import Terms
from linkmix.space import GENE


def cross(terms: Terms, parent: Population, donor: np.ndarray) -> Search[Population]:
    """The best of all solutions that take or leave each connected part in which the two differ."""
    parts = connected_parts(terms, parent.solutions[0] != donor)
    return Mixing(order="model").mix(parent, donor[None], parts)


def connected_parts(terms: Terms, chosen: np.ndarray) -> Family:
    """The chosen variables, in as many sets as possible of which no two share a term."""
    count = np.count_nonzero(chosen)
    parts = _Parts(
        waiting=chosen.astype(GENE),
        visited=np.zeros(len(terms.weights), GENE),
        members=np.empty(count, np.uint32),
        bounds=np.zeros(count + 1, np.int64),
    )
    bounds = parts.bounds[: _flood.run(terms, parts) + 1]
    return Family(parts.members, bounds[:-1], bounds[1:])


@struct
class _Parts(Struct):
    waiting: Genes
    visited: Genes
    members: Indices
    bounds: Ints


@kernel
def _flood(terms: Terms, parts: _Parts) -> int:
    waiting, visited, members = parts.waiting, parts.visited, parts.members
    count = done = found = 0
    for seed in range(len(waiting)):
        if not waiting[seed]:
            continue
        members[found], waiting[seed] = seed, 0
        found += 1
        while done < found:
            v = members[done]
            done += 1
            for use in range(terms.use_starts[v], terms.use_starts[v + 1]):
                t = terms.uses[use]
                for entry in range(terms.starts[t], terms.starts[t + 1] * (1 - visited[t])):
                    u = terms.variables[entry]
                    if waiting[u]:
                        members[found], waiting[u] = u, 0
                        found += 1
                visited[t] = 1
        count += 1
        parts.bounds[count] = found
    return count
