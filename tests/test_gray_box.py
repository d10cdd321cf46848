"""The search with known structure, against brute force and full evaluations."""

import itertools
from dataclasses import dataclass

import numba
import numpy as np
import pytest
from scipy import sparse
from sums import KINDS, best_score, bit_pairs, conjunctions, maxsat, score, sign, tables

import linkmix
from linkmix.algorithms import GrayBox
from linkmix.algorithms.gray_box import elimination, methods, search_model
from linkmix.algorithms.gray_box.annealing import new_annealer
from linkmix.algorithms.gray_box.crossover import connected_parts, cross
from linkmix.engine import evaluate, ledger
from linkmix.problems import NK, FunctionSum, Ising, MaxCut, MaxSat, Quadratic, TableSum, Trap

every_kind = pytest.mark.parametrize("kind", KINDS)


@dataclass
class Script:
    search: object


@pytest.fixture
def no_elimination(monkeypatch):
    monkeypatch.setattr(elimination.Exact, "attempt", lambda *_: iter(()))


@every_kind
def test_elimination_finds_the_optimum(kind):
    for seed in range(25):
        problem = kind(np.random.default_rng(seed), 1 + seed % 7)
        result = linkmix.solve(problem, seed=seed)
        assert score(problem, result.x) == pytest.approx(best_score(problem))
        assert result.fun == problem(result.x)
        assert ("optim" in result.message) == result.success
        assert result.success or "proved infeasible" in result.message


@every_kind
def test_annealing_finds_the_optimum(kind, no_elimination):
    for seed in range(10):
        problem = kind(np.random.default_rng(seed), 1 + seed % 7)
        result = linkmix.solve(problem, seed=seed, max_evaluations=20_000)
        assert score(problem, result.x) == pytest.approx(best_score(problem))
        assert result.fun == problem(result.x)


@every_kind
def test_kept_gains_equal_those_of_full_evaluations(kind):
    problem = kind(np.random.default_rng(1), 40)
    if kind is maxsat:
        problem.soft = len(problem.weights)  # penalties are no part of the value
    found = []

    def walk(run):
        start = yield from evaluate(run.random(1))
        annealer = yield from new_annealer(run.terms, run.sign, start, run.rng)
        yield from annealer.anneal(start, 50, 0.5, 0.1, True)
        found.append(annealer._idle[0])

    linkmix.solve(problem, algorithm=Script(walk), seed=1)
    x, expected = found[0].walk.x, []
    for v, size in enumerate(problem.space.sizes):
        others = [np.where(np.arange(40) == v, a, x) for a in range(size) if a != x[v]]
        losses = [sign(problem) * (problem(x) - problem(other)) for other in others]
        expected.append(min(losses, default=np.inf))
    assert found[0].losses() == pytest.approx(expected, abs=1e-9)


@every_kind
def test_crossover_gives_the_best_combination_of_parts(kind):
    problem = kind(np.random.default_rng(2), 30)
    x, y = np.random.default_rng(3).integers(0, problem.space.sizes, (2, 30)).astype(np.int16)
    y[10:] = x[10:]
    parts = []

    def script(run):
        parent = yield from evaluate(x[None])
        parts.extend((yield from connected_parts(run.terms, x != y, parent)))
        yield from cross(run.terms, parent, y)

    result = linkmix.solve(problem, algorithm=Script(script))
    assert sorted(v for part in parts for v in part) == np.flatnonzero(x != y).tolist()

    def child(taken):
        chosen = [v for part in itertools.compress(parts, taken) for v in part]
        return np.where(np.isin(np.arange(30), chosen), y, x)

    children = map(child, itertools.product([0, 1], repeat=len(parts)))
    assert score(problem, result.x) == pytest.approx(max(score(problem, c) for c in children))


@pytest.mark.parametrize("kind", [bit_pairs, conjunctions, maxsat, tables])
@pytest.mark.parametrize("workers", [1, 2])
def test_pauses_change_nothing(kind, workers, no_elimination, monkeypatch):
    problem = kind(np.random.default_rng(4), 1100)
    if kind is maxsat:  # or it is proved infeasible at once
        problem.soft = len(problem.weights) - 40
        monkeypatch.setattr(methods, "relax_cores", lambda *_: iter(()))
    budget = 30_000_017 if kind is bit_pairs else 300_017

    def outcome():
        result = linkmix.solve(problem, seed=1, max_evaluations=budget, workers=workers)
        assert result.nfev == budget
        assert result.fun == problem(result.x)
        return result.x.tolist(), [(step.evaluations, step.value) for step in result.history]

    usual = outcome()
    monkeypatch.setattr(ledger.Ledger, "pace", lambda self, *_: setattr(self, "slice", 3001))
    assert outcome() == usual


