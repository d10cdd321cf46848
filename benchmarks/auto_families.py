"""Generated black boxes with known optima, for measuring `auto`.

A family takes a random generator and returns a case to maximize.
"""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import ioh
import numpy as np
from numba import njit

import linkmix


class Case(NamedTuple):
    sizes: list[int]
    objective: Callable[[np.ndarray], float]
    optimum: float


def instance(family, seed):
    """A case with its variables shuffled and its values renamed, so that layout tells nothing."""
    rng = np.random.default_rng([seed, 2015])
    sizes, objective, optimum = family(rng)
    order, shift = rng.permutation(len(sizes)), rng.integers(0, sizes[0], len(sizes))
    target = optimum - 1e-11 * abs(optimum)
    return Case(sizes, lambda x: objective((x[order] + shift) % sizes[0]), target)


@njit(cache=True)
def _sum_tables(x, scopes, tables, values):
    total = 0.0
    for t in range(len(scopes)):
        row = 0
        for v in scopes[t]:
            row = values * row + x[v]
        total += tables[t, row]
    return total


def table_sum(scopes, tables, values=2, optimum=None):
    """A sum of tables. Without `optimum`, each sorted scope must lie in a narrow window."""
    scopes, tables = np.array(scopes), np.array(tables, float)
    length = scopes.max() + 1
    if optimum is None:
        window = np.ptp(scopes, axis=1).max() + 1
        best = np.zeros([values] * window)
        for last in range(length):
            best = np.repeat(best.max(axis=0)[..., None], values, axis=-1)
            for t in np.flatnonzero(scopes[:, -1] == last):
                shape = np.ones(window, int)
                shape[scopes[t] - last - 1] = values
                best = best + tables[t].reshape(shape)
        optimum = best.max()
    return Case([values] * length, lambda x: _sum_tables(x, scopes, tables, values), optimum)


def windows(length, k, step=1):
    return [range(start, start + k) for start in range(0, length - k + 1, step)]


def nk(rng, length, k, values=2, step=1):
    scopes = windows(length, k, step)
    return table_sum(scopes, rng.random((len(scopes), values**k)), values)


def unitation(length, by_ones, step=None):
    k = len(by_ones) - 1
    scopes = windows(length, k, step or k)
    return table_sum(scopes, [[by_ones[row.bit_count()] for row in range(2**k)]] * len(scopes))


def trap(length, k, step=None):
    return unitation(length, [*range(k - 1, -1, -1), k], step)


def needles(rng, length, k):
    """Traps whose best block is not the complement of the deceptive one."""
    ones = np.array([row.bit_count() for row in range(2**k)])
    tables = np.tile(k - 1.0 - ones, (length // k, 1))
    for table in tables:
        table[rng.choice(np.flatnonzero((ones >= 3) & (ones < k)))] = k
    return table_sum(windows(length, k, k), tables)


def spin_glass(rng, rows, columns, couplings=(-1, 1)):
    length = rows * columns
    edges = [(i, i + 1) for i in range(length) if (i + 1) % columns]
    edges += [(i, i + columns) for i in range(length - columns)]
    return table_sum(
        edges, [[1 + w, 1 - w, 1 - w, 1 + w] for w in rng.choice(couplings, len(edges))]
    )


def banded(rng, length, k, count, width):
    """Random tables on random variables that lie within `width` of each other."""
    starts = np.linspace(0, length - width, count).round().astype(int)
    scopes = [start + np.sort(rng.choice(width, k, replace=False)) for start in starts]
    return table_sum(scopes, rng.random((count, 2**k)))


def planted(rng, length, count, table):
    """Clauses of three variables, each at its best on the string of ones."""
    scopes = [rng.choice(length, 3, replace=False) for _ in range(count)]
    return table_sum(scopes, [table() for _ in scopes], optimum=count)


def satisfiable(rng, length):
    odds = np.array([4, 2, 2, 1, 2, 1, 1]) / 13  # so that majorities do not give the answer away
    return planted(
        rng, length, int(4.3 * length), lambda: np.arange(8) != rng.choice(7, p=odds[::-1])
    )


def parities(rng, length):
    return planted(rng, length, length, lambda: [row.bit_count() % 2 for row in range(8)])


def scattered(rng, length, k, count):
    """Random tables on random variables. The optimum is the best that a gray-box search finds."""
    scopes = [rng.choice(length, k, replace=False) for _ in range(count)]
    return searched(length, scopes, rng.random((count, 2**k)))


def sparse_qubo(rng, length, density):
    pairs = np.argwhere(np.triu(rng.random((length, length)) < density, 1))
    return searched(length, pairs, np.outer(rng.integers(-100, 101, len(pairs)), [0, 0, 0, 1]))


def searched(length, scopes, tables):
    problem = linkmix.problems.TableSum(scopes, tables, length)
    best = linkmix.solve(problem, max_evaluations=20_000 * length, seed=0).fun
    return table_sum(scopes, tables, optimum=best)._replace(sizes=[2] * length)


def pbo(number, length, optimum=None):
    """A problem of IOHexperimenter's pseudo-Boolean suite."""
    problem = ioh.get_problem(number, 1, length, ioh.ProblemClass.PBO)
    return Case([2] * length, lambda x: problem(x.tolist()), optimum or problem.optimum.y)


def scaled(rng, length):
    """Terms whose sizes span eight orders of magnitude."""
    scopes = windows(length, 4, 2)
    return table_sum(
        scopes, rng.random((len(scopes), 16)) * 10 ** rng.uniform(-4, 4, (len(scopes), 1))
    )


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
