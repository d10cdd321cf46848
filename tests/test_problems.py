"""Problems against their definitions, and partial evaluation against full evaluation."""

import itertools
import pickle

import numpy as np
import pytest
from sums import KINDS, best_score

import linkmix
from linkmix import InputError
from linkmix.problems import (
    GENERATORS,
    HIFF,
    NK,
    FunctionSum,
    Ising,
    MaxCut,
    MaxSat,
    Quadratic,
    TableSum,
    Trap,
    generate,
)
from linkmix.problems.terms import evaluate_change
from linkmix.problems.trial import new_trial

BITS = np.random.default_rng(0).integers(0, 2, (30, 16))


def test_trap():
    for x in BITS:
        ones = x.reshape(4, 4).sum(1)
        assert Trap(16, 4)(x) == np.where(ones == 4, 1, (3 - ones) / 4).sum()


def test_hiff():
    for x in [*BITS, np.ones(16, int)]:
        blocks = [block for size in (1, 2, 4, 8, 16) for block in x.reshape(-1, size)]
        assert HIFF(16)(x) == sum(len(block) for block in blocks if len(set(block)) == 1)
    assert HIFF(16).optimum == HIFF(16)(np.zeros(16, int))


def test_pairwise_problems():
    cut, glass = MaxCut.random(16), Ising.random(16)
    matrix = np.random.default_rng(0).normal(size=(16, 16))
    for x in BITS:
        assert cut(x) == cut.weights @ (x[cut.edges[:, 0]] != x[cut.edges[:, 1]])
        assert glass(x) == -glass.couplings @ (2 * x - 1)[glass.edges].prod(1)
        assert Quadratic(matrix)(x) == pytest.approx(x @ matrix @ x)


def test_maxsat():
    problem = MaxSat(2, [1, -2, 2, -1], [0, 2, 3, 4], [5, 1, 7], [False, True, False])
    outcomes = [(problem(x), problem.violation(x)) for x in itertools.product([0, 1], repeat=2)]
    assert outcomes == [(0, 1), (5, 0), (7, 1), (7, 0)]


def test_a_table_has_its_first_variable_most_significant():
    table = np.arange(6).reshape(3, 2)
    problem = TableSum([[1, 0]], [table], [2, 3])
    assert all(problem([b, a]) == table[a, b] for a in range(3) for b in range(2))


@pytest.mark.parametrize(("k", "shift"), [(1, 1), (3, 1), (4, 2), (5, 3), (3, 3), (2, 4)])
def test_the_optimum_of_nk(k, shift):
    problem = NK(11, k, shift, seed=k)
    assert problem.optimum == best_score(problem)[1]


@pytest.mark.parametrize(("k", "shift"), [(1, 1), (5, 1), (3, 2), (2, 4)])
def test_sliding_windows_sum_their_tables(k, shift):
    problem = NK(16, k, shift)
    for x in BITS:
        terms = zip(problem.variables, problem.tables, strict=True)
        assert problem(x) == sum(table.reshape([2] * k)[tuple(x[v])] for v, table in terms)


def test_a_graph_without_edges():
    assert MaxCut(3, np.empty((0, 2), int), [])([0, 1, 0]) == 0


def test_a_path_is_a_sliding_window_with_weights():
    path = MaxCut(16, [[v, v + 1] for v in range(15)], np.arange(15))
    assert all(path(x) == np.arange(15) @ (x[1:] != x[:-1]) for x in BITS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_partial_evaluation_is_the_difference_of_full_ones(kind):
    rng = np.random.default_rng(0)
    problem = kind(rng, 12)
    trial = new_trial(12, len(problem.terms().weights))
    for _ in range(50):
        trial.base[:], trial.x[:] = x, y = rng.integers(0, problem.space.sizes, (2, 12))
        trial.count = np.count_nonzero(x != y)
        trial.changed[: trial.count] = np.flatnonzero(x != y)
        evaluate_change.run(problem.terms(), trial)
        assert trial.value == pytest.approx(problem(y) - problem(x), abs=1e-12)
        assert trial.violation == problem.violation(y) - problem.violation(x)


def test_a_trial_calls_only_the_terms_that_it_touches():
    calls = []
    problem = FunctionSum([[v, v + 1] for v in range(499)], lambda t, x: calls.append(t) or x[0])
    result = linkmix.solve(problem, algorithm="p3", max_evaluations=500, seed=1)
    assert len(calls) < 10 * 500
    assert result.fun == problem(result.x)


@pytest.mark.parametrize("kind", GENERATORS)
def test_generators_are_seeded_and_their_problems_pickle(kind):
    length = 20 if kind == "trap" else 16
    x = np.resize(BITS[0], length)
    problem = generate(kind, length, seed=3)
    assert problem(x) == generate(kind, length, seed=3)(x) == pickle.loads(pickle.dumps(problem))(x)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Trap(12), "multiple of k"),
        (lambda: HIFF(12), "power of two"),
        (lambda: Ising.random(12), "square"),
        (lambda: generate("trp", 10), "did you mean 'trap'"),
        (lambda: TableSum([[0, 1]], [[1, 2, 3]]), "3 entries, not 4"),
        (lambda: TableSum([[0, 5]], [[1, 2, 3, 4]], 3), "variable 5"),
        (lambda: TableSum([[0]], [[1, np.nan]]), "finite"),
        (lambda: TableSum([[0, 1]], [np.zeros((3, 2))], [2, 3]), "transposed"),
        (lambda: TableSum([[0, 1]], np.zeros((1, 3, 2)), [2, 3]), "transposed"),
        (lambda: TableSum([[0, 1, 2]], [np.zeros((4, 3))], [2, 3, 2]), "transposed"),
        (lambda: TableSum([[0, 1]], [np.zeros(1001**2 - 1)], [1001] * 2), "entries, not"),
        (lambda: TableSum([[0]], [[0.5, 10**17 + 1]]), "cannot hold"),
        (lambda: MaxCut(2, [[0, 1]], np.array([2**53 + 1])), "cannot hold"),
        (lambda: Quadratic([[2**70 + 1]]), "cannot hold"),
        (lambda: MaxSat(1, [1], [0, 1], [2**63 - 1], [False]), "cannot hold"),
        (lambda: MaxSat(1, [1.5], [0, 1], [1], [False]), "whole numbers"),
        (lambda: Quadratic(np.eye(2) * 1j), "real numbers"),
        (lambda: linkmix.solve(TableSum([[0], [1]], [[0, 2**60], [0, 1]])), "loses differences"),
        (lambda: linkmix.solve(FunctionSum([[0], [1]], lambda t, x: 1e18**t * x[0])), "loses"),
        (lambda: Quadratic(np.ones((2, 3))), "square"),
        (lambda: FunctionSum([[0], [1]], [sum]), "as many functions"),
        (lambda: Trap(5)([0, 1, 2, 0, 0]), "variable 2"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
