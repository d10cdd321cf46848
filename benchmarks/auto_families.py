"""Generated black boxes with known optima, for measuring `auto`.

A family takes a random generator and returns a case to maximize.
"""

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
