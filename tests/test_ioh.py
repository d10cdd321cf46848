"""ioh problems and their logger."""

import itertools
import json

import pytest

import linkmix
from linkmix.problems.foreign import as_problem

ioh = pytest.importorskip("ioh")


def pbo(name, length):
    return ioh.get_problem(name, instance=3, dimension=length, problem_class=ioh.ProblemClass.PBO)


@pytest.mark.parametrize(
    "run",
    [
        lambda problem: linkmix.maximize(problem, 20, target=problem.optimum.y, seed=1),
        lambda problem: linkmix.solve(problem, seed=1),
    ],
    ids=["maximize", "solve"],
)
def test_the_logger_sees_every_evaluation(tmp_path, run):
    problem, logger = pbo("ConcatenatedTrap", 20), ioh.logger.Analyzer(root=str(tmp_path))
    problem.attach_logger(logger)
    result = run(problem)
    assert result.fun == problem.optimum.y == problem.state.current_best.y
    problem.reset()
    logger.close()
    (summary,) = tmp_path.rglob("*.json")
    (logged,) = json.loads(summary.read_text())["scenarios"][0]["runs"]
    assert (logged["evals"], logged["best"]["x"]) == (result.nfev, result.x.tolist())


def test_bounds_and_direction_are_the_problems_own():
    problem = ioh.wrap_problem(sum, "sum", ioh.ProblemClass.INTEGER, dimension=3, lb=-2, ub=3)
    result = linkmix.solve(problem, max_evaluations=1000, seed=1)
    assert (result.fun, result.x.tolist(), result.nfev) == (-6, [0, 0, 0], 6**3)


def test_an_unknown_optimum_is_no_target():
    assert as_problem(pbo("LABS", 10)).optimum is None


def test_an_understated_optimum_does_not_end_the_run():
    problem = ioh.get_problem("ConcatenatedTrap", 1, 16, ioh.ProblemClass.PBO)
    result = linkmix.solve(problem, seed=1, max_evaluations=5000)
    assert result.fun == pytest.approx(3.8)
    assert "optimum" not in result.message


@pytest.mark.parametrize("number", range(1, 26))
def test_every_adopted_optimum_is_true(number):
    for instance, length in itertools.product([1, 2, 51], [4, 9]):
        problem = ioh.get_problem(number, instance, length, ioh.ProblemClass.PBO)
        best = max(problem([*map(list, itertools.product([0, 1], repeat=length))]))
        assert as_problem(problem).optimum in (None, pytest.approx(best))


def test_real_problems_are_refused():
    with pytest.raises(ValueError, match="integer problems"):
        linkmix.solve(ioh.get_problem("Sphere", dimension=3))
