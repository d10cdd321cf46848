"""Clustering by the entropies of whole subsets, as in the first LTGA (Thierens 2010)."""

from collections.abc import Callable

import numpy as np

from linkmix.compiled import jit
from linkmix.linkage.family import no_pause
from linkmix.linkage.information import entropy_terms, joint_entropy, shared_information

_GONE = -1.0


def merge_subsets(
    columns: np.ndarray, similarity: np.ndarray, pause: Callable[[], object] = no_pause
) -> tuple[np.ndarray, np.ndarray]:
    """Each merge's two children and their similarity. Merge m makes node l + m.

    Clusters A and B are as similar as (H(A) + H(B)) / H(A, B) - 1, which is one minus the paper's
    distance. `columns` has each variable's values in a row. `similarity` has that measure for all
    pairs of variables, and is overwritten.
    """
    length, n = columns.shape
    terms, nodes = entropy_terms(n), np.arange(length)
    codes = columns.astype(np.uint32)  # a row numbers the instances of its cluster
    entropies = np.array([terms[np.bincount(row)].sum() for row in codes])
    counts = np.zeros(max(n, int(codes.max()) + 1), np.uint32)
    np.fill_diagonal(similarity, _GONE)
    bounds = similarity.max(1)
    children, levels = np.empty((length - 1, 2), np.int64), np.empty(length - 1)
    for merge in range(length - 1):
        pause()
        a = _closest(similarity, bounds)
        b = similarity[a].argmax()
        children[merge], levels[merge] = (nodes[a], nodes[b]), similarity[a, b]
        together = codes[a].astype(np.int64) << 32 | codes[b]
        _, codes[a], frequencies = np.unique(together, return_inverse=True, return_counts=True)
        nodes[a], entropies[a] = length + merge, terms[frequencies].sum()
        similarity[b] = similarity[:, b] = bounds[b] = _GONE
        _compare(a, codes, np.argsort(codes[a]), entropies, terms, counts, similarity[a])
        similarity[:, a] = similarity[a]
        np.maximum(bounds, similarity[a], out=bounds)
        bounds[a] = similarity[a].max()
    return children, levels


@jit
def _closest(similarity: np.ndarray, bounds: np.ndarray) -> int:
    """One of the two most similar clusters. No entry of a row is above that row's bound."""
    while True:
        a = bounds.argmax()
        greatest = similarity[a].max()
        if greatest == bounds[a]:
            return int(a)
        bounds[a] = greatest


@jit
def _compare(
    a: int,
    codes: np.ndarray,
    order: np.ndarray,
    entropies: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    row: np.ndarray,
) -> None:
    """Fill in the similarity of cluster a to each other one that is left."""
    for other in range(len(row)):
        if row[other] != _GONE:
            joint = joint_entropy(codes[a], order, codes[other], terms, counts)
            row[other] = shared_information(entropies[a], entropies[other], joint, True)
