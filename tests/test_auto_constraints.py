"""`auto` on black boxes under rules and measured constraints, and with much earlier data."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, linear_sum_assignment

import linkmix

WITHOUT_KRIGING = linkmix.preset("auto", without="kriging")


@pytest.mark.parametrize("algorithm", ["auto", WITHOUT_KRIGING], ids=["whole", "least squares"])
def test_an_assignment(algorithm):
    costs, ones = np.random.default_rng(0).integers(1, 100, (12, 12)), np.ones(12)
    lines = np.vstack([np.kron(np.eye(12), ones), np.kron(ones, np.eye(12))])
    least = costs[linear_sum_assignment(costs)].sum()
    keywords = {"require": LinearConstraint(lines, 1, 1), "target": least, "seed": 1}
    result = linkmix.minimize(
        lambda x: x @ costs.ravel(), 144, algorithm=algorithm, max_evaluations=1000, **keywords
    )
    assert result.fun == least


def test_pairs_are_fitted_under_a_count():
    pairs = np.random.default_rng(0).normal(size=(24, 24))
    least = min(pairs[np.ix_(kept, kept)].sum() for kept in combinations(range(24), 4))
    keywords = {"require": linkmix.Count(1, equals=4), "algorithm": WITHOUT_KRIGING, "seed": 1}
    result = linkmix.minimize(lambda x: x @ pairs @ x, 24, max_evaluations=600, **keywords)
    assert result.fun == pytest.approx(least)


def test_a_measured_equality_is_kept():
    weights = np.random.default_rng(0).random(40)
    most = np.sort(weights)[-12:].sum() - 1e-9
    keywords = {"constraint": lambda x: abs(x.sum() - 12), "target": most, "seed": 1}
    assert linkmix.maximize(lambda x: x @ weights, 40, max_evaluations=5000, **keywords).success


def test_random_rows_of_a_sum_reveal_its_optimum():
    problem = linkmix.problems.NK(50, seed=1)
    rows = np.random.default_rng(0).integers(0, 2, (3000, 50))
    data = rows, [*map(problem, rows)]
    result = linkmix.maximize(lambda x: problem(x), 50, data=data, max_evaluations=30, seed=1)
    assert result.fun == pytest.approx(problem.optimum)
