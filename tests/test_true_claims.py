"""What a user meant is not guessed wrongly, and what a result claims is true."""

import numba
import numpy as np
import pytest

import linkmix
from linkmix import InputError
from linkmix.engine import Climbing, Mixing, evaluate, evaluate_one
from linkmix.linkage import Family


@pytest.mark.parametrize(
    ("constraint", "keywords"),
    [
        (lambda x: x.sum() <= 4, {}),
        (lambda x: [-1, bool(x[0])], {"on_error": "skip"}),
        (lambda x: x[:2] < 1, {"batch_size": 3}),
        (lambda rows: rows.sum(axis=1) <= 4, {"vectorized": True}),
    ],
)
def test_a_constraint_that_gives_a_truth_value_is_refused(constraint, keywords):
    with pytest.raises(InputError, match="for a <= b write a - b"):
        linkmix.maximize(lambda x: x.sum(axis=-1), 12, constraint=constraint, **keywords)


def test_so_is_a_compiled_or_a_told_one():
    f, g = numba.njit(lambda x: x.sum()), numba.njit(lambda x: x.sum() <= 4)
    with pytest.raises(InputError, match="write a - b"):
        linkmix.maximize(f, 12, constraint=g)
    with pytest.raises(InputError, match="write a - b"):
        linkmix.Optimizer(2).tell([0, 1], 1, constraints=np.True_)


@pytest.mark.parametrize("way", [{}, {"batch_size": 4}, {"compiled": True}], ids=str)
def test_integers_that_a_float_cannot_tell_apart_are_refused(way):
    f = (numba.njit if way.pop("compiled", False) else lambda f: f)(lambda x: 10**17 + int(x.sum()))
    with pytest.raises(InputError, match="cannot tell apart"):
        linkmix.maximize(f, 5, max_evaluations=500, **way)


def test_a_huge_penalty_is_no_such_case():
    result = linkmix.maximize(lambda x: int(x.sum()) - 10**18 * int(x[0]), 6)
    assert result.fun == 5


def test_a_noisy_mean_does_not_overflow():
    result = linkmix.maximize(lambda x: 1.7e308 - 1e306 * x[0], 3, noisy=True, max_evaluations=400)
    assert result.fun == 1.7e308


def test_no_feasible_result_exits_with_1(command, tmp_path):
    (tmp_path / "none.wcnf").write_text("h 1 0\nh -1 0\n2 2 0\n")
    status, out, _ = command("solve none.wcnf")
    assert (status, "optimal" in out, "feasible" in out) == (1, False, True)


FAULTS = {
    "value": lambda run, population: evaluate([[0, 1, 7, 0]]),
    "negative": lambda run, population: evaluate_one(np.array([0, -1, 0, 0])),
    "wrapped": lambda run, population: evaluate([[65536, 0, 0, 0]]),
    "length": lambda run, population: evaluate([[0, 1]]),
    "set": lambda run, population: Mixing().mix(population, run.random(3), Family.of([[0, 900]])),
    "donor": lambda run, population: Mixing().mix(population, np.full((2, 4), 9), Family.of([[0]])),
    "sizes": lambda run, population: Climbing().climb(population, Family.of([[0]]), [9] * 4),
    "climb": lambda run, population: Climbing().climb(population, Family.of([[4]]), run.sizes),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_algorithm_that_leaves_the_space_is_refused(fault):
    class Faulty:
        def search(self, run):
            population = yield from evaluate(run.random(3))
            yield from FAULTS[fault](run, population)

    with pytest.raises(InputError):
        linkmix.solve(linkmix.problems.OneMax(4), algorithm=Faulty(), seed=5)


@pytest.mark.parametrize("name", ["gomea", "p3", "ltga-2015", "ecga", "pbols"])
@pytest.mark.parametrize("variable", [40, -1])
def test_so_is_a_model(name, variable):
    class Faulty:
        def learn(self, solutions, run):
            return Family.of([[0, variable]])

    algorithm = linkmix.preset(name, model=Faulty())
    with pytest.raises(InputError, match="variable"):
        linkmix.solve(linkmix.problems.Trap(40), algorithm=algorithm, black_box=True, seed=1)


@pytest.mark.parametrize("name", ["lt-gomea", "ecga"])
def test_time_can_run_out_while_a_model_is_learned(name, monkeypatch):
    now, pauses = [0.0], []

    class Slow:
        def learn(self, solutions, run):
            now[0], pause = 5.0, run.pause
            run.pause = lambda: pauses.append(pause())
            linkmix.preset(name).model.learn(solutions, run)
            pytest.fail("the model was learned to its end")

    monkeypatch.setattr("linkmix.engine.ledger.clock", lambda: now[0])
    result = linkmix.maximize(sum, 50, algorithm=linkmix.preset(name, model=Slow()), max_seconds=1)
    assert (result.message, result.fun, pauses) == ("reached max_seconds", result.x.sum(), [])


@pytest.mark.parametrize("name", ["lt-gomea", "ecga"])
def test_learning_in_pieces_changes_no_run(name, monkeypatch):
    keywords = {"algorithm": name, "seed": 1, "max_evaluations": 3000, "black_box": True}
    whole = linkmix.solve(linkmix.problems.Trap(30), **keywords)
    for module in ("clustering", "information", "marginal_product"):
        monkeypatch.setattr(f"linkmix.linkage.{module}.PIECE", 100)
    assert linkmix.solve(linkmix.problems.Trap(30), **keywords).linkage.sets == whole.linkage.sets
