"""What `auto` learns: its models against obvious versions, and the linkage that it reports."""

import pickle
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linkmix
from linkmix.algorithms import Auto
from linkmix.algorithms.auto.bisection import Bisection
from linkmix.algorithms.auto.diagnosis.link import find_link
from linkmix.algorithms.auto.probing.polynomial import Polynomial
from linkmix.algorithms.auto.regression.features import Features
from linkmix.problems import HIFF, NK, Space

seeded = settings(derandomize=True, deadline=None, max_examples=40)


def finish(search):
    with pytest.raises(StopIteration) as stop:
        next(search)
    return stop.value.value


def ring(length, seed=0):
    """A ring of pairs with random weights, and its optimum."""
    weights = np.random.default_rng(seed).uniform(0.5, 1.5, length)
    return lambda x: float(weights @ (x != np.roll(x, 1))), weights.sum() - 1e-9


def evaluations(objective, space, target, budget=20_000, **keywords):
    keywords = {"target": target, "max_evaluations": budget, "seed": 1} | keywords
    result = linkmix.maximize(objective, space, **keywords)
    assert result.success
    return result.nfev


@seeded
@given(st.sets(st.integers(0, 59), min_size=1, max_size=15))
def test_bisection_finds_the_hidden_set(hidden):
    def shows(items):
        yield from ()
        return hidden <= set(items.tolist())

    found = finish(Bisection().shrink(np.arange(60), shows))
    assert found is None if len(hidden) > 12 else sorted(found) == sorted(hidden)


@seeded
@given(st.integers(0, 10**6))
def test_terms_added_in_any_order_reproduce_the_function(seed):
    rng = np.random.default_rng(seed)
    sets = [term for size in range(1, 6) for term in combinations(range(5), size)]
    values = dict(zip(sets, rng.normal(size=len(sets)), strict=True))
    model = Polynomial(5, 1e-14)
    for i in [*range(5), *(5 + rng.permutation(len(sets) - 5))]:
        model.add(sets[i], values[sets[i]])
    for changes, value in values.items():
        assert model.residual(np.array(changes), value) == 0
        assert sum(c for term, c in model.items() if {*term} <= {*changes}) == pytest.approx(value)


@pytest.mark.parametrize(
    ("curve", "name"),
    [
        (lambda v: v, "identity"),
        (np.float32, "identity"),
        (lambda v: np.round(v, 4), "identity"),
        (np.exp, "logarithm"),
        (lambda v: -np.exp(-v), "logarithm"),
        (np.sqrt, "power 2"),
        (lambda v: np.tanh(v / 30), None),
        (np.sin, None),
    ],
)
def test_the_link_of_a_transformed_sum(curve, name):
    corners = np.arange(16)[:, None] >> np.arange(4) & 1
    for seed in range(5):
        sums = 20 + np.random.default_rng(seed).uniform(1, 2, (3, 4)) @ corners.T
        link = find_link(curve(sums).astype(float))
        assert (link and link.name) == name


@pytest.mark.parametrize("order", [1, 2, 3])
def test_products_are_orthonormal_and_become_tables(order):
    sizes = [2, 3, 1, 4, 2]
    features, solutions = Features(Space(sizes)), np.array(list(product(*map(range, sizes))))
    features.extend(solutions)
    columns = combinations(range(len(features.variable)), order)
    products = np.array([c for c in columns if len({*features.variable[list(c)]}) == order])
    weights = np.random.default_rng(0).normal(size=len(products))
    values = features.predict(products, weights)
    np.testing.assert_allclose(features.correlate(products, values), weights, atol=1e-5)
    model = features.as_sum([(products, weights)])
    np.testing.assert_allclose([model(x) for x in solutions], values, atol=1e-4)


@pytest.mark.parametrize("batch_size", [1, 32])
@pytest.mark.parametrize("curve", [float, np.exp, np.float32])
def test_probing_solves_a_chain_of_tables(curve, batch_size):
    problem = NK(40, seed=3)
    target = curve(problem.optimum - 1e-5)
    counts = [
        evaluations(lambda x: curve(problem(x)), 40, target, batch_size=batch_size, seed=seed)
        for seed in range(5)
    ]
    assert np.median(counts) < 2500


