"""Equalities that a QUBO holds as penalties of the form P (w x - k)^2.

What is found here only guides a search, whose solutions are evaluated on the QUBO itself.
"""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.chains.groups import Recoding
from linkmix.algorithms.gray_box.chains.model import Objective
from linkmix.algorithms.gray_box.pacing import PIECE
from linkmix.algorithms.gray_box.portfolio import Steps
from linkmix.algorithms.gray_box.slots import Rows, sparse_matrix

_ALIKE = 0.6  # of a clique's first coupling, which the others must reach
_MAX_FAILURES = 50  # cliques that are no equalities, beyond the number of those that are
_MAX_WEIGHT = 10_000
_RESIDUE = 0.1  # of the couplings' size, which one weighted penalty may leave unexplained

Equality = tuple[np.ndarray, np.ndarray, float]  # the bits, their weights w, and the total k


def unpenalized(objective: Objective, optima: np.ndarray) -> Steps[tuple[Objective, Rows] | None]:
    """The equalities, and an objective that ranks their solutions alike but has no penalties.

    `objective` is over bits, and `optima` are some of its local optima, one a row.
    """
    length = optima.shape[1]
    linear, pairs = objective.recoded(Recoding(np.full(length, 2), []))
    linear, pairs = linear[1::2].copy(), pairs[1::2][:, 1::2].tocsr()
    pairs.sort_indices()
    yield 60 * objective.pairs.nnz
    equalities = _remove_weighted(linear, pairs, optima)
    yield 40 * pairs.nnz
    equalities = equalities or (yield from _remove_cliques(linear, pairs, optima))
    if not equalities:
        return None
    bits, weights, totals = zip(*equalities, strict=True)
    rows, ones = np.repeat(np.arange(len(bits)), [*map(len, bits)]), 2 * np.concatenate(bits) + 1
    matrix = sparse_matrix(np.concatenate(weights), rows, ones, (len(bits), 2 * length))
    pairs.eliminate_zeros()
    entries, shape = pairs.tocoo(), (2 * length, 2 * length)
    pairs = sparse_matrix(entries.data / 2, 2 * entries.row + 1, 2 * entries.col + 1, shape)
    linear = np.stack([np.zeros(length), linear], 1).ravel()
    return Objective(linear, pairs), Rows(matrix, np.array(totals), np.array(totals))


def _remove_weighted(linear: np.ndarray, pairs: Any, optima: np.ndarray) -> list[Equality]:
    """A penalty with unequal weights makes the couplings nearly a matrix of rank one."""
    bits = np.flatnonzero(np.diff(pairs.indptr) > 0.8 * len(linear))
    if len(bits) < 8:
        return []
    couplings = pairs[bits][:, bits].toarray()
    # The power method, with the unknown diagonal taken from the estimate so far.
    vector = couplings[np.abs(couplings).sum(1).argmax()].copy()
    for _ in range(30):
        fitted = couplings @ vector / (vector @ vector - vector**2).clip(1e-300)
        vector = (vector + fitted) / 2
    square = np.outer(vector, vector) - np.diag(vector**2)
    if not np.linalg.norm(couplings - square) < _RESIDUE * np.linalg.norm(couplings):
        return []
    if (weights := _whole_multiple(vector)) is None:
        return []
    square = np.outer(weights, weights) - np.diag(weights**2)
    penalty = np.median(couplings[square != 0] / square[square != 0]) / 2
    # Where the penalty is strong, both the linear terms and the optima show the total.
    total = np.round((weights**2 - linear[bits] / penalty) @ weights / (2 * weights @ weights))
    if not abs(np.median(optima[:, bits] @ weights) - total) <= np.abs(weights).mean() / 2:
        return []
    linear[bits] -= penalty * weights * (weights - 2 * total)
    spread = np.bincount(bits, weights, len(linear))
    pairs.data -= 2 * penalty * np.repeat(spread, np.diff(pairs.indptr)) * spread[pairs.indices]
    return [(bits, weights, float(total))]


def _whole_multiple(vector: np.ndarray) -> np.ndarray | None:
    """The smallest whole numbers that are nearly proportional to the vector."""
    shares = vector / vector[np.abs(vector).argmax()]
    multiples = np.arange(1, _MAX_WEIGHT)[:, None] * shares[:: 1 + len(shares) // 64]
    for largest in 1 + np.flatnonzero(np.abs(multiples - multiples.round()).mean(1) < 0.08)[:200]:
        weights = (largest * shares).round()
        if np.abs(largest * shares - weights).max() < 0.3 and weights.all():
            return weights
    return None


def _remove_cliques(linear: np.ndarray, pairs: Any, optima: np.ndarray) -> Steps[list[Equality]]:
    """A penalty on a count is a clique of strong couplings, paid for by negative linear terms."""
    equalities: list[Equality] = []
    strongest, links = pairs.max(axis=1).toarray().ravel(), np.zeros(len(linear), np.int64)
    failures = work = 0
    for bit in np.argsort(-strongest, kind="stable")[: np.count_nonzero(strongest > 0)].tolist():
        own = pairs.data[pairs.indptr[bit] : pairs.indptr[bit + 1]]
        while linear[bit] < 0 and (top := own.max()) > strongest[bit] / 4:
            bits, inside = _clique(pairs, bit, _ALIKE * top, links)
            work += 40_000 + 6000 * len(bits) + 20 * len(inside)
            counts, penalty = optima[:, bits].sum(1), _middle(pairs.data[inside]) / 2
            total = _middle(counts)
            reward = penalty * (2 * total - 1)
            agreed = (counts == total).mean() > 0.7 and 0 < total < len(bits) > 2
            if not (agreed and reward < -2 * _middle(linear[bits])):
                failures += 1
                break
            pairs.data[inside] -= 2 * penalty
            linear[bits] += reward
            equalities.append((bits, np.ones(len(bits)), total))
        if failures > _MAX_FAILURES + len(equalities):
            break
        if work > PIECE:
            yield work
            work = 0
    # A few cliques among many that fail are chance.
    return equalities if sum(len(bits) for bits, _, _ in equalities) > 4 * failures else []


def _middle(numbers: np.ndarray) -> float:
    """A median that is one of the numbers."""
    return float(np.sort(numbers)[len(numbers) // 2])


def _clique(pairs: Any, bit: int, least: float, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A greedy clique of couplings of at least this size, and their places in the matrix.

    `links` is room to count each bit's couplings with the clique; it is zero before and after.
    """
    members, places = [], []
    while bit >= 0:
        start, stop = pairs.indptr[bit : bit + 2]
        own = start + (pairs.data[start:stop] >= least).nonzero()[0]
        members.append(bit)
        places.append(own)
        links[others := pairs.indices[own]] += 1
        own = own[links[others] == len(members)]
        bit = int(pairs.indices[own[pairs.data[own].argmax()]]) if len(own) else -1
    touched = np.concatenate(places)
    links[members] = -1
    inside = touched[links[pairs.indices[touched]] < 0]
    links[pairs.indices[touched]] = links[members] = 0
    return np.sort(members), inside
