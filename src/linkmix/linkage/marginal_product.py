"""ECGA's marginal product model: a partition, merged greedily while its description shortens."""

import math
from dataclasses import dataclass

import numpy as np

from linkmix.compiled import helper, jit
from linkmix.linkage.family import PIECE, Context, Family, in_blocks
from linkmix.linkage.information import entropy_terms, pair_information

_TABLES = 4


@dataclass(frozen=True)
class MarginalProduct:
    """Partitions the variables so that the population's description is short.

    Its length is log2(n + 1) * (parameters) + n * (entropy), summed over the groups.
    """

    def learn(self, solutions: np.ndarray, run: Context) -> Family:
        family = in_blocks(lambda variables: _partition(solutions, variables, run), run)
        return family.select(run.rng.permutation(len(family)))


def _partition(solutions: np.ndarray, variables: np.ndarray, run: Context) -> Family:
    n, instances = len(solutions), run.space.sizes[variables]
    information = pair_information(solutions, variables, False, run.spread, run.pause)
    entropies = information.diagonal().astype(float)
    codes = np.ascontiguousarray(solutions[:, variables].T, np.uint32)
    groups = np.arange(len(variables))
    partners, bounds = np.zeros(len(groups), np.int64), np.zeros(len(groups), np.float32)
    state = codes, instances, entropies, information, entropy_terms(n), groups, partners, bounds
    rows = max(PIECE // (2 * len(groups)), 1)
    for first in range(0, len(groups), rows):
        run.pause()
        _first_gains(information, instances, n, partners, bounds, first, first + rows)
    while _merge_greedily(*state, PIECE):
        run.pause()
    order = np.argsort(groups, kind="stable")
    ends = np.flatnonzero(np.diff(groups[order], prepend=-1, append=len(groups)))
    return Family(variables[order].astype(np.uint32), ends[:-1], ends[1:])


@helper
def _joint_entropy(
    first: np.ndarray,
    second: np.ndarray,
    radix: int,
    cells: int,
    terms: np.ndarray,
    counts: np.ndarray,
) -> float:
    # Rows take turns at a few tables, so that no count waits for the one before it.
    last = np.uint64(_TABLES - 1)
    for row in range(len(first)):
        cell = first[row] * np.uint64(radix) + second[row]
        counts[cell * np.uint64(_TABLES) + (np.uint64(row) & last)] += 1
    entropy = 0.0
    for cell in range(cells):
        count = 0
        for at in range(cell * _TABLES, (cell + 1) * _TABLES):
            count += counts[at]
            counts[at] = 0
        entropy += terms[count]
    return entropy


@helper
def _greatest(values: np.ndarray) -> int:
    best, at = values[0], 0
    for i in range(len(values)):
        if values[i] > best:
            best, at = values[i], i
    return at


@helper
def _choose_partner(g: int, gains: np.ndarray, partners: np.ndarray, bounds: np.ndarray) -> None:
    partners[g] = _greatest(gains[g])
    bounds[g] = gains[g, partners[g]]


@jit
def _first_gains(
    gains: np.ndarray,
    instances: np.ndarray,
    n: int,
    partners: np.ndarray,
    bounds: np.ndarray,
    first: int,
    stop: int,
) -> None:
    """Turn these rows of the pairs' mutual information into what merging each pair gains."""
    cost = math.log2(n + 1)
    for a in range(first, min(stop, len(gains))):
        for g in range(len(gains)):
            gains[a, g] = n * gains[a, g] - cost * (instances[a] - 1) * (instances[g] - 1)
        gains[a, a] = 0
        _choose_partner(a, gains, partners, bounds)


@jit
def _merge_greedily(
    codes: np.ndarray,
    instances: np.ndarray,
    entropies: np.ndarray,
    gains: np.ndarray,
    terms: np.ndarray,
    groups: np.ndarray,
    partners: np.ndarray,
    bounds: np.ndarray,
    steps: int,
) -> bool:
    """Merge for about so many steps, and return whether more is to do.

    `codes[g]` numbers each solution's instance of group g. No merge of g gains more than
    `bounds[g]`. Its merge with `partners[g]` gained that much when it was last looked at.
    """
    length, n = codes.shape
    cost = math.log2(n + 1)
    # A merge can only pay if (a - 1)(b - 1) < n, which bounds the cells of its table.
    counts = np.zeros(_TABLES * (4 * n + 4), np.uint32)
    while steps > 0:
        a = _greatest(bounds)
        b = partners[a]
        if bounds[a] <= 0:
            return False
        steps -= 2 * length
        if gains[a, b] < bounds[a]:
            _choose_partner(a, gains, partners, bounds)
            continue
        cells = instances[a] * instances[b]
        entropies[a] = _joint_entropy(codes[a], codes[b], instances[b], cells, terms, counts)
        for row in range(n):
            codes[a, row] = codes[a, row] * instances[b] + codes[b, row]
        instances[a], entropies[b] = cells, 0
        for g in range(length):
            if groups[g] == b:
                groups[g] = a
            gain = -cost * (cells - 1) * (instances[g] - 1)
            if g != a and gain + n * min(entropies[a], entropies[g]) > 1e-6:
                joint = _joint_entropy(
                    codes[a], codes[g], instances[g], cells * instances[g], terms, counts
                )
                gain += n * (entropies[a] + entropies[g] - joint)
            gains[a, g] = gains[g, a] = gain
            gains[b, g] = gains[g, b] = 0
            if gains[a, g] > bounds[g]:
                partners[g], bounds[g] = a, gains[a, g]
        _choose_partner(a, gains, partners, bounds)
        bounds[b] = 0
        steps -= (n + 16) * length
    return True
