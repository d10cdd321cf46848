"""Ordered, real and conditional variables."""

import itertools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from objectives import Recorded

import linkmix
from linkmix import Choice, InputError, Integer, Real
from linkmix.formats import read_space
from linkmix.space import Space
from linkmix.space.description import describe, from_description
from linkmix.space.moves import every_solution

NESTED = {
    "model": ["net", "forest", "mean"],
    "solver": Choice(["sgd", "adam"], when={"model": ["net"]}),
    "momentum": Real(0, 0.9, step=0.3, when={"solver": ["sgd"]}),
    "depth": Integer(1, 5, when={"model": ["forest"]}),
    "scale": [False, True],
}
WIDE = {
    "model": ["net", "forest"],
    "trees": Integer(1, 5000, log=True, when={"model": ["forest"]}),
    "rate": Real(1e-6, 1, log=True, when={"model": ["net"]}),
    "seeds": Integer(0, 10**9),
}


def nested_loss(x):
    return x.get("momentum", 1) + x.get("depth", 0) + (x["model"] == "mean") + x["scale"]


def wide_loss(x):
    own = abs(math.log10(x["rate"]) + 3) if x["model"] == "net" else 1 + 1 / x["trees"]
    return own + x["seeds"] / 1e9


def test_inactive_variables_make_no_new_solutions(preset):
    f = Recorded(nested_loss)
    result = linkmix.minimize(f, NESTED, algorithm=preset, seed=1)
    assert (result.nfev, f.distinct, result.message) == (22, 22, "evaluated every solution")
    assert result.x == {"model": "net", "solver": "sgd", "momentum": 0.0, "scale": False}


def test_wide_ranges_are_searched_by_every_preset(preset):
    f = Recorded(wide_loss)
    result = linkmix.minimize(f, WIDE, algorithm=preset, seed=1, max_evaluations=250)
    assert f.distinct == result.nfev
    assert wide_loss(result.x) == result.fun < 1.1
    for x in f.solutions:
        assert set(x) == {"model", "seeds", "rate" if x["model"] == "net" else "trees"}
        assert (type(x["seeds"]), type(x.get("rate", 0.0))) == (int, float)


def test_workers_and_journals_give_the_same_run(tmp_path):
    keywords = {"seed": 1, "batch_size": 4, "max_evaluations": 40}
    plain = linkmix.minimize(wide_loss, WIDE, **keywords)
    with ThreadPoolExecutor(2) as threads:
        for _ in range(2):
            other = linkmix.minimize(
                wide_loss, WIDE, workers=threads, checkpoint=tmp_path / "run", **keywords
            )
            assert (other.x, other.fun) == (plain.x, plain.fun)


def test_a_value_off_the_grid_comes_back_as_it_was_told():
    x = {"model": "net", "rate": 0.00123456789, "seeds": 123456789}
    optimizer = linkmix.Optimizer(WIDE, "min")
    optimizer.tell(x, -1)
    assert optimizer.result.x == x
    f = Recorded(lambda y: y != x)
    assert linkmix.minimize(f, WIDE, x0=x, max_evaluations=5).x == f.solutions[0] == x


@pytest.mark.parametrize(
    ("variable", "values"),
    [
        (Real(0, 0.3, step=0.1), [0, 0.1, 0.2, 0.3]),
        (Real(-0.1, 0.12, step=0.05), [-0.1, -0.05, 0, 0.05, 0.1]),
        (Integer(-3, 4, step=3), [-3, 0, 3]),
        (Integer(2, 4, log=True), [2, 3, 4]),
        (Real(2.5, 2.5), [2.5]),
    ],
)
def test_steps_are_round_and_include_both_ends(variable, values):
    assert [variable.value(gene) for gene in range(variable.size)] == values


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(1e-12, 1e12), st.floats(1.001, 1e9), st.booleans(), st.booleans())
def test_a_grid_spans_its_range(low, ratio, log, whole):
    ends = (math.ceil(low), min(math.ceil(low * ratio), 2**53)) if whole else (low, low * ratio)
    variable = (Integer if whole else Real)(*ends, log=log)
    assert (variable.value(0), variable.value(variable.size - 1)) == ends
    for gene in range(0, variable.size, 997):
        assert variable.gene(variable.value(gene)) == gene


