import json
import subprocess
import sys

import pytest

from linkmix.formats import read_linkage
from linkmix.problems import NK


def test_the_command_writes_a_file_that_solve_reads(command, tmp_path):
    status, out, _ = command(
        "learn-linkage nk:8 nk:8,seed=1 --out s.txt --max-evaluations 2e5 --json"
    )
    assert status == 0
    assert json.loads(out)["sets"] == read_linkage("s.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["s.txt"]
    _, out, _ = command("solve nk:8 --black-box --algorithm ltga-2015 --linkage s.txt --json")
    assert json.loads(out)["fun"] == pytest.approx(NK(8).optimum)


def test_the_command_prints_the_gain_and_the_cost_for_an_objective(command):
    status, out, _ = command(
        "learn-linkage --objective numpy:sum --variables 5 --target 5 --out s.txt "
        "--max-evaluations 20000"
    )
    assert status == 0
    assert "fresh runs" in out
    assert "Learning took" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--out s.txt", "give either problems"),
        ("nk:8 --out missing/s.txt", "no such folder"),
        ("nk.txt --out nk.txt", "would overwrite an input"),
        ("nk:8 --variables 8 --out s.txt", "go with --objective"),
    ],
)
def test_the_command_refuses_mistakes(command, line, message):
    status, _, error = command(f"learn-linkage {line}")
    assert status == 2
    assert message in error


def test_what_workers_print_stays_out_of_the_json(tmp_path):
    (tmp_path / "chatty.py").write_text("def f(x):\n    print('chatter')\n    return x.sum()\n")
    line = "--objective chatty:f --variables 3 --target 3 --max-evaluations 200 --workers 2"
    done = subprocess.run(
        [sys.executable, "-m", "linkmix", "learn-linkage", *line.split(), "--out", "s", "--json"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout)["length"] == 3
    assert "chatter" in done.stderr