def test_replicas_reach_the_optimum_that_elimination_proves(monkeypatch):
    grid = np.arange(200).reshape(20, 10)
    edges = np.concatenate([np.c_[grid[:-1].ravel(), grid[1:].ravel()], np.c_[0:199, 1:200]])
    problem = Ising(200, edges, np.random.default_rng(0).normal(size=len(edges)))
    exact = linkmix.solve(problem)
    assert exact.message == elimination.PROVED
    monkeypatch.setattr(elimination.Exact, "attempt", lambda *_: iter(()))
    annealed = linkmix.solve(problem, seed=1, target=exact.fun + 1e-9, max_evaluations=2e9)
    assert annealed.success
    assert annealed.nfev > 32 * 50_000  # so replicas had a part in it


@pytest.mark.parametrize("problem", [Trap(20_000, shuffle=True), NK(20_000), NK(300, 8, 3)])
def test_long_thin_problems_are_solved(problem):
    assert linkmix.solve(problem).fun == pytest.approx(problem.optimum, rel=1e-13)


def test_deceptive_terms_in_a_tangle_are_solved():
    rng, trap = np.random.default_rng(0), Trap(400, 8)
    pairs = rng.integers(0, 400, (1200, 2))
    problem = TableSum([*trap.variables, *pairs], [*trap.tables, *rng.random((1200, 4)) / 1000])
    assert linkmix.solve(problem, seed=1, max_evaluations=200_000).x.all()


def test_hard_clauses_are_met_in_a_tangle():
    rng = np.random.default_rng(0)
    hard = rng.integers(1, 201, (700, 3)) * rng.choice([-1, 1], (700, 3))
    hard[:, 0] = abs(hard[:, 0])  # all ones satisfies them, and the soft clauses want zeros
    literals, starts = [*hard.ravel(), *range(-200, 0)], [*range(0, 2100, 3), *range(2100, 2301)]
    problem = MaxSat(200, literals, starts, rng.integers(1, 99, 900), np.arange(900) < 700)
    result = linkmix.solve(problem, seed=1, max_evaluations=2_000_000)
    assert result.success
    assert problem.violation(result.x) == 0


def _ramp(t, values):
    return (t + 1) * values[0] - abs(values[1] - values[2]) * 0.3


@pytest.mark.parametrize("function", [_ramp, numba.njit(_ramp)])
def test_term_functions_are_tabulated(function):
    problem = FunctionSum([[v, (v + 1) % 6, (v + 3) % 6] for v in range(6)], function, [3] * 6)
    result = linkmix.solve(problem, seed=1)
    assert (result.fun, result.message) == (best_score(problem)[1], elimination.PROVED)
    assert linkmix.solve(problem, max_evaluations=50).nfev == 50


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_terms_that_cannot_be_tabulated_are_mixed():
    wide = FunctionSum([range(30), [0, 1]], [np.sum, lambda values: -2.0 * values[0]])
    assert linkmix.solve(wide, seed=1, max_evaluations=2000).fun == 29
    holed = FunctionSum([[v] for v in range(9)], lambda t, x: np.nan if t == x[0] == 1 else x[0])
    assert linkmix.solve(holed, seed=1, max_evaluations=2000).fun == 8


def _picky(t, values):
    if values.sum() == 3:
        raise ValueError("three")
    return values.sum()


@pytest.mark.filterwarnings("ignore:an evaluation failed")
@pytest.mark.parametrize("function", [_picky, numba.njit(_picky)])
def test_an_exception_in_a_term_is_raised_or_skipped(function):
    problem = FunctionSum([[0, 1, 2], [3, 4, 5]], function)
    with pytest.raises(ValueError, match="three"):
        linkmix.solve(problem, x0=[0] * 6)
    assert linkmix.solve(problem, on_error="skip", max_evaluations=500, seed=1).fun == 4


