"""Rules known beforehand: the objective never runs on a solution that breaks one."""

import itertools
import pickle

import numba
import numpy as np
import pytest
from objectives import Recorded, course, rugged
from scipy.optimize import LinearConstraint

import linkmix
from linkmix import Choice, Count, InputError, Integer, Optimizer, Real, Total
from linkmix.api import PRESETS
from linkmix.formats import read_space

WEIGHTS = np.random.default_rng(0).permutation(30) + 1.0
FIVE_ONES = {
    "count": Count(1, equals=5),
    "total": Total(range(30), equals=5),
    "scipy": LinearConstraint(np.ones(30), 5, 5),
    "condition": lambda x: x.sum() == 5,
    "numbers": lambda x: [x.sum() - 5, 5 - x.sum()],
}


def assignment(n):
    rows, columns = np.kron(np.eye(n), np.ones(n)), np.kron(np.ones(n), np.eye(n))
    return LinearConstraint(np.vstack([rows, columns]), 1, 1)


@pytest.mark.parametrize("kind", ["count", "condition"])
@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_keeps_a_count(preset, kind):
    f = Recorded(WEIGHTS.dot)
    keywords = {"algorithm": preset, "seed": 1, "max_evaluations": 80}
    result = linkmix.maximize(f, 30, require=FIVE_ONES[kind], **keywords)
    assert {sum(x) for x in f.solutions} == {5}
    assert (result.nfev, f.distinct, result.success) == (80, 80, True)
    assert result.fun == max(f.values) == WEIGHTS.dot(result.x)


@pytest.mark.parametrize(
    ("kind", "way"),
    [*itertools.product(FIVE_ONES, [{}, {"algorithm": "p3"}]), ("count", {"batch_size": 5})],
)
def test_the_best_five_are_found(kind, way):
    keywords = {"seed": 1, "target": 140, "max_evaluations": 3000, **way}
    assert linkmix.maximize(WEIGHTS.dot, 30, require=FIVE_ONES[kind], **keywords).fun == 140


@pytest.mark.parametrize("seed", range(12))
def test_small_spaces_are_exhausted_as_by_brute_force(seed):
    rng, sizes = np.random.default_rng(seed), [3, 2, 4, 3, 2]
    matrix = rng.integers(-3, 4, (2, 5))
    sums = matrix @ rng.integers(0, sizes)
    rules = [LinearConstraint(matrix, sums - [0, 2], sums + [0, 1]), Count(0, max=4)]  # noqa: RUF005
    valid = [
        list(x)
        for x in itertools.product(*map(range, sizes))
        if any(x) and (gap := matrix @ x - sums)[0] == 0 and -2 <= gap[1] <= 1
    ]
    f = Recorded()
    result = linkmix.maximize(f, sizes, require=rules, seed=seed)
    assert (sorted(f.solutions), result.message) == (valid, "evaluated every solution")


@pytest.mark.parametrize("algorithm", ["auto", "p3"])
def test_a_search_ends_when_few_solutions_of_many_obey(algorithm):
    result = linkmix.maximize(WEIGHTS.dot, 30, require=Count(1, max=1), algorithm=algorithm, seed=1)
    assert (result.fun, result.nfev) == (30, 31)


@pytest.mark.parametrize("black_box", [False, True])
@pytest.mark.parametrize("kind", ["scipy", "condition"])
def test_a_known_sum_obeys(preset, kind, black_box):
    problem, keywords = linkmix.problems.NK(30), {"algorithm": preset, "black_box": black_box}
    result = linkmix.solve(problem, require=FIVE_ONES[kind], max_evaluations=40, **keywords)
    assert (result.x.sum(), result.fun) == (5, problem(result.x))


def test_threads_give_one_run():
    f = numba.njit(lambda x: (x * WEIGHTS).sum())
    keywords = {"require": FIVE_ONES["count"], "seed": 1, "max_evaluations": 3000}
    first, second = (
        linkmix.maximize(f, 30, algorithm="gomea", workers=workers, **keywords)
        for workers in (2, 3)
    )
    assert (course(first), first.x.sum()) == (course(second), 5)


@pytest.mark.parametrize("algorithm", ["auto", "p3"])
def test_a_mixture_adds_up_to_one(algorithm):
    f = Recorded(lambda x: (x["a"] - 0.5) ** 2 + (x["b"] - 0.3) ** 2)
    space = {name: Real(0, 1) for name in "abc"}
    keywords = {"require": Total(list(space), equals=1), "algorithm": algorithm, "seed": 1}
    result = linkmix.minimize(f, space, max_evaluations=150, **keywords)
    assert [sum(x.values()) for x in f.solutions] == pytest.approx([1] * 150, abs=1e-11)
    assert result.fun < 0.01


@pytest.mark.parametrize("algorithm", ["auto", "p3"])
def test_an_inactive_variable_adds_nothing(algorithm):
    space = {"deep": [False, True], "first": Integer(1, 200), "kind": ["a", "b"]}
    space["second"] = Integer(50, 200, when={"deep": [True]})
    f = Recorded(lambda x: x["first"] - x["deep"])
    rule = Total(["first", "second"], max=100)
    result = linkmix.maximize(
        f, space, require=rule, algorithm=algorithm, seed=1, max_evaluations=120
    )
    assert all(x["first"] + x.get("second", 0) <= 100 for x in f.solutions)
    assert result.fun > 90


