from itertools import islice

import numpy as np
import pytest

from linkmix import InputError
from linkmix.algorithms.amalgam import VARIANTS, Gaussian, IAMaLGaM, learning_rate, restarts

ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]


def sphere(x):
    return (x**2).sum(1)


def ellipsoid(x):
    return x**2 @ np.logspace(0, 6, x.shape[1])


def rotated_ellipsoid(x):
    return ellipsoid(x @ ROTATION)


def rosenbrock(x):
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(1)


def rastrigin(x):
    return (10 + x**2 - 10 * np.cos(2 * np.pi * x)).sum(1)


def search(algorithm, function, box, budget, dimensions=6, seed=1, target=1e-10):
    """The best point, its value, and every batch that was evaluated."""
    batches = []

    def objective(points):
        batches.append(points)
        return function(points)

    bounds = np.repeat([box], dimensions, 0).T
    for generation, (x, value) in enumerate(algorithm.minimize(objective, *bounds, seed), 1):
        if value < target or generation * len(batches[0]) > budget:
            return x, value, batches


@pytest.mark.parametrize(
    ("covariance", "function", "budget"),
    [
        ("full", sphere, 8_000),
        ("full", rotated_ellipsoid, 12_000),
        ("full", rosenbrock, 30_000),
        ("univariate", sphere, 5_000),
        ("univariate", ellipsoid, 6_000),
    ],
)
def test_finds_the_minimum_from_a_box_far_from_it(covariance, function, budget):
    x, value, _ = search(IAMaLGaM(covariance), function, (-115, -100), budget)
    assert value < 1e-10
    assert function(x[None])[0] == pytest.approx(value)


def test_only_the_full_variant_follows_a_rotation():
    _, value, _ = search(IAMaLGaM("univariate"), rotated_ellipsoid, (-115, -100), 12_000)
    assert value > 1e-3


def test_the_univariate_variant_follows_rosenbrocks_valley_slowly():
    _, value, _ = search(IAMaLGaM("univariate"), rosenbrock, (-2, 2), 60_000, 2, target=1e-6)
    assert value < 1e-6


def test_restarts_escape_local_minima():
    _, value, batches = search(IAMaLGaM(), rastrigin, (-5, 5), 60_000, dimensions=3)
    assert value < 1e-10
    assert len(batches[-1]) > len(batches[0])


def test_the_constants_are_those_of_the_reference_code():
    full = VARIANTS["full"]
    assert IAMaLGaM().base_size(300) == 173
    assert IAMaLGaM("univariate").base_size(300) == 69
    assert learning_rate(full.covariance_rate, 60, 300) == pytest.approx(0.0162, abs=1e-4)
    assert learning_rate(full.shift_rate, 60, 300) == pytest.approx(0.218, abs=1e-3)
    assert list(islice(restarts(), 7)) == [(1, 1), (1, 2), (2, 2), (1, 4), (4, 3), (1, 8), (8, 4)]


def test_a_constant_function_restarts_at_once():
    _, _, batches = search(IAMaLGaM(), lambda x: np.ones(len(x)), (0, 1), 45, dimensions=1)
    assert [len(batch) for batch in batches] == [10, 20, 20, 20, 40, 30, 30, 30, 30]
    assert abs(batches[2].mean() - batches[3].mean()) > 0.2  # each around its own leader


def test_a_plateau_keeps_its_spread():
    points = np.array([[0.0], [0.01], [0.02], [0.03], [0.5], [1.0], [0.04], [0.05], [9.0]])
    values = np.array([0.0] * 8 + [1.0])
    population = Gaussian(IAMaLGaM(), points, values, np.c_[0, 9].T, np.random.default_rng(0))
    population.generation(sphere)
    assert 0.5 <= population.mean[0] <= 0.52


@pytest.mark.parametrize("covariance", VARIANTS)
def test_a_bounded_search_stays_inside(covariance):
    _, value, batches = search(IAMaLGaM(covariance, bounded=True), sphere, (1, 3), 3000, 2)
    assert np.vstack(batches).min() >= 1
    assert value == pytest.approx(2, abs=1e-3)


def test_nan_ranks_last_and_a_seed_repeats():
    def holed(x):
        return np.where(x[:, 0] > 1, np.nan, sphere(x))

    first, second = (search(IAMaLGaM(), holed, (-5, 5), 8000) for _ in range(2))
    assert first[1] == second[1] < 1e-10


def test_mistakes_are_named():
    with pytest.raises(InputError, match="did you mean 'full'"):
        IAMaLGaM("ful")
    with pytest.raises(InputError, match="lower bound"):
        next(IAMaLGaM().minimize(sphere, [0, 1], [1, 1], 0))
