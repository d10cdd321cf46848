"""Random WCSP and OPB files against their definitions, and the writers of QUBO and WCNF."""

import itertools
import math
import operator

import numpy as np
import pytest
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF
from samples import solutions, values
from sums import clauses, ising, maxcut, maxsat, quadratic, score

import linkmix
from linkmix.formats import read_problem, write_problem
from linkmix.problems import Quadratic

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("seed", range(15))
def test_random_wcsp_files(read, seed):
    rng = np.random.default_rng(seed)
    sizes, functions = rng.integers(1, 4, 4), []
    words = ["c" * (seed % 3) + "name", 4, 3, 5, 20, *sizes]
    for _ in range(5):
        scope, default = rng.choice(4, rng.integers(4), False), rng.integers(23)
        cells = itertools.product(*map(range, sizes[scope]))
        tuples = {cell: rng.integers(23) for cell in cells if rng.random() < 0.5}
        functions.append((scope, default, tuples))
        words += [len(scope), *scope, default, len(tuples)]
        words += [word for cell, cost in tuples.items() for word in (*cell, cost)]
    problem = read("".join(f"{word}{rng.choice([' ', chr(10)])}" for word in words), "a.wcsp")
    for x in map(np.array, itertools.product(*map(range, sizes))):
        costs = [tuples.get(tuple(x[scope]), default) for scope, default, tuples in functions]
        assert problem(x) == (sum(costs) if max(costs) < 20 else math.inf)
        assert problem.violation(x) == sum(cost >= 20 for cost in costs)


def test_shared_wcsp_tables(read):
    problem = read(f"a 3 2 2 {10**20}\n2 2 2\n-2 0 1 1 1\n0 1 5\n2 1 2 1 -1\n")
    assert values(problem) == [2, 6, 6, 6, 2, 6, 2, 2]


@pytest.mark.parametrize("seed", range(15))
def test_random_opb_files(read, seed):
    rng = np.random.default_rng(seed)

    def statement():
        products = [rng.choice([-3, -2, -1, 1, 2, 3], rng.integers(1, 4)) for _ in range(4)]
        terms = [(rng.integers(-9, 10), literals) for literals in products]
        names = [" ".join(f"{'~' * int(k < 0)}x{abs(k)}" for k in each) for each in products]
        text = " ".join(f"{w:+} {name}" for (w, _), name in zip(terms, names, strict=True))
        return text, lambda x: sum(w * all(x[abs(k) - 1] == (k > 0) for k in ks) for w, ks in terms)

    (goal, value), (left, total), bound = statement(), statement(), rng.integers(-3, 4)
    relation, holds = [(">=", operator.ge), ("<=", operator.le), ("=", operator.eq)][seed % 3]
    direction = ["min", "max"][seed % 2]
    header = "* #variable= 4 #constraint= 1\n* a comment; min: 1 x1;\n"
    problem = read(f"{header}{direction}: {goal};\n{left}\n{relation}{bound} ;")
    assert (problem.format, problem.direction) == ("opb", direction)
    for x in solutions(4):
        assert (problem(x), problem.violation(x) == 0) == (value(x), holds(total(x), bound))


def test_an_opb_file_without_an_objective_asks_for_any_solution(read):
    result = linkmix.solve(read("+2*x1 +3*x2 -x3 = 4;", "a.opb"))
    assert (result.x.tolist(), result.success) == ([1, 1, 1], True)


@pytest.mark.parametrize(
    ("kind", "name"), [(quadratic, "a"), (maxcut, "a.qubo"), (ising, "a.qubo.xz"), (maxsat, "a")]
)
def test_written_files_read_back(tmp_path, kind, name):
    for seed in range(5):
        problem = kind(np.random.default_rng(seed), 5)
        write_problem(problem, tmp_path / name)
        copy = read_problem(tmp_path / name)
        for x in solutions(5):
            assert score(copy, x) == pytest.approx(score(problem, x), abs=1e-12)


def test_python_sat_reads_a_written_formula(tmp_path):
    write_problem(clauses(5, [([-1], 3), ([-2], 4)], [[1, 2]]), tmp_path / "a.wcnf")
    formula = WCNF(from_file=str(tmp_path / "a.wcnf"))
    with RC2(formula) as solver:
        solver.compute()
        assert (solver.cost, formula.nv, read_problem(tmp_path / "a.wcnf").length) == (3, 5, 5)


def test_an_extension_never_holds_another_format(tmp_path):
    with pytest.raises(linkmix.InputError, match="as qubo, not as wcnf"):
        write_problem(Quadratic(np.eye(2)), tmp_path / "a.wcnf")
