"""The Gaussian process against textbook formulas, and the parts around it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from linkmix import Choice, Integer, Real
from linkmix.space import Space
from linkmix.surrogates import Encoding, GaussianProcess
from linkmix.surrogates.acquisition import log_expected_improvement
from linkmix.surrogates.targets import BENDS, warped, with_limit

seeded = settings(derandomize=True, deadline=None, max_examples=60)
SPACE = Space(
    {
        "kind": ["a", "b", "c"],
        "fixed": [1],
        "on": [False, True],
        "size": [8, 1, 4, 2],
        "rate": Real(1e-3, 1, log=True, when={"kind": ["a", "b"]}),
        "count": Integer(0, 999),
        "solvent": Choice([*"wxyz"], features=[[1, 5, 0], [2, 3, 0], [9, 4, 0], [3, 3, 0]]),
    }
)


def fitted(count, seed=0):
    rng, encoding = np.random.default_rng(seed), Encoding(SPACE)
    points, values = encoding(SPACE.canonical(SPACE.sample(rng, count))), rng.normal(size=count)
    process = GaussianProcess(encoding)
    process.fit(points, values, steps=3)
    return process, points, values


def covariances(process, first, second):
    apart = np.minimum((first[:, None] - second) ** 2, 1) @ process.weights
    return 1 / (1 + apart) + process._slope * (process._traits.sum() - apart)


@pytest.mark.parametrize(("observed", "believed", "asked"), [(1, 0, 1), (12, 0, 7), (13, 4, 8)])
def test_predictions_are_those_of_the_textbook(observed, believed, asked):
    process, points, values = fitted(observed + believed + asked)
    known, new, values = points[:-asked], points[-asked:], values[:observed]
    process.clear(0)
    process.add(known[:observed])
    process.observe(values)
    process.add(known[observed:])
    matrix = covariances(process, known, known) + process._noise * np.eye(len(known))
    cross = covariances(process, known, new)
    coefficients = np.linalg.solve(matrix[:observed, :observed], values)
    left = covariances(process, new, new) - cross.T @ np.linalg.solve(matrix, cross)
    means, deviations = process.predict(new)
    np.testing.assert_allclose(means, coefficients @ cross[:observed], atol=1e-9)
    np.testing.assert_allclose(deviations**2, left.diagonal() * (values @ coefficients) / observed)


def test_the_gradient_is_that_of_the_log_posterior():
    process, points, values = fitted(15)
    gradient, start = process._gradient(points, values), process._deviations

    def log_posterior(deviations):
        process._deviations = deviations
        process._set_hyperparameters()
        matrix = covariances(process, points, points) + process._noise * np.eye(len(points))
        amplitude = values @ np.linalg.solve(matrix, values) / len(values)
        return stats.multivariate_normal.logpdf(values, cov=amplitude * matrix) - (
            deviations @ deviations / 2
        )

    steps = 1e-5 * np.eye(len(start))
    slopes = [(log_posterior(start + step) - log_posterior(start - step)) / 2e-5 for step in steps]
    np.testing.assert_allclose(gradient, slopes, atol=1e-5)


@pytest.mark.parametrize("spread", [0.02, 0.5])
def test_replicates_tell_the_noise(spread):
    rng, encoding = np.random.default_rng(0), Encoding(Space([20] * 4))
    points = np.repeat(encoding(rng.integers(0, 20, (30, 4))), 3, axis=0)
    values = np.repeat(rng.normal(size=30), 3) + spread * rng.normal(size=90)
    process = GaussianProcess(encoding)
    process.fit(points, values, steps=30)
    assert spread / 1.5 < process.noise < 1.5 * spread


def test_covariances_are_positive_definite():
    process, points, _ = fitted(200)
    process._slope = 1e4
    assert np.linalg.eigvalsh(covariances(process, points, points)).min() > -1e-6


def test_an_inactive_variable_makes_no_difference():
    genes = SPACE.sample(np.random.default_rng(0), 1).repeat(2, axis=0)
    genes[:, 0], genes[:, 4] = 2, [5, 20_000]
    first, second = Encoding(SPACE)(genes)
    assert (first == second).all()


@seeded
@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=30), st.sampled_from(BENDS))
def test_any_values_are_warped_in_their_order(values, bend):
    values = np.sort(values)
    targets = warped(values, bend)[0]
    assert (np.diff(targets) >= 0).all()
    assert (np.diff(targets)[values[1:] == values[:-1]] == 0).all()
    assert targets.std() == pytest.approx(float(values[0] < values[-1]))


@seeded
@given(st.lists(st.floats(-1e300, 1e300) | st.sampled_from([0, np.nan, np.inf]), min_size=1))
def test_a_constraint_keeps_its_limit(excesses):
    excesses = np.array(excesses, float)
    targets, limit = with_limit(excesses)
    assert (targets[excesses <= 0] <= limit + 1e-9).all()
    assert (targets[~(excesses <= 0)] >= limit - 1e-9).all()


@pytest.mark.parametrize("z", [-9, -5.1, -4.9, -1, 0, 3])
def test_expected_improvement_is_the_integral(z):
    gain = integrate.quad(lambda y: y * stats.norm.pdf(y, 2 * z, 2), 0, 30, epsabs=0)[0]
    found = log_expected_improvement(np.array([1 + 2.0 * z]), np.array([2.0]), 1.0)
    assert found[0] == pytest.approx(np.log(gain), abs=0.01)
