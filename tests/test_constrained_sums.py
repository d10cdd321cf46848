"""Known sums under constraints, stated or hidden in an encoding, against brute force."""

import itertools

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, linear_sum_assignment
from sums import best_score, bounded, clauses, forbidding, maxsat, one_hot, score, sign, tables

import linkmix
from linkmix.algorithms.gray_box import elimination, methods, search
from linkmix.algorithms.gray_box.chains.groups import groups_in_clauses
from linkmix.algorithms.gray_box.chains.model import objective_of
from linkmix.algorithms.gray_box.chains.penalties import unpenalized
from linkmix.algorithms.gray_box.portfolio import Method
from linkmix.algorithms.gray_box.sat import cores
from linkmix.algorithms.gray_box.slots import rows_of
from linkmix.algorithms.gray_box.weighting import weigh_clauses
from linkmix.engine import ledger
from linkmix.problems import MaxCut, Quadratic, TableSum

pytestmark = pytest.mark.filterwarnings("error")
CONSTRAINED = [maxsat, one_hot, forbidding, bounded]


@pytest.fixture
def only(monkeypatch):
    """Leaves the search to one method, a function of the run and the terms."""

    def choose(method):
        def alone(run, terms, best):
            return search.take_turns(run, [Method(method(run, terms))])

        monkeypatch.setattr(search, "_search_tables", alone)

    return choose


def _rows(run, terms):
    return rows_of(terms, run.space.rules) if len(terms.low) or run.space.rules else None


def solver(run, terms):
    return methods._with_solver(run, terms, _rows(run, terms))


def chains(run, terms):
    return methods._with_chains(run, terms, _rows(run, terms), False)


def small(kind, count=20):
    for seed in range(count):
        problem = kind(np.random.default_rng(seed), 1 + seed % 6)
        yield seed, problem, best_score(problem)


@pytest.mark.parametrize("kind", CONSTRAINED)
def test_the_solver_proves_only_what_is_true(kind, only):
    only(solver)
    for seed, problem, best in small(kind, 40):
        result = linkmix.solve(problem, seed=seed)
        assert (result.message.split(";")[0] == cores.INFEASIBLE) == (best[0] < 0)
        if "optim" in result.message:
            assert score(problem, result.x) == pytest.approx(best)
        else:  # products in a constraint are not encoded
            assert best[0] < 0 or (kind is bounded and problem.terms().arity > 1)


@pytest.mark.parametrize(
    ("method", "kind"),
    [*((chains, kind) for kind in CONSTRAINED), (weigh_clauses, maxsat), (weigh_clauses, one_hot)],
)
def test_each_local_search_finds_the_optimum(method, kind, only):
    only(method)
    for seed, problem, best in small(kind):
        result = linkmix.solve(problem, seed=seed, max_evaluations=1e4 if method is chains else 1e5)
        assert result.fun == problem(result.x)
        assert result.success == (best[0] == 0)
        assert not result.success or score(problem, result.x) == pytest.approx(best)


def test_elimination_takes_forbidden_entries(only):
    only(
        lambda run, terms: elimination.Exact(terms, run.sign, True).attempt(
            search.incumbent(run), 0
        )
    )
    for seed, problem, best in small(forbidding):
        result = linkmix.solve(problem, seed=seed)
        assert result.success == (best[0] == 0)
        assert not result.success or score(problem, result.x) == pytest.approx(best)


@pytest.mark.parametrize("keywords", [{"algorithm": "p3"}, {"black_box": True}, {"batch_size": 4}])
@pytest.mark.parametrize("kind", [forbidding, bounded])
def test_other_algorithms_see_the_constraints(kind, keywords):
    for seed, problem, best in small(kind, 4):
        result = linkmix.solve(problem, seed=seed, max_evaluations=400, **keywords)
        assert result.success == (best[0] == 0)
        assert not result.success or score(problem, result.x) == pytest.approx(best)


def test_infinite_entries():
    problem = TableSum([[0, 1]], [[[np.inf, 3], [2, np.inf]]], direction="min")
    assert (problem([0, 0]), problem.violation([0, 0]), problem([0, 1])) == (np.inf, 1, 3)
    assert linkmix.solve(problem).x.tolist() == [1, 0]
    assert not linkmix.solve(TableSum([[0]], [[-np.inf, -np.inf]])).success
    with pytest.raises(linkmix.InputError, match="write -inf to forbid"):
        TableSum([[0]], [[0, np.inf]])


@pytest.mark.parametrize("method", [solver, chains, None])
def test_rules_are_obeyed_and_the_best_is_found(method, only):
    if method:
        only(method)
    for seed in range(12):
        rng = np.random.default_rng(seed)
        problem, matrix = tables(rng, 6), rng.integers(-2, 4, (2, 6))
        x = rng.integers(0, problem.space.sizes)
        rules = [LinearConstraint(matrix, [matrix[0] @ x, -np.inf], matrix @ x)]
        rules.append(linkmix.Count(0, max=(x == 0).sum()))
        if seed % 2 and not method:
            rules.append(lambda y, x=x: y[0] * y[1] == x[0] * x[1])
        holds = problem.space.requiring(rules).rules.holds
        every = map(np.array, itertools.product(*map(range, problem.space.sizes)))
        best = max(sign(problem) * problem(y) for y in every if holds(y))
        result = linkmix.solve(problem, require=rules, seed=seed, max_evaluations=6000)
        assert holds(result.x)
        assert sign(problem) * result.fun == pytest.approx(best)


