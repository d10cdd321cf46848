"""Mutual information between all pairs of variables."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from linkmix.compiled import helper, jit, popcount
from linkmix.linkage.family import PIECE, no_pause

_WORTH_THREADS = 2**18  # pairs times words; a smaller matrix is done before a thread wakes


@lru_cache(maxsize=16)
def entropy_terms(n: int) -> np.ndarray:
    """-p log2 p for p = count / n, by count."""
    p = np.arange(n + 1) / n
    return -p * np.log2(np.where(p > 0, p, 1))


def pair_information(
    solutions: np.ndarray,
    variables: np.ndarray,
    normalized: bool,
    spread: Callable[[Callable[[int, int], Any]], Any] | None = None,
    pause: Callable[[], object] = no_pause,
) -> np.ndarray:
    """MI in bits, or MI over the joint entropy, which is 1 for two constant variables."""
    terms = entropy_terms(len(solutions))
    matrix = np.empty((len(variables), len(variables)), np.float32)
    entropies = np.empty(len(variables))
    data: tuple[np.ndarray, np.ndarray]
    fill: Callable[..., None]
    if solutions.max() < 2:
        words = np.zeros((-(-len(solutions) // 64), len(variables)), np.int64)
        ones = np.zeros(len(variables), np.uint32)
        _pack(solutions, variables, terms, words, ones, entropies)
        fill, data, depth = _fill_from_bits, (words, ones), len(words) + 4
    else:
        columns = np.ascontiguousarray(solutions[:, variables].T)
        orders = np.argsort(columns, axis=1, kind="stable").astype(np.uint32)
        for i, column in enumerate(columns):
            entropies[i] = terms[np.bincount(column)].sum()
        fill, data, depth = _fill_from_values, (columns, orders), len(solutions)

    pieces = min(1 + matrix.size * depth // PIECE, len(variables))

    def work(piece: int, part: int, parts: int) -> None:
        part, parts = piece * parts + part, pieces * parts
        counts = np.zeros(max(len(variables), 2**15 if fill is _fill_from_values else 0), np.uint32)
        fill(data[0], data[1], terms, entropies, normalized, counts, matrix, part, parts)

    for piece in range(pieces):
        pause()
        if spread and matrix.size * depth > _WORTH_THREADS:
            spread(partial(work, piece))
        else:
            work(piece, 0, 1)
    return matrix


@helper
def shared_information(first: float, second: float, joint: float, normalized: bool) -> float:
    shared = max(first + second - joint, 0.0)
    if normalized:
        return shared / joint if joint > 0 else 1.0
    return shared


@helper
def _share(rows: int, part: int, parts: int) -> tuple[int, int]:
    """The rows that make up one of so many equal parts of a triangle."""
    return int(rows * np.sqrt(part / parts)), int(rows * np.sqrt((part + 1) / parts))


@jit
def _pack(
    solutions: np.ndarray,
    variables: np.ndarray,
    terms: np.ndarray,
    words: np.ndarray,
    ones: np.ndarray,
    entropies: np.ndarray,
) -> None:
    """Put 64 solutions in a word, so that a popcount counts a pair's ones."""
    for row in range(len(solutions)):
        x, word = solutions[row], words[row >> 6]
        for i in range(len(variables)):
            word[i] |= np.int64(x[np.uint64(variables[i])]) << (row & 63)
    for i in range(len(variables)):
        for w in range(len(words)):
            ones[i] += popcount(words[w, i])
        entropies[i] = terms[ones[i]] + terms[len(solutions) - ones[i]]


@jit
def _fill_from_bits(
    words: np.ndarray,
    ones: np.ndarray,
    terms: np.ndarray,
    entropies: np.ndarray,
    normalized: bool,
    both: np.ndarray,
    matrix: np.ndarray,
    part: int,
    parts: int,
) -> None:
    n = np.uint64(len(terms) - 1)
    for i in range(*_share(len(ones), part, parts)):
        for j in range(i + 1):
            both[j] = 0
        for w in range(len(words)):
            word, others = words[w, i], words[w]
            for j in range(i + 1):
                both[j] += popcount(word & others[j])
        mine, entropy, row = ones[i], entropies[i], matrix[i]
        for j in range(i + 1):
            c, theirs = both[j], ones[j]
            same = terms[c] + terms[n + c - mine - theirs]
            joint = same + (terms[mine - c] + terms[theirs - c])
            row[j] = shared_information(entropy, entropies[j], joint, normalized)
        for j in range(i):
            matrix[j, i] = row[j]


@jit
def _fill_from_values(
    columns: np.ndarray,
    orders: np.ndarray,
    terms: np.ndarray,
    entropies: np.ndarray,
    normalized: bool,
    counts: np.ndarray,
    matrix: np.ndarray,
    part: int,
    parts: int,
) -> None:
    for i in range(*_share(len(columns), part, parts)):
        for j in range(i + 1):
            joint = joint_entropy(columns[i], orders[i], columns[j], terms, counts)
            shared = shared_information(entropies[i], entropies[j], joint, normalized)
            matrix[i, j] = matrix[j, i] = shared


@helper
def joint_entropy(
    first: np.ndarray, order: np.ndarray, second: np.ndarray, terms: np.ndarray, counts: np.ndarray
) -> float:
    """The joint entropy of two columns. `order` sorts the first, and `counts` holds zeros.

    It counts the second's values within each run of equal first ones, and needs no table.
    """
    n, joint, start = len(first), 0.0, 0
    for at in range(n):
        counts[second[order[at]]] += 1
        if at + 1 == n or first[order[at + 1]] != first[order[at]]:
            for counted in range(start, at + 1):
                value = second[order[counted]]
                joint += terms[counts[value]]
                counts[value] = 0
            start = at + 1
    return joint
