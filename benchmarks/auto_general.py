"""Families of black boxes that are no sums of small terms, or hide one."""

import zlib

import numpy as np
from auto_families import Case, nk, searched, table_sum, windows
from numba import njit

import linkmix


def through(case, curve):
    """The same case seen through a curve that never falls."""
    return Case(case.sizes, lambda x: float(curve(case.objective(x))), float(curve(case.optimum)))


def warped(rng, case):
    knots, heights = np.linspace(0, 1.01 * case.optimum, 99), np.cumsum(rng.lognormal(0, 1, 99))
    return through(case, lambda value: np.interp(round(value, 9), knots, heights))


def jittered(case, amount):
    """Repeatable noise, smaller than the gap below the optimum."""

    def objective(x):
        return case.objective(x) + amount * zlib.crc32(x.tobytes()) / 2**32

    return case._replace(objective=objective)


def better_of(rng, first, second):
    order = rng.permutation(len(first.sizes))
    optimum = max(first.optimum, second.optimum)
    return Case(
        first.sizes, lambda x: max(first.objective(x), second.objective(1 - x[order])), optimum
    )


def in_turn(case, k, block):
    """A block of `k` variables counts only when all the blocks before it are solved."""

    def objective(x):
        ones = x.reshape(-1, k).sum(axis=1)
        solved = np.argmin(np.append(ones == k, False))
        return float(solved * block[k] + (block[ones[solved]] if solved < len(ones) else 0))

    return Case([2] * case, objective, case // k * block[k])


def hierarchy(length, k, reward):
    """Uniform groups of `k` become the symbols of the next level."""
    reward = np.array(reward)

    def objective(x):
        level, size, total = x, 1, 0.0
        while len(level) > 1:
            ones, size = level.reshape(-1, k).sum(axis=1), size * k
            total += size * reward[ones[ones >= 0]].sum()
            level = np.where(ones == k, 1, np.where(ones == 0, 0, -k))
        return total

    return Case([2] * length, objective, objective(np.ones(length, int)))


def knapsack(rng, length, penalty=None, bonus=(0, 30), parts=3):
    """An item's value is its weight plus a bonus. One of so many parts of the weight fits."""
    weights = rng.integers(10, 100, length)
    values, capacity = weights + rng.integers(*bonus, length), int(weights.sum() // parts)
    best = np.zeros(capacity + 1)
    for weight, value in zip(weights, values, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)

    def objective(x):
        excess = weights @ x - capacity
        if excess <= 0:
            return float(values @ x)
        return float(values @ x - penalty * (excess + 30) if penalty else -excess)

    return Case([2] * length, objective, best[-1])


def independent_set(rng, length):
    """The weight of a set of vertices, or minus its number of conflicts."""
    edges = np.array(
        [(i, j) for j in range(length) for i in range(max(j - 8, 0), j) if rng.random() < 0.3]
    )
    weights = rng.integers(1, 10, length)
    scopes = [*edges, *((i, i + 1) for i in range(length - 1))]
    tables = [[0, 0, 0, -99]] * len(edges) + [[0, 0, w, w] for w in weights[:-1]]

    def objective(x):
        conflicts = (x[edges[:, 0]] & x[edges[:, 1]]).sum()
        return float(-conflicts if conflicts else weights[:-1] @ x[:-1])

    return Case([2] * length, objective, table_sum(scopes, tables).optimum)


def exactly(rng, length, count):
    """A linear reward, divided by how far the number of ones is from `count`."""
    weights = 1 + rng.random(length)
    optimum = np.sort(weights)[-count:].sum()
    return Case([2] * length, lambda x: weights @ x / (1 + abs(x.sum() - count)), optimum)


def autocorrelation(length, least_energy):
    def objective(x):
        spins = 2 * x - 1
        return length**2 / (2 * np.sum(np.correlate(spins, spins, "full")[length:] ** 2))

    return Case([2] * length, objective, length**2 / (2 * least_energy))


def regression(rng, length):
    """Minus the largest error of a linear system with a binary solution."""
    matrix = rng.normal(size=(2 * length, length))
    return Case([2] * length, lambda x: -np.abs(matrix @ (1 - x)).max(), 0)


def linear(rng, length, values=2):
    return nk(rng, length, 1, values)


def colouring(rng, length, colours):
    """Weighted edges between near vertices, each paid if its ends differ."""
    edges = [(i, j) for j in range(length) for i in range(max(j - 5, 0), j) if rng.random() < 0.7]
    return table_sum(edges, np.outer(rng.integers(1, 10, len(edges)), 1 - np.eye(colours)), colours)


def weighted_clauses(rng, length, count):
    scopes = [rng.choice(length, 3, replace=False) for _ in range(count)]
    tables = [rng.integers(1, 20) * (np.arange(8) != rng.integers(8)) for _ in scopes]
    return searched(length, scopes, tables)


def cubic_glass(rng, side):
    sites = np.arange(side**3).reshape([side] * 3)
    ends = np.concatenate([np.roll(sites, 1, axis).ravel() for axis in range(3)])
    edges = np.column_stack([np.tile(sites.ravel(), 3), ends])
    tables = 1 + np.outer(rng.choice([-1, 1], len(edges)), [1, -1, -1, 1])
    return searched(side**3, edges, tables)


def side_by_side(first, second, combine):
    """Two cases on variables of their own. `combine` must rise with both."""
    split = len(first.sizes)

    def objective(x):
        return combine(first.objective(x[:split]), second.objective(x[split:]))

    return Case(first.sizes + second.sizes, objective, combine(first.optimum, second.optimum))


def vertex_cover(rng, length):
    """Minus the weight of a cover, where the first uncovered edge costs more than the others."""
    edges = np.array(
        [(i, j) for j in range(length) for i in range(max(j - 6, 0), j) if rng.random() < 0.4]
    )
    weights = np.append(rng.integers(1, 10, length - 1), 0)
    scopes = [*edges, *((i, i + 1) for i in range(length - 1))]
    tables = [[-99, 0, 0, 0]] * len(edges) + [[0, 0, -w, -w] for w in weights[:-1]]

    def objective(x):
        return -(weights @ x) - 30 * np.sqrt(np.sum((x[edges] == 0).all(axis=1)))

    return Case([2] * length, objective, table_sum(scopes, tables).optimum)


@njit(cache=True)
def _information_criterion(x, gram, cross, total):
    kept = np.flatnonzero(x)
    if len(kept):
        total -= cross[kept] @ np.linalg.solve(gram[kept][:, kept], cross[kept])
    return -60 * np.log(total) - 2 * len(kept)


def best_subset(rng, length):
    """Akaike's criterion for a regression of 60 rows on a subset of correlated features.

    Its optimum is the best that 10,000 evaluations of P3 find.
    """
    data = 2 * rng.normal(size=(60, 4)) @ rng.normal(size=(4, length)) + rng.normal(
        size=(60, length)
    )
    targets = data[:, :10] @ rng.normal(size=10) + 3 * rng.normal(size=60)
    moments = data.T @ data, data.T @ targets, targets @ targets

    def objective(x):
        return _information_criterion(x, *moments)

    best = linkmix.maximize(objective, length, algorithm="p3", max_evaluations=10_000, seed=999)
    return Case([2] * length, objective, best.fun)


def rare_bonus(rng, length, k):
    """Tables of four bits, and a bonus where the first k of them have their second best entry."""
    scopes, tables = np.array(windows(length, 4, 4)), rng.random((length // 4, 16))
    plain, ranked = table_sum(scopes, tables), np.sort(tables[:k])
    pattern = (tables[:k].argsort()[:, -2, None] >> np.arange(3, -1, -1) & 1).ravel()
    bonus = (ranked[:, -1] - ranked[:, -2]).sum() + 1

    def objective(x):
        return plain.objective(x) + bonus * (x[: 4 * k] == pattern).all()

    return Case(plain.sizes, objective, plain.optimum + 1)


def jump(length, gap):
    def objective(x):
        ones = x.sum()
        return float(length - ones if length - gap < ones < length else gap + ones)

    return Case([2] * length, objective, length + gap)


def subset_sum(rng, length):
    weights = rng.integers(1, 2000, length)
    target = weights @ rng.integers(0, 2, length)
    return Case([2] * length, lambda x: -float(abs(weights @ x - target)), 0)
