"""Average-linkage clustering (UPGMA) by nearest-neighbour chain, in O(l^2)."""

from collections.abc import Callable

import numpy as np

from linkmix.compiled import helper, jit
from linkmix.linkage.family import PIECE, no_pause

_FIELD = 16  # bits for a cluster's size, and for its slot, in a ranking key
_MASK = 2**_FIELD - 1
_GONE = -(2**63)


def average_linkage(
    similarity: np.ndarray, pause: Callable[[], object] = no_pause
) -> tuple[np.ndarray, np.ndarray]:
    """Each merge's two children and their similarity. Merge m makes node l + m.

    Overwrites `similarity`, a symmetric float32 matrix without negative entries.
    """
    length = len(similarity)
    children, levels = np.empty((length - 1, 2), np.int64), np.empty(length - 1)
    bits, work = similarity.view(np.int32), np.zeros((5, length + 1), np.int64)
    step = max(PIECE // (16 * length), 1)
    for first in range(0, length - 1, step):
        pause()
        _merge(similarity, bits, work, children, levels, first, min(first + step, length - 1))
    return children, levels


@helper
def _rank(size: int, slot: int) -> int:
    """The key that breaks ties for the smaller cluster, which keeps the tree balanced."""
    return (_MASK - size) << _FIELD | slot


@helper
def _nearest(bits: np.ndarray, ranks: np.ndarray) -> int:
    # Floats of one sign order as their bits do, and a maximum of integers vectorizes.
    best = _GONE
    for slot in range(len(ranks)):
        best = max(best, np.int64(bits[slot]) << 32 | ranks[slot])
    return best


@jit
def _merge(
    similarity: np.ndarray,
    bits: np.ndarray,
    work: np.ndarray,
    children: np.ndarray,
    levels: np.ndarray,
    first: int,
    stop: int,
) -> None:
    """Make the merges from `first` up to `stop`. `work` keeps the state between calls."""
    length = len(similarity)
    ranks, sizes, nodes, chain = work[0, :length], work[1], work[2], work[3]
    for slot in range(length if first == 0 else 0):
        ranks[slot], sizes[slot], nodes[slot] = _rank(1, slot), 1, slot
        similarity[slot, slot] = -1
    links, kept = work[4, 0], work[4, 1]
    for merge in range(first, stop):
        if links == 0:
            chain[0], links = kept, 1
        while True:
            a = chain[links - 1]
            key = _nearest(bits[a], ranks)
            b = chain[max(links - 2, 0)]
            if links > 1 and (np.int64(bits[a, b]) << 32 | ranks[b]) >> _FIELD == key >> _FIELD:
                break
            chain[links] = key & _MASK
            links += 1
        links -= 2
        children[merge, 0], children[merge, 1], levels[merge] = nodes[a], nodes[b], similarity[a, b]
        kept, size = a, sizes[a] + sizes[b]
        merged, other, weight = similarity[a], similarity[b], np.float32(sizes[b] / size)
        for slot in range(length):
            # The bound keeps rounding from lifting a mean above both parts, which breaks the chain.
            mean = merged[slot] + (other[slot] - merged[slot]) * weight
            merged[slot] = min(mean, max(merged[slot], other[slot]))
        merged[a] = -1
        ranks[a], ranks[b], sizes[a], nodes[a] = _rank(size, a), _GONE, size, length + merge
        for slot in range(length):
            if ranks[slot] >= 0:
                similarity[slot, a] = merged[slot]
    work[4, 0], work[4, 1] = links, kept


def lay_out(children: np.ndarray, leaves: int) -> tuple[np.ndarray, np.ndarray]:
    """Each node's range in an order of the leaves that keeps every cluster together."""
    starts, sizes = np.full(leaves + len(children), -1), np.ones(leaves + len(children), np.int64)
    _lay_out(children, starts, sizes)
    return starts, starts + sizes


@jit
def _lay_out(children: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> None:
    leaves, free = len(starts) - len(children), 0
    for merge in range(len(children)):
        sizes[leaves + merge] = sizes[children[merge, 0]] + sizes[children[merge, 1]]
    for node in range(len(starts) - 1, -1, -1):
        if starts[node] < 0:  # a root
            starts[node] = free
            free += sizes[node]
        if node >= leaves:
            left, right = children[node - leaves, 0], children[node - leaves, 1]
            starts[left], starts[right] = starts[node], starts[node] + sizes[left]
