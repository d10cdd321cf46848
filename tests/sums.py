"""Small random sums of every kind, and their optima by brute force."""

import itertools

import numpy as np

from linkmix.problems import Ising, MaxCut, MaxSat, Quadratic, TableSum
from linkmix.problems.sums import Conjunctions


def _scopes(rng, length, count, most):
    """With repeated variables and empty terms, as files have them."""
    return [rng.integers(0, length, rng.integers(0, most + 1)).tolist() for _ in range(count)]


def tables(rng, length, most_values=3, most_arity=3):
    sizes = rng.integers(1 if most_values > 2 else 2, most_values + 1, length)
    scopes = [[0], *_scopes(rng, length, 2 * length, most_arity)]
    entries = [rng.normal(size=np.prod(sizes[scope], dtype=int)) for scope in scopes]
    return TableSum(scopes, entries, sizes, str(rng.choice(["max", "min"])))


def bit_pairs(rng, length):
    return tables(rng, length, 2, 2)


def conjunctions(rng, length, most_values=3, most_arity=4):
    sizes = rng.integers(2, most_values + 1, length)
    scopes = [[0], *_scopes(rng, length, 3 * length, most_arity)]
    members = np.array([v for scope in scopes for v in scope])
    starts, weights = np.cumsum([0, *map(len, scopes)]), rng.integers(-9, 10, len(scopes))
    return Conjunctions(starts, members, rng.integers(0, sizes[members]), weights, sizes)


def pair_conjunctions(rng, length):
    return conjunctions(rng, length, 2, 2)


def maxsat(rng, length):
    clauses = [rng.integers(1, length + 1, rng.integers(1, 4)) for _ in range(4 * length)]
    literals = np.concatenate(clauses) * rng.choice([-1, 1], sum(map(len, clauses)))
    starts, count = np.cumsum([0, *map(len, clauses)]), len(clauses)
    return MaxSat(length, literals, starts, rng.integers(0, 20, count), rng.random(count) < 0.2)


def maxcut(rng, length):
    edges = rng.integers(0, length, (2 * length, 2))
    return MaxCut(length, edges, rng.integers(-5, 6, len(edges)))


def ising(rng, length):
    return Ising(length, rng.integers(0, length, (2 * length, 2)), rng.normal(size=2 * length))


def quadratic(rng, length):
    return Quadratic(rng.normal(size=(length, length)))


KINDS = [tables, bit_pairs, conjunctions, pair_conjunctions, maxsat, maxcut, ising, quadratic]


def sign(problem):
    return 1 if problem.direction == "max" else -1


def score(problem, x):
    return -problem.violation(x), sign(problem) * problem(x)


def best_score(problem):
    return max(score(problem, x) for x in itertools.product(*map(range, problem.space.sizes)))