def test_a_log_scale_is_sampled_evenly():
    space = Space({"n": Integer(1, 10_000, log=True)})
    values = [space.decode(genes)["n"] for genes in space.sample(np.random.default_rng(0), 2000)]
    assert 70 < np.median(values) < 140


def test_numbers_are_ordered_and_labels_are_not():
    space = {"a": [4, 2], "b": range(3), "c": ["x", "y"], "d": Choice([1, 2], ordered=False)}
    space["e"] = Choice(["S", "L"], ordered=True)
    assert Space(space).ordered.tolist() == [True, True, False, False, True]


@pytest.mark.parametrize("seed", range(20))
def test_solutions_are_counted_and_listed_as_by_brute_force(seed):
    rng, variables = np.random.default_rng(seed), {}
    for i in range(5):
        parents = [name for name in variables if rng.random() < 0.3]
        when = {name: rng.choice(3, rng.integers(1, 3)).tolist() for name in parents}
        variables[f"v{i}"] = Choice(range(3), when=when)
    space = Space(dict(reversed(variables.items())))
    solutions = set()
    for values in itertools.product(range(3), repeat=5):
        x = {}
        for (name, variable), value in zip(variables.items(), values, strict=True):
            if all(x.get(parent) in allowed for parent, allowed in variable.when.items()):
                x[name] = value
        solutions.add(frozenset(x.items()))
    listed = [frozenset(space.decode(genes).items()) for genes in every_solution(space)]
    assert (set(listed), len(listed), space.volume) == (solutions, len(solutions), len(solutions))


@pytest.mark.parametrize("variables", [NESTED, WIDE])
def test_a_space_survives_json_and_pickle(variables):
    space = Space(variables)
    for copy in from_description(describe(space)), pickle.loads(pickle.dumps(space)):
        for genes in space.sample(np.random.default_rng(0), 30):
            assert copy.decode(genes) == space.decode(genes)


def test_a_space_file_says_the_same(tmp_path):
    (tmp_path / "space.toml").write_text("""
model = ["net", "forest"]
trees = {min = 1, max = 5000, log = true, when = {model = ["forest"]}}
rate = {min = 1e-6, max = 1.0, log = true, when = {model = ["net"]}}
seeds = {min = 0, max = 1_000_000_000}
""")
    assert describe(Space(read_space(tmp_path / "space.toml"))) == describe(Space(WIDE))


def test_linkage_is_given_and_shown_by_name(tmp_path):
    sets = [["model", "solver"], ["scale"], ["depth", "momentum"]]
    result = linkmix.minimize(nested_loss, NESTED, algorithm="gomea", linkage=sets, seed=1)
    assert {frozenset(each) for each in result.linkage.sets} == set(map(frozenset, sets))
    linkmix.plot_result(result, tmp_path / "plot.svg")
    assert "momentum" in (tmp_path / "plot.svg").read_text()
    with pytest.raises(InputError, match="did you mean 'solver'"):
        linkmix.minimize(nested_loss, NESTED, linkage=[["solvr"]])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: {"depth": (1, 10)}, r"'depth'.*Integer\(1, 10\).*\[1, 10\]"),
        (lambda: {"rate": (0.0, 1.0)}, r"Real\(0.0, 1.0\)"),
        (lambda: {"a": Real(1, 0)}, "must go up"),
        (lambda: {"a": Real(0, 1, log=True)}, "above 0"),
        (lambda: {"a": Integer(0, 2.5)}, "whole number"),
        (lambda: {"a": Real(0, math.inf)}, "finite"),
        (lambda: {"a": Choice([1], when={"b": [1]})}, "unknown variable"),
        (lambda: {"a": [1], "b": Choice([1], when={"a": [2]})}, "not among"),
        (lambda: {"a": Choice([1], when={"b": 1}), "b": Choice([1], when={"a": 1})}, "circle"),
        (lambda: {"a": Choice("xy")}, "must be a list"),
        (lambda: {"a": Choice(["x", "y"], features=[[1, 2]])}, "for each of the 2"),
    ],
)
def test_mistakes(make, cause):
    with pytest.raises(InputError, match=cause):
        linkmix.maximize(len, make())