def test_terms_of_very_different_size_are_all_found():
    weights = np.logspace(-5, 5, 40)
    objective = lambda x: float(weights @ (x != np.roll(x, 1)))  # noqa: E731
    linkage = linkmix.maximize(objective, 40, max_evaluations=4000, seed=1).linkage
    assert linkage.exact
    assert linkage.sets == sorted(sorted([i, (i - 1) % 40]) for i in range(40))


def test_a_rare_term_is_found():
    def objective(x):
        return float(x.sum() + 20 * (not x[:7].any()))

    assert evaluations(objective, 60, 73) < 1000


@pytest.mark.parametrize("curve", [float, lambda v: v + np.sin(v), lambda v: np.exp(v / 4) + v])
def test_regression_sees_through_a_rising_curve(curve):
    objective, optimum = ring(80)
    algorithm = Auto(without=("probing", "blocks"))
    assert (
        evaluations(lambda x: curve(objective(x)), 80, curve(optimum), algorithm=algorithm) < 2500
    )


def test_blocks_climb_a_hierarchy():
    problem, algorithm = HIFF(64), Auto(without=("probing", "regression"))
    assert evaluations(lambda x: problem(x), 64, problem.optimum, algorithm=algorithm) < 2500


def test_plateaus_are_crossed_in_strides():
    assert evaluations(lambda x: np.append(x, 0).argmin(), 100, 100) < 1000


def test_noise_three_times_a_bit_is_averaged_out():
    rng = np.random.default_rng(0)
    objective = lambda x: x.sum() + 3 * rng.normal()  # noqa: E731
    assert linkmix.maximize(objective, 40, noisy=True, max_evaluations=3000, seed=1).x.sum() >= 39


def test_the_linkage_names_the_terms_and_their_strengths():
    def objective(x):
        return x.sum() + 5 * x[2] * x[7] - 3 * x[[4, 9, 11]].prod()

    linkage = linkmix.maximize(objective, 20, max_evaluations=2000, seed=1).linkage
    linkage = pickle.loads(pickle.dumps(linkage))
    assert linkage.exact
    assert linkage.source == "probing"
    assert linkage.interactions[0] == ((2, 7), 5)
    assert [each for each in linkage.sets if len(each) > 1] == [[2, 7], [4, 9, 11]]
    assert sorted(v for each in linkage.sets for v in each) == list(range(20))
    assert (linkage.matrix()[[2, 9, 0], [7, 11, 1]] == [5, 3, 0]).all()
    assert f"matched {linkage.checks} of {linkage.checks} checks" in repr(linkage)


def test_a_function_without_structure_is_never_called_exact():
    objective = lambda x: hash(tuple(x.tolist())) % 1009  # noqa: E731
    linkage = linkmix.maximize(objective, 30, max_evaluations=3000, seed=1).linkage
    assert (linkage.exact, linkage.source) == (False, "mixing")
    assert all(0 < each.strength <= 1 for each in linkage.interactions)


def test_given_sets_are_reported_and_save_evaluations():
    sets = np.arange(100).reshape(-1, 5).tolist()
    table = np.random.default_rng(0).random((20, 32))

    def objective(x):
        return table[range(20), x.reshape(-1, 5) @ 2 ** np.arange(5)].sum()

    target = table.max(axis=1).sum() - 1e-9
    result = linkmix.maximize(objective, 100, linkage=sets, target=target, seed=1)
    assert result.linkage.sets == sets
    assert result.nfev < evaluations(objective, 100, target)


def test_kriging_follows_a_trend_under_a_rugged_surface():
    def mean_best(algorithm):
        objective = lambda x: x.sum() + 4 * (hash(tuple(x.tolist())) % 1009) / 1009  # noqa: E731
        keywords = {"algorithm": algorithm, "max_evaluations": 160}
        return np.mean([linkmix.maximize(objective, 30, seed=s, **keywords).fun for s in range(6)])

    assert mean_best(Auto()) > mean_best(Auto(without="kriging")) + 1


def test_products_of_wide_variables_get_no_tables():
    features = Features(Space([1000] * 2))
    single, pair = (np.array([[0]]), np.ones(1)), (np.array([[0, 15]]), np.ones(1))
    assert len(features.as_sum([single, pair]).entries) == 1000
    assert features.as_sum([pair])([0, 0]) == 0
