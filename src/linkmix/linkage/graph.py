"""A linkage tree from a problem's known terms, in time and memory that follow their number."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.linkage.clustering import lay_out
from linkmix.linkage.family import Context, Family
from linkmix.problems.terms import Terms

_REACH = 7  # in a longer term, a variable is linked to so many on either side
_ROUNDS = 100  # only a hub, which takes one neighbour in each round, needs more


@dataclass(frozen=True)
class GraphTree:
    """Average linkage on the interaction graph; the same in every generation.

    Two variables are as similar as the terms that they share are heavy and small.
    """

    def learn(self, solutions: np.ndarray, run: Context) -> Family:
        if run.terms is None:
            raise InputError("the graph model needs a problem whose terms are known and used")
        kept = vars(run.terms)
        if "tree" not in kept:
            kept["tree"] = _tree(run.terms)
        return kept["tree"]


def _tree(terms: Terms) -> Family:
    length = len(terms.sizes)
    children = _merge_mutual_neighbours(_graph(terms))
    starts, stops = lay_out(children, length)
    members = np.empty(length, np.uint32)
    members[starts[:length]] = np.arange(length)
    family = Family(members, starts[::-1].copy(), stops[::-1].copy())
    return family.select(family.sizes < max(length, 2))


def _graph(terms: Terms) -> Any:
    from scipy import sparse

    arities, variables, length = np.diff(terms.starts), terms.variables, len(terms.sizes)
    owners = np.repeat(np.arange(len(arities)), arities)
    graph = sparse.csr_array((length, length))
    for gap in range(1, min(_REACH + 1, arities.max(initial=0))):
        at = np.flatnonzero((owners[gap:] == owners[:-gap]) & (variables[gap:] != variables[:-gap]))
        strengths = np.abs(terms.weights[owners[at]]) / (arities[owners[at]] - 1)
        graph += sparse.csr_array((strengths, (variables[at], variables[at + gap])), graph.shape)
    return graph + graph.T


def _merge_mutual_neighbours(graph: Any) -> np.ndarray:
    """Clusters that are each other's nearest merge, as in UPGMA, but many in one round."""
    from scipy import sparse

    rng, made = np.random.default_rng(0), graph.shape[0]
    nodes, sizes, merges = np.arange(made), np.ones(made), [np.empty((0, 2), np.int64)]
    while graph.nnz and len(merges) <= _ROUNDS:
        clusters, degrees = np.arange(len(nodes)), np.diff(graph.indptr)
        rows, columns = np.repeat(clusters, degrees), graph.indices
        shares = (1 + 1e-6 * rng.random(len(nodes))) / sizes  # the noise breaks ties
        similarity = graph.data * (shares[rows] * shares[columns])
        best = np.maximum.reduceat(similarity, graph.indptr[:-1][degrees > 0])
        winners = similarity == np.repeat(best, degrees[degrees > 0])
        nearest = clusters.copy()
        nearest[rows[winners]] = columns[winners]
        left = np.flatnonzero((nearest[nearest] == clusters) & (nearest > clusters))
        right = nearest[left]
        merges.append(np.stack([nodes[left], nodes[right]], 1))
        nodes[left], made = made + np.arange(len(left)), made + len(left)
        clusters[right] = left
        survivors, renamed = np.unique(clusters, return_inverse=True)
        nodes, sizes = nodes[survivors], np.bincount(renamed, sizes)
        rows, columns = renamed[rows], renamed[columns]
        between = rows != columns
        edges = graph.data[between], (rows[between], columns[between])
        graph = sparse.csr_array(edges, (len(nodes), len(nodes)))
    return np.concatenate(merges)
