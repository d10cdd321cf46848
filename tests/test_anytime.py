"""`linkmix solve --anytime`, as the MaxSAT Evaluation runs a solver."""

import subprocess
import sys

import numpy as np
import pytest
from sums import clauses

from linkmix.formats import write_problem


def start(path):
    command = [sys.executable, "-m", "linkmix", "solve", "--anytime", str(path)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("content", "ending", "status"),
    [
        ("h 1 2 0\n3 -1 0\n4 -2 0\n", "o 3\ns OPTIMUM FOUND\nv 10\n", 0),
        ("h 1 0\nh -1 0\n", "s UNSATISFIABLE\n", 1),
    ],
)
def test_a_proof_ends_the_run(tmp_path, content, ending, status):
    (tmp_path / "a.wcnf").write_text(content)
    with start(tmp_path / "a.wcnf") as process:
        assert process.stdout.read().endswith(ending)
    assert process.returncode == status


def test_sigterm_gives_the_best_so_far(tmp_path):
    rng = np.random.default_rng(0)
    listed = (rng.integers(1, 301, (3300, 3)) * rng.choice([-1, 1], (3300, 3))).tolist()
    problem = clauses(300, [(clause, 2) for clause in listed[300:]], listed[:300])
    write_problem(problem, tmp_path / "a.wcnf")
    with start(tmp_path / "a.wcnf") as process:
        first = process.stdout.readline()
        process.terminate()
        *costs, status, values = (first + process.stdout.read()).splitlines()
    x = list(map(int, values.removeprefix("v ")))
    assert (status, process.returncode) == ("s SATISFIABLE", 0)
    assert (costs[-1], problem.violation(x)) == (f"o {problem(x):g}", 0)
