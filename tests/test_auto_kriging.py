"""`auto` at small budgets, where its Gaussian process chooses the trials."""

import math

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import linkmix
from linkmix import Choice, Integer, Real
from linkmix.surrogates.process import GaussianProcess


def trials(objective, space, **keywords):
    seen = []
    linkmix.minimize(lambda x: seen.append(x) or objective(x), space, **keywords)
    return seen


@pytest.mark.parametrize("wide", [lambda n: Integer(0, n - 1), range])
def test_wide_integers_do_not_hide_a_choice(wide):
    def loss(x):
        return (x["codec"] != "z") + abs(x["block"] - 700) / 2000 + abs(x["window"] - 90) / 2000

    space = {"codec": [*"wxyz"], "block": wide(1000), "window": wide(400)}
    for seed in range(15):
        assert linkmix.minimize(loss, space, max_evaluations=40, seed=seed).fun < 0.02


@pytest.mark.parametrize("batch_size", [1, 8])
def test_a_bowl_of_five_reals(batch_size):
    def loss(x):
        return sum((value - name / 5) ** 2 for name, value in x.items())

    space = dict.fromkeys(range(5), Real(-2, 2))
    assert (
        linkmix.minimize(loss, space, max_evaluations=96, seed=1, batch_size=batch_size).fun < 0.05
    )


def test_conditional_variables_are_tuned():
    def loss(x):
        return abs(math.log10(x["rate"]) + 3) if "rate" in x else 0.5 + abs(x["trees"] - 80) / 500

    space = {
        "model": ["net", "forest"],
        "rate": Real(1e-6, 1, log=True, when={"model": ["net"]}),
        "trees": Integer(1, 500, when={"model": ["forest"]}),
    }
    assert all(
        linkmix.minimize(loss, space, max_evaluations=50, seed=s).fun < 0.1 for s in range(5)
    )


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_trials_leave_a_region_that_fails():
    def loss(x):
        return math.nan if x[0] > 0.3 else (x[0] - 0.2) ** 2 + (x[1] - 0.5) ** 2

    space = dict.fromkeys(range(2), Real(0, 1))
    results = [linkmix.minimize(loss, space, max_evaluations=60, seed=s) for s in range(5)]
    assert max(result.failures for result in results) < 20  # random trials would have 42
    assert max(result.fun for result in results) < 1e-3


def test_a_measured_constraint_is_learned():
    space, limit = (
        dict.fromkeys(range(3), Real(-1, 1)),
        lambda x: sum(v * v for v in x.values()) - 0.25,
    )
    result = linkmix.maximize(
        lambda x: sum(x.values()), space, constraint=limit, max_evaluations=80, seed=1
    )
    assert result.maxcv == 0
    assert result.fun > 0.97 * math.sqrt(0.75)


def test_features_lead_to_a_choice_that_was_never_tried():
    features = np.random.default_rng(0).random((300, 2))

    def mean_best(**described):
        space = {"solvent": Choice(range(300), ordered=False, **described)}
        loss = lambda x: np.hypot(*features[x["solvent"]] - features[7])  # noqa: E731
        return np.mean(
            [linkmix.minimize(loss, space, max_evaluations=25, seed=s).fun for s in range(6)]
        )

    assert mean_best(features=features) < mean_best() / 4


@pytest.mark.parametrize("declared", [False, True])
def test_noise_does_not_derail_the_search(declared):
    rng, ones = np.random.default_rng(0), []
    for seed in range(4):
        objective = lambda x: x.sum() + rng.normal()  # noqa: E731
        ones.append(
            linkmix.maximize(objective, 20, noisy=declared, max_evaluations=150, seed=seed).x.sum()
        )
    assert np.mean(ones) >= (19.5 if declared else 18.5)


@pytest.mark.parametrize("length", [4, 40])
def test_a_batch_is_chosen_by_the_model(length):
    table = np.random.default_rng(0).normal(size=(length, 8))
    optimizer, means = linkmix.Optimizer([8] * length, seed=1), []
    for _ in range(2):
        plate = optimizer.ask(96)
        values = [
            table[range(length), trial.x].sum() + np.sin(trial.x @ trial.x) / 9 for trial in plate
        ]
        for trial, value in zip(plate, values, strict=True):
            optimizer.tell(trial, value)
        assert len({trial.x.tobytes() for trial in plate}) == 96
        means.append((np.mean(values), np.quantile(values, 0.9)))
    assert means[1][0] > means[0][1]


def test_the_threads_of_blas_make_no_difference():
    def run(threads):
        with threadpool_limits(threads):
            return trials(
                lambda x: np.sin(x @ np.arange(12)), [3] * 12, max_evaluations=250, seed=1
            )

    np.testing.assert_equal(run(1), run(2))


@pytest.mark.parametrize(
    "objective", [lambda x: x @ np.arange(14) ** 3 % 97, lambda x: -int(x[:4].all())]
)
def test_the_rounding_of_another_processor_changes_no_trial(objective, monkeypatch):
    def rounded_otherwise(method):
        return lambda *args: (exact := method(*args)) + rng.normal(0, 1e-14, exact.shape)

    rng, settings = np.random.default_rng(0), {"seed": 1, "max_evaluations": 60}
    expected = trials(objective, 14, **settings)
    for name in ("predict", "observe"):
        monkeypatch.setattr(
            GaussianProcess, name, rounded_otherwise(getattr(GaussianProcess, name))
        )
    assert np.array_equal(trials(objective, 14, **settings), expected)