def test_full_batches_obey_also_after_reopening(preset, tmp_path):
    Optimizer(36, require=assignment(6), algorithm=preset, seed=1, checkpoint=tmp_path / "c")
    seen = set()
    for _ in range(3):
        optimizer = Optimizer(checkpoint=tmp_path / "c")
        for trial in optimizer.ask(12):
            places = trial.x.reshape(6, 6)
            assert (places @ places.T == np.eye(6)).all()
            seen.add(str(trial.x))
            optimizer.tell(trial, rugged(trial.x))
    assert len(seen) == 36


def test_rules_that_are_functions_must_be_given_again(tmp_path):
    Optimizer(30, require=FIVE_ONES["condition"], checkpoint=tmp_path / "c")
    with pytest.raises(InputError, match="give require"):
        Optimizer(checkpoint=tmp_path / "c")


def test_what_breaks_a_rule_is_never_the_best(tmp_path):
    f, rule = Recorded(sum), lambda x: x.sum() <= 2
    linkmix.maximize(f, 6, checkpoint=tmp_path / "run")
    for keywords in {"data": ([[1] * 6], [6])}, {"checkpoint": tmp_path / "run"}:
        f.solutions.clear()
        result = pickle.loads(pickle.dumps(linkmix.maximize(f, 6, require=rule, **keywords)))
        assert (result.fun, max(map(sum, f.solutions))) == (2, 2)
        assert "infeasible" in set(result.table()["status"])


def test_an_integer_program_finds_what_repair_cannot():
    rng = np.random.default_rng(0)
    matrix = rng.integers(1, 60, (2, 22))
    sums = matrix @ rng.integers(0, 2, 22)
    result = linkmix.maximize(
        sum, 22, require=LinearConstraint(matrix, sums, sums), max_evaluations=1
    )
    assert (matrix @ result.x == sums).all()


def test_rules_in_a_space_file(tmp_path):
    (tmp_path / "space.toml").write_text("""
a = ["off", "on"]
b = ["off", "on"]
n = {min = 0, max = 9}
m = [1, 2, 4]

[[require]]
count = "on"
max = 1

[[require]]
sum = {n = 1, m = 2}
equals = 8
""")
    f = Recorded(lambda x: 0)
    linkmix.maximize(f, read_space(tmp_path / "space.toml"))
    assert {(x["n"], x["m"]) for x in f.solutions} == {(6, 1), (4, 2), (0, 4)}
    assert len(f.solutions) == 9


def test_an_exception_in_a_rule_reaches_the_caller():
    calls = itertools.count(200, -1)
    with pytest.raises(ZeroDivisionError):
        linkmix.maximize(rugged, 40, require=lambda x: 0 / next(calls), on_error="skip")


@pytest.mark.parametrize(
    ("space", "keywords", "cause"),
    [
        (40, {"require": Count(1, min=41)}, "no solution satisfies.*from 0 to 40"),
        (40, {"require": [Count(1, min=30), Count(0, min=30)]}, "contradict"),
        ([5] * 20, {"require": Total(dict.fromkeys(range(20), 2), equals=31)}, "contradict"),
        (4, {"require": lambda x: False}, "no solution satisfies"),
        (40, {"require": lambda x: False}, "found no solution.*x0"),
        (4, {"require": lambda x: None}, "a rule returned None"),
        (4, {"require": "x < 3"}, "a rule must be"),
        (4, {"require": Count(1)}, "needs a number"),
        (4, {"require": Count(2, max=1)}, "nothing to count"),
        (4, {"require": LinearConstraint([1, 1], 0, 1)}, "a column for each of the 4"),
        (2, {"require": Count(1, max=1), "x0": [1, 1]}, "starting solution breaks a rule"),
        ({"a": Choice(["x", "y"])}, {"require": Total(["a"], max=1)}, "not all numbers"),
        ({"ab": [1, 2]}, {"require": Total(["b"], max=1)}, "did you mean 'ab'"),
    ],
)
def test_mistakes(space, keywords, cause):
    with pytest.raises(InputError, match=cause):
        linkmix.maximize(lambda x: 1 / 0, space, **keywords)


@pytest.mark.parametrize(
    ("space", "rule"),
    [
        (4, lambda x: x[0] or x[1]),
        (40, lambda x: x[0] | x[1]),
        (40, lambda x: not x[0] or x[1]),
        (40, lambda x: [x.sum() - 30, x[0] and x[1]]),
        ({"a": [0, 1], "b": [0, 1], "c": ["u", "v"]}, lambda x: x["a"] or x["b"]),
    ],
)
def test_logic_over_bits_is_not_taken_for_an_excess(space, rule):
    with pytest.raises(InputError, match=r"Write bool\(...\)"):
        linkmix.maximize(len, space, require=rule, max_evaluations=20, seed=1)


@pytest.mark.parametrize(
    ("rule", "best"),
    [
        (lambda x: bool(x[0] or x[1]), 15),
        (lambda x: float(x[0] and x[1]), 14),
        (lambda x: x[0] * x[1], 14),
        (lambda x: max(0, x[0] + x[1] - 1), 14),
        (lambda x: x[:-1] & x[1:], 10),
        (numba.njit(lambda x: x[0] * x[1]), 14),
    ],
)
def test_arithmetic_over_bits_is_an_excess(rule, best):
    assert linkmix.maximize(np.array([1, 2, 4, 8]).dot, 4, require=rule).fun == best
