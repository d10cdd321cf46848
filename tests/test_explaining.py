"""Importance, effects and interactions, on objectives for which they are known."""

import math

import numpy as np
import pytest

import linkmix
from linkmix import Choice, Optimizer, Real
from linkmix.space import Space

SPACE = {"<b>$a$": ["x", "y", "z"], "idle": range(5), "rate": Real(0, 1), "p": [0, 1], "q": [0, 1]}


def loss(x):
    return 3 * "xyz".index(x["<b>$a$"]) + 4 * (x["rate"] - 0.5) ** 2 + 2 * (x["p"] ^ x["q"])


def told(f, space, rows, direction="min"):
    space = Space(space)
    solutions = [*map(space.decode, space.sample(np.random.default_rng(0), rows))]
    return Optimizer(space, direction, data=(solutions, [*map(f, solutions)])).result


@pytest.mark.parametrize("algorithm", ["auto", "gomea", "sga"])
def test_importance_follows_the_weights_of_a_sum(algorithm):
    weights = np.array([0, 8, 0, -4, 1, 0, 2, 0, 0, 1, 0, 0])
    result = linkmix.maximize(weights.dot, 12, algorithm=algorithm, seed=1, max_evaluations=150)
    assert result.importance == pytest.approx(abs(weights) / 16, abs=0.01)
    assert result.interactions == []


def test_names_effects_and_a_pair_without_main_effects():
    result = told(loss, SPACE, 200)
    assert [*result.importance][::4] == ["<b>$a$", "idle"]
    assert [each.variables for each in result.interactions] == [("p", "q")]
    effects = result.effects().set_index("variable")
    assert effects.loc["<b>$a$", "effect"].tolist() == pytest.approx([0, 3, 6], abs=0.05)
    rate = effects.loc["rate"]
    assert rate["value"].iloc[rate["effect"].argmin()] == pytest.approx(0.5, abs=0.1)
    assert (rate["evaluations"].sum(), result.explained > 0.99) == (200, True)


def test_noise_shows_no_interaction_and_is_not_explained():
    rng = np.random.default_rng(1)
    result = told(lambda x: rng.normal(), 20, 150)
    assert (result.interactions, result.explained < 0.1) == ([], True)


def test_only_what_is_active_in_good_solutions_matters():
    space = {"kind": ["good", "bad"]}
    space |= {kind: Choice([0, 1], when={"kind": [kind]}) for kind in space["kind"]}
    space["idle"] = range(30)
    result = told(lambda x: x.get("good", 9) + 5 * x.get("bad", 0), space, 100)
    assert [*result.importance][:2] == ["kind", "good"]
    assert result.importance["bad"] == 0


@pytest.mark.parametrize("rows", [1, 2, 3, 40])
@pytest.mark.parametrize(
    "f", [loss, lambda x: 0, lambda x: [math.nan, math.inf, 1e308, -1e308, 0][x["idle"]]]
)
def test_any_result_can_be_shown(tmp_path, f, rows):
    result = told(f, SPACE, rows)
    assert sum(result.importance.values()) in (0, pytest.approx(1))
    assert "<b>$" not in result._repr_html_()
    if f is loss and rows in (1, 40):
        for name in "report.html", "figure.png":
            linkmix.plot_result(result, tmp_path / name)
        assert "<b>$" not in (tmp_path / "report.html").read_text(encoding="utf-8")
