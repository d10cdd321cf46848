"""`linkmix study`, and its TOML."""

import contextlib
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linkmix
from linkmix.formats import write_problem
from linkmix.problems import NK
from linkmix.studies import read_study, run_study

CLEAN = """sizes = [8, 12]
runs = 4

[algorithms]
tree = "lt-gomea"
hybrid = { preset = "gom-ea-ls", k = 2, population_size = 30 }

[problems.nk]
[problems.trap4]
kind = "trap"
k = 4
sizes = [8]
"""
OWN = """
import numba
from linkmix.algorithms import GOMEA
from linkmix.problems import OneMax

class Own(GOMEA):
    pass

@numba.njit
def ones(x):
    return x.sum()

def cost(choice):
    return choice["depth"]

def family(size, seed, more=0):
    return OneMax(size + more)
"""


def keys(tmp_path, data):
    (tmp_path / "study.toml").write_bytes(data.encode())
    return [cell.setup.key for cell in read_study(tmp_path / "study.toml").cells()]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" = ", "\t=\t").rstrip(),
        "# A study\n\n" + CLEAN.replace("\n", "  # note\n\n"),
        CLEAN.replace("[8, 12]", "[12, 8.0, 12,]").replace("runs = 4", "max_evaluations = 1e8"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    assert keys(tmp_path, saved) == keys(tmp_path, CLEAN)
    assert len(set(keys(tmp_path, saved))) == 6


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs", "RUNS", "unknown setting 'RUNS'; did you mean 'runs'"),
        ("lt-gomea", "LT-GOMEA", "algorithm 'tree': unknown preset .* did you mean 'lt-gomea'"),
        ("k = 2", "kk = 2", "algorithm 'hybrid': .* did you mean 'k'"),
        ("k = 4", "k = 3", "problem 'trap4' at size 8: .* multiple of k"),
        ('kind = "trap"', "", "problem 'trap4': unknown kind"),
        ("[problems.nk]", "seed = 3\n[problems.nk]", "settings go above the first table"),
        ("[problems.nk]", '[problems.nk]\nfile = "no.nk"', "no.nk"),
        ("[problems.nk]", '[problems.nk]\nobjective = "math:exp"', "either variables or space"),
        ('"lt-gomea"', '"nowhere:Own"', "cannot import nowhere"),
        ('"lt-gomea"', '"math:pi"', "must be a preset's name or an algorithm"),
        ("runs = 4", "runs = 4 4", r"not valid TOML: .*line 2"),
        ("runs = 4", 'minimal_population = "yes"', "true or false"),
        ("[8, 12]", "8", "needs a list of sizes"),
        ("[8, 12]", "[1e12]", "length must be"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    (tmp_path / "study.toml").write_text(CLEAN.replace(old, new))
    with pytest.raises(linkmix.InputError, match=rf"study\.toml: .*{message}"):
        run_study(tmp_path / "study.toml", tmp_path / "out")


KEYS = """sizes runs seed failures precision searches max_seconds target cache whole_generations
algorithms problems preset python name k model population_size instances kind file format index
direction optimum objective variables space shuffle"""
VALUES = """0 -1 3 1e300 nan inf true "" "trap" "trap:5" "nk:²" "a:b" "math:exp" "ten.nk"
[] [5] [[5]] ["trap"] {} {a=1} {a={}} 2020-01-01"""
TEMPLATE = [
    "sizes = [5]\nmax_evaluations = 9",
    '[algorithms.a]\npreset = "gom-ea-ls"',
    '[problems.a]\nkind = "trap"',
    '[problems.b]\nfile = "ten.nk"',
    '[problems.c]\nobjective = "math:fsum"\nvariables = 3',
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.integers(0, len(TEMPLATE) - 1),
    st.sampled_from(KEYS.split()),
    st.sampled_from(VALUES.split()),
)
def test_any_value_anywhere_works_or_is_refused(tmp_path_factory, part, key, value):
    folder, parts = tmp_path_factory.getbasetemp(), TEMPLATE.copy()
    write_problem(NK(10), folder / "ten.nk")
    kept = [line for line in parts[part].splitlines() if not line.startswith(f"{key} ")]
    parts[part] = "\n".join([*kept, f"{key} = {value}"])
    with contextlib.suppress(linkmix.InputError):
        assert len(keys(folder, "\n".join(parts))) == 3


def test_own_code_and_files_reach_a_cluster_that_cannot_import_them(tmp_path, cluster):
    (tmp_path / "own_parts.py").write_text(OWN)
    (tmp_path / "space.toml").write_text("depth = [3, 1, 2]")
    write_problem(NK(10), tmp_path / "ten.nk")
    (tmp_path / "study.toml").write_text(
        """runs = 2
        max_evaluations = 9000
        algorithms.own = { python = "own_parts:Own", population_size = 500 }
        [problems]
        file = "ten.nk"
        bits = { objective = "own_parts:ones", variables = 9, optimum = 9 }
        named = { objective = "own_parts:cost", space = "space.toml", direction = "min" }
        family = { python = "own_parts:family", sizes = [5], more = 2 }
        """
    )
    results = run_study(tmp_path / "study.toml", tmp_path / "out", scheduler=cluster.client)
    assert [row.value.value for row in results.rows] == pytest.approx([NK(10).optimum, 9, 1, 7])


def command(folder):
    arguments = [
        sys.executable,
        "-m",
        "linkmix",
        "study",
        "study.toml",
        "--out",
        "out",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(arguments, cwd=folder, text=True, **pipes)


def test_ctrl_c_reports_what_is_done(tmp_path):
    (tmp_path / "study.toml").write_text(
        'algorithms = ["sga"]\nproblems = ["trap"]\nsizes = [5, 100]\nminimal_population = true'
    )
    with command(tmp_path) as process:
        progress = next(line for line in process.stderr if line.startswith("1 of 2 points done"))
        process.send_signal(signal.SIGINT)
        table, notes = process.communicate()
    assert "left" in progress
    assert process.returncode == 130
    assert "/100" in table
    assert "unfinished" in table
    assert "the same command goes on" in notes
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"runs.sqlite", "runs.csv", "summary.csv", "exponents.csv", "scaling.png"}
