"""Small random sums of every kind, and their optima by brute force."""

import itertools

import numpy as np

from linkmix.problems import Ising, MaxCut, MaxSat, Quadratic, TableSum
from linkmix.problems.constrained import ConstrainedSum, Polynomial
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


def forbidding(rng, length):
    plain = tables(rng, length)
    entries = [np.where(rng.random(len(t)) < 0.1, -plain.sign * np.inf, t) for t in plain.tables]
    return TableSum(plain.variables, entries, plain.space, plain.direction)


def bounded(rng, length):
    """Constraints that a random solution meets, some of them with products."""
    terms = conjunctions(rng, length, most_arity=rng.choice([1, 1, 3]))
    count, x = len(terms.weights), rng.integers(0, terms.space.sizes)
    ends = np.append(np.sort(rng.integers(count // 2, count, 3)), count)
    met = [
        (x[terms.members] == terms.wanted)[a:b].all() for a, b in itertools.pairwise(terms.starts)
    ]
    sums = np.diff(np.append(0, np.cumsum(terms.weights * met))[ends])
    low, high = sums - rng.choice([0, 2, np.inf], 3), sums + rng.choice([0, 2, np.inf], 3)
    polynomial = Polynomial(np.diff(terms.starts), terms.members, terms.wanted, terms.weights)
    return ConstrainedSum(polynomial, ends, low, high, terms.space, str(rng.choice(["max", "min"])))


def clauses(length, soft, hard):
    """`soft` has pairs of a clause and its weight."""
    listed = [clause for clause, _ in soft] + hard
    weights, starts = [w for _, w in soft] + [0] * len(hard), np.cumsum([0, *map(len, listed)])
    literals = [literal for clause in listed for literal in clause]
    return MaxSat(length, literals, starts, weights, np.arange(len(listed)) >= len(soft))


def one_hot(rng, length):
    """Groups of three bits with exactly one set, among other clauses."""
    length = 3 * (1 + length // 3) + 1
    groups = rng.permutation(length)[:-1].reshape(-1, 3) + 1
    hard = [*groups, *(pair for group in groups for pair in itertools.combinations(-group, 2))]
    hard += [-1 - rng.choice(length, 2, False) for _ in range(length)]
    others = [
        (1 + np.array(s, int)) * rng.choice([-1, 1], len(s)) for s in _scopes(rng, length, 20, 3)
    ]
    return clauses(length, [(clause, rng.integers(-3, 20)) for clause in others], hard)


KINDS = [tables, bit_pairs, conjunctions, pair_conjunctions, maxsat, maxcut, ising, quadratic]


def sign(problem):
    return 1 if problem.direction == "max" else -1


def score(problem, x):
    return -problem.violation(x), sign(problem) * problem(x)


def best_score(problem):
    return max(score(problem, x) for x in itertools.product(*map(range, problem.space.sizes)))
