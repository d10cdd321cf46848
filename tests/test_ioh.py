"""ioh problems and their logger."""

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


def test_real_problems_are_refused():
    with pytest.raises(ValueError, match="integer problems"):
        linkmix.solve(ioh.get_problem("Sphere", dimension=3))