def test_an_exception_in_a_rule_is_raised():
    calls = itertools.count()

    def rule(x):
        return 1 // (next(calls) < 300) > 0

    with pytest.raises(ZeroDivisionError):
        linkmix.solve(MaxCut.random(30), require=rule, seed=1)


def test_a_count_as_a_function_is_kept_by_exchanges():
    gains = np.random.default_rng(0).permutation(60)
    problem = Quadratic(np.diag(gains), "max")
    result = linkmix.solve(problem, require=lambda x: x.sum() == 9, seed=1, max_evaluations=20_000)
    assert result.fun == sum(range(51, 60))


def _assignment(n):
    costs = np.random.default_rng(0).integers(1, 100, (n, n))
    lines = np.r_[np.kron(np.eye(n), np.ones(n)), np.kron(np.ones(n), np.eye(n))]
    return costs.ravel(), lines, costs[linear_sum_assignment(costs)].sum()


def test_an_assignment_is_solved_by_chains(only):
    only(chains)
    costs, lines, least = _assignment(15)
    rule = LinearConstraint(lines, 1, 1)
    result = linkmix.solve(Quadratic(np.diag(costs)), require=rule, seed=1, max_evaluations=2e5)
    assert result.fun == least


def test_a_knapsack_is_filled_as_dynamic_programming_does():
    weights, gains = np.random.default_rng(0).integers(20, 100, (2, 80))
    best = np.zeros(1501)
    for weight, gain in zip(weights, gains, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + gain)
    problem, rule = Quadratic(np.diag(gains), "max"), LinearConstraint(weights, ub=1500)
    assert linkmix.solve(
        problem, require=rule, seed=1, target=best[-1], max_evaluations=2e6
    ).success


def _penalized(costs, matrix, totals, penalty):
    """x'(costs)x + penalty |matrix x - totals|^2, without its constant."""
    return Quadratic(costs + penalty * (matrix.T @ matrix - 2 * np.diag(totals @ matrix)))


def _found_rows(problem):
    def finish(steps):
        try:
            while True:
                next(steps)
        except StopIteration as stop:
            return stop.value

    optima = [linkmix.solve(problem, seed=s, max_evaluations=2000).x for s in range(5)]
    objective = finish(objective_of(problem.terms(), problem.sign))
    found = finish(unpenalized(objective, np.array(optima)))
    return found and sorted(np.c_[found[1].matrix.toarray()[:, 1::2], found[1].low].tolist())


def test_penalties_are_recognized():
    rng = np.random.default_rng(0)
    shuffled = _assignment(7)[1][:, rng.permutation(49)]
    weights = rng.integers(1, 12, (1, 49)).astype(float)
    for matrix, totals in (shuffled, [1] * 14), (np.ones((1, 49)), [9]), (weights, [100]):
        problem = _penalized(rng.integers(0, 4, (49, 49)), matrix, np.array(totals), 500)
        assert _found_rows(problem) == sorted(np.c_[matrix, totals].tolist())
    assert _found_rows(Quadratic(rng.normal(size=(49, 49)))) is None


def test_an_assignment_hidden_in_a_qubo_is_solved():
    costs, lines, least = _assignment(16)
    problem = _penalized(np.diag(costs), lines, np.ones(32), 10_000)
    assert linkmix.solve(problem, seed=1, target=least - 320_000, max_evaluations=2e7).success


def test_a_group_needs_every_pair_excluded():
    pairs = [[-1, -2], [-1, -3], [-3, -2], [-4, -5], [-4, -6], [-5, -1], [-6, -1]]
    problem = clauses(6, [], [[3, 1, 2], [4, 5, 6], *pairs])
    assert [group.tolist() for group in groups_in_clauses(problem.terms())] == [[0, 1, 2]]


def test_a_long_chain_of_inference_is_feasible_at_once():
    rng = np.random.default_rng(0)
    bits = (1 + rng.permutation(3000)) * rng.choice([-1, 1], 3000)
    hard = [[bits[0]], *([-a, b] for a, b in itertools.pairwise(bits))]
    assert linkmix.solve(clauses(3000, [([-bits[9]], 1)], hard), max_evaluations=2).success


@pytest.mark.parametrize("kind", [one_hot, bounded])
def test_pauses_change_nothing(kind, monkeypatch):
    problem = kind(np.random.default_rng(5), 300)
    monkeypatch.setattr(methods, "_with_solver", lambda *_: (_ for _ in ()))

    def outcome(budget):
        result = linkmix.solve(problem, seed=1, max_evaluations=budget)
        assert result.nfev == budget
        return [(step.evaluations, step.value) for step in result.history]

    usual = outcome(100_003)
    monkeypatch.setattr(ledger.Ledger, "pace", lambda self, *_: setattr(self, "slice", 301))
    assert outcome(100_003) == usual