def test_dense_and_sparse_matrices_give_the_same_optimum():
    matrix = sparse.csr_array(np.random.default_rng(0).integers(-2, 3, (22, 22)))
    results = [linkmix.solve(Quadratic(each)) for each in (matrix, matrix.toarray())]
    assert results[0].fun == pytest.approx(results[1].fun)
    assert results[0].fun == pytest.approx(results[0].x @ matrix @ results[0].x)


def test_a_model_search_never_loses_its_start():
    model = MaxCut.random(80)
    good, proved = search_model(model, np.zeros(80, np.int16), 2000, 1)
    assert not proved
    assert model(search_model(model, good, 5, 2)[0]) >= model(good) > 0


def test_a_black_box_is_refused():
    with pytest.raises(linkmix.InputError, match="terms are known"):
        linkmix.maximize(sum, 5, algorithm=GrayBox())


def _with_penalties(kind, penalty, seed=0, length=14):
    """Small rewards for ones, and a penalty for each of some pairs of them."""
    rng = np.random.default_rng(seed)
    pairs, gains = rng.choice(length * (length - 1) // 2, 2 * length, False), rng.random(length)
    pairs = np.transpose(np.triu_indices(length, 1))[pairs]
    if kind is Quadratic:
        matrix = np.diag(gains)
        matrix[*pairs.T] = -penalty
        return Quadratic(matrix, "max")
    if kind is MaxSat:
        literals = [*range(1, length + 1), *(-1 - pairs.ravel())]
        starts, weights = (
            [*range(length), *range(length, 5 * length + 1, 2)],
            [penalty] * len(pairs),
        )
        return MaxSat(length, literals, starts, [*gains, *weights], [False] * 3 * length)
    tables = [[0, gain, gain / 2] for gain in gains] + [-penalty * np.diag([0, 1, 1])] * len(pairs)
    return TableSum([*np.arange(length)[:, None], *pairs], tables, [3] * length)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [Quadratic, MaxSat, TableSum])
@pytest.mark.parametrize("penalty", [1e12, 1e18, 1e308])
def test_huge_penalties_leave_the_small_terms(kind, penalty, monkeypatch):
    for seed in range(3):
        best = linkmix.solve(_with_penalties(kind, 100, seed, 24)).fun
        problem = _with_penalties(kind, penalty, seed, 24)
        assert linkmix.solve(problem).fun == pytest.approx(best)
        with monkeypatch.context() as patch:
            patch.setattr(elimination.Exact, "attempt", lambda *_: iter(()))
            assert linkmix.solve(problem, seed=1, max_evaluations=1e6).fun == pytest.approx(best)


def test_an_unavoidable_huge_penalty_is_no_proof():
    clash = 1e18 * np.eye(2)
    problem = TableSum([[0, 1], [1, 2], [2, 0], [0]], [clash] * 3 + [[0, 1]], direction="min")
    assert linkmix.solve(problem).message == elimination.BLURRED


def test_a_large_matrix_is_climbed_to_a_local_optimum_without_an_index():
    matrix = np.random.default_rng(0).normal(size=(400, 400))
    problem = Quadratic(matrix)
    for budget in range(20_000, 60_000, 7000):
        x = linkmix.solve(problem, seed=1, max_evaluations=budget).x
        gradient = (matrix + matrix.T) @ x + np.diag(matrix) * (1 - 2 * x)
        assert ((1 - 2 * x) * gradient >= 0).all()
    assert not problem.terms().indexed


def test_a_long_elimination_goes_on_after_each_pause():
    tables = np.random.default_rng(0).random((19, 600, 600))
    best = np.zeros(600)
    for table in tables:
        best = (best[:, None] + table).max(0)
    result = linkmix.solve(TableSum([[v, v + 1] for v in range(19)], tables, [600] * 20))
    assert (result.fun, result.message) == (pytest.approx(best.max()), elimination.PROVED)


def test_replicas_on_a_large_grid_are_crossed():
    """The ground state has about -1.402 for each spin. Resampling reaches only -1.39."""
    result = linkmix.solve(linkmix.problems.Ising.random(100**2), max_evaluations=3e8, seed=1)
    assert result.fun < -1.395 * 100**2
