"""Instance files: each sample is compared with its definition on every solution."""

import bz2
import gzip
import io
import lzma
import re
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import NK_TEXT, SAMPLES, seeded, solutions, values

import linkmix
from linkmix.errors import InputError
from linkmix.formats import read_problem, text, write_problem
from linkmix.problems import HIFF, NK, Ising, MaxCut, OneMax, TableSum, Trap

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*does not state its direction")

SAVED_AS = {
    "clean": lambda s: s,
    "crlf": lambda s: s.replace("\n", "\r\n"),
    "cr": lambda s: s.replace("\n", "\r"),
    "bom": lambda s: "\ufeff" + s,
    "tabs": lambda s: s.replace(" ", " \t"),
    "blank lines": lambda s: "\n" + s.replace("\n", "\n \n\n"),
    "comments": lambda s: "# Gödel\n" + s.replace("\n", " # 1 2 3\n# é\n"),
    "upper case": str.upper,
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_samples_are_inferred_and_read(read, format, saved_as):
    content, direction, definition = SAMPLES[format]
    name = f"a.{format.upper()}" if format in ("sparse", "mqlib") else "a.txt"
    problem = read(SAVED_AS[saved_as](content), name)
    assert (problem.format, problem.direction, problem.name) == (format, direction, name)
    assert values(problem) == [definition(*x) for x in solutions(3)]


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        (".gz", gzip.compress),
        (".XZ", lzma.compress),
        (".bz2", bz2.compress),
        (".lzma", lzma.compress),
        (".lzma", partial(lzma.compress, format=lzma.FORMAT_ALONE)),
    ],
)
def test_compressed_files(read, suffix, compress):
    content = SAMPLES["sparse"][0]
    packed = compress(content.encode())
    assert values(read(packed, "a.sparse" + suffix)) == values(read(content, "a.sparse"))
    for damaged in packed[:-9], packed[:20] + b"\xff" * 8 + packed[28:], content:
        with pytest.raises(InputError, match="cannot read it"):
            read(damaged, "a.sparse" + suffix)
    with pytest.raises(InputError, match=r"must end in one of \.gz, \.xz"):
        read(packed)


@pytest.mark.parametrize(("name", "compress"), [("a", bytes), ("a.gz", gzip.compress)])
def test_size_limit_stops_reading(read, monkeypatch, name, compress):
    monkeypatch.setattr(text, "MAX_BYTES", 1_000_000)
    content = compress(b"\n" * 20_000_000)
    tracemalloc.start()
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(content, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def test_unreadable_paths(tmp_path):
    for path in tmp_path, tmp_path / "missing":
        with pytest.raises(InputError, match=re.escape(f"{path}: cannot read it")):
            read_problem(path)


def test_latin_1_comment(read):
    assert read(b"c B\xfcning\np cnf 1 1\n1 0\n").length == 1


@pytest.mark.parametrize("format", sorted(SAMPLES.keys() - {"coo"}))  # which states no count
def test_every_cut_before_the_last_field_is_refused(read, format):
    content = SAMPLES[format][0]
    last = content.rindex("\n", 0, -1) + 2 if "cnf" in format else content.rstrip().rindex(" ") + 2
    for end in range(last):
        with pytest.raises(InputError, match=r"instance, line \d+: "):
            read(content[:end], format=format)


def test_graphs_keep_isolated_vertices_and_parallel_edges(read):
    assert read("5 0\n").length == 5
    assert values(read("2 3\n1 2 1\n2 1 2\n2 2 9\n", format="maxcut")) == [0, 3, 3, 0]


def test_index_picks_a_problem(read):
    two = "2\n1 1\n1 1 5\n2 1\n1 2 3\n"
    assert values(read(two, index=1)) == [0, 5]
    assert values(read(two, index=np.int64(2))) == [0, 0, 0, 6]
    for index in None, 0, 3, "1":
        with pytest.raises(InputError, match=r"2 problems.*--index \(index="):
            read(two, index=index)
    with pytest.raises(InputError, match="ends after 0 of the 1"):
        read(two[:-6] + "\n", index=1)
    assert read("1 0\n", index=1).length == 1
    with pytest.raises(InputError, match="one problem"):
        read("1 0\n", index=2)


def test_qubo_says_that_its_direction_is_assumed(read):
    with pytest.warns(UserWarning, match=r"--maximize or --minimize \(direction="):
        read(SAMPLES["qubo"][0])
    with warnings.catch_warnings(action="error"):
        assert read(SAMPLES["qubo"][0], direction="max").direction == "max"


@pytest.mark.parametrize(("format", "optimum"), [("nk", 7), ("ising", -2), ("cnf", 0)])
def test_optimum_holds_only_in_the_formats_direction(read, format, optimum):
    content, direction, _ = SAMPLES[format]
    assert read(content).optimum == read(content, direction=direction).optimum == optimum
    assert read(content, direction="max" if direction == "min" else "min").optimum is None


def test_unknown_and_contradicted_optima(read):
    assert read(NK_TEXT.replace('"101"', '""').replace("3 2 1 2", "3 2 2")).optimum is None
    assert read("? ??\n1\n0 1 1\n").optimum is None
    assert read("-1 ??\n1\n0 1 1\n").optimum == -1
    for edited in NK_TEXT.replace('"10" 4', '"10" 0'), "-1 01\n1\n0 1 1\n":
        with pytest.warns(UserWarning, match="optimum counts as unknown"):
            assert read(edited).optimum is None


@pytest.mark.parametrize(
    ("content", "costs"),
    [
        ("p cnf 2  2 \n 1 0\n2 0\n%\n0\n\n", [2, 1, 1, 0]),
        ("p cnf 2 2\n1\n0\nc 100%\n2\n0\n", [2, 1, 1, 0]),
        ("p cnf 2 2\n1 1 0 2\n", [2, 1, 1, 0]),
        ("p cnf 2 2\n0\n1 -1 0\n", [1, 1, 1, 1]),
        ("p cnf 1 0\n", [0, 0]),
        ("p wcnf 1 2\n9 1 0\n2 -1 0\n", [9, 2]),
        ("p wcnf 1 3 5\n5 1 0\n6 1 0\n2 -1 0\n", [0, 2]),
        (f"p wcnf 1 2 {2**64 - 1}\n{2**64 - 1} 1 0\n2 -1 0\n", [0, 2]),
        (f"p wcnf 1 2 {2**63 - 1}\n{2**63 - 1} 1 0\n2 -1 0\n", [0, 2]),
        (f"c---\n{2**53 - 1} 1 0\n1 0\n", [2**53, 1]),
        ("p wcnf 1 3 4.25\n4.25 1 0\n0.75 1 0\n25E-1 -1 0\n", [0.75, 2.5]),
        ("-3 1 0\n1.5 -1 0\n", [-3, 1.5]),
    ],
)
def test_dimacs_quirks(read, content, costs):
    assert values(read(content, "a.wcnf")) == costs


@pytest.mark.parametrize(
    "content", ["0 1 0\n1 0 0\n0 0 0\n", "1 -2 3 0\n2 3 0\n", "-1 2 0\n2 0\n", "2 -1 0\n"]
)
def test_lines_that_end_in_zero_are_ambiguous(read, content):
    with pytest.raises(InputError, match=r"ambiguous.*--format wcnf or --format cnf"):
        read(content, "a.txt")


def test_the_name_or_a_mark_decides_between_cnf_and_wcnf(read):
    assert values(read("2 -1 0\n1 2 0\n", "a.cnf")) == [1, 0, 1, 0]
    assert values(read("2 -1 0\n1 2 0\n", "a.wcnf")) == [1, 0, 3, 2]
    assert values(read("2 -1 0\nh 2 0\n", "a.txt")) == [0, 0, 2, 2]


def test_a_negative_weight_lowers_the_bound(read):
    result = linkmix.solve(read("-3 1 0\n-2 -2 0\n1 -1 2 0\n", "a.wcnf"), x0=[1, 1])
    assert (result.fun, result.x.tolist()) == (-5, [0, 1])


@pytest.mark.parametrize("name", ["a.qs", "a.txt"])
def test_the_objective_offset_is_added(read, name):
    problem = read("# Vars Non-zeros\n# ObjectiveOffset 10.5\n2 2\n1 1 -4\n1 2 3\n", name)
    assert values(problem) == [10.5, 10.5, 6.5, 12.5]
    assert linkmix.solve(problem).fun == linkmix.solve(problem, black_box=True).fun == 6.5


def test_a_matrix_without_a_telling_name_has_no_direction(read):
    with pytest.warns(UserWarning, match="MQLib"):
        read(SAMPLES["sparse"][0], format="sparse")
    with pytest.raises(InputError, match="--format mqlib"):
        read(SAMPLES["sparse"][0], "a.qubo")


def test_careless_dimacs_files_are_read_with_a_warning(read):
    with pytest.warns(UserWarning, match="line 3: .*all 2 are used"):
        assert values(read("p cnf 1 1\n1 0\n1 0\n")) == [2, 0]
    with pytest.warns(UserWarning, match="cut off"):
        assert values(read("p cnf 1 1\n1")) == [1, 0]
    assert values(read("p cnf 1 1\n1 0\n", format="wcnf")) == [1, 0]


CLAUSE = st.tuples(
    st.sampled_from([0, 0, 1, 7, "h"]), st.lists(st.sampled_from([-3, -2, -1, 1, 2, 3]), max_size=3)
)


@seeded
@given(st.lists(CLAUSE, max_size=8), st.booleans(), st.randoms(use_true_random=False))
def test_weighted_clauses_in_any_layout(read, monkeypatch, formula, old, random):
    monkeypatch.setattr("linkmix.formats.tokens.CHUNK", 5)
    formula = [*formula, (1, [3])]
    tokens = [str(token) for weight, literals in formula for token in (weight, *literals, 0)]
    content = "".join(token + random.choice([" ", "\n", "\t \n"]) for token in tokens)
    if old:
        content = f"p wcnf 3 {len(formula)} 8\n" + content.replace("h", "8")
    problem = read(content, "a.wcnf")
    for x in solutions(3):
        false = [w for w, literals in formula if all(x[abs(k) - 1] != (k > 0) for k in literals)]
        assert problem(x) == sum(weight for weight in false if weight != "h")
        assert problem.violation(x) == false.count("h")


@pytest.mark.parametrize(
    "make",
    [
        lambda: NK(7, seed=1),
        lambda: Trap(5),
        lambda: OneMax(1),
        lambda: TableSum([[2, 0], [0, 1]], [[0.1, 1e-30, 3, -1 / 3]] * 2, 4),
        lambda: MaxCut.random(5),
        lambda: MaxCut(3, [[2, 0]], [0.1 + 0.2]),
        lambda: Ising.random(9),
        lambda: Ising(2, [[0, 1]], [0.5], optimum=-0.5),
    ],
)
def test_written_problems_read_back(tmp_path, make):
    problem, stream = make(), io.StringIO()
    write_problem(problem, stream)
    write_problem(problem, tmp_path / "a.gz")
    copy = read_problem(tmp_path / "a.gz")
    assert (copy.direction, copy.optimum) == (problem.direction, problem.optimum)
    assert values(copy) == values(problem)
    write_problem(copy, tmp_path / "b")
    assert (tmp_path / "b").read_text() == stream.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        lambda: HIFF(4),
        lambda: TableSum([[0], [0, 1]], [[0, 1], [0, 1, 2, 3]]),
        lambda: TableSum([[0]], [[0, 1]], [2, 3]),
        lambda: TableSum([[0, 1]], [[0, 1, 2, 3]], [4, 1]),
        lambda: TableSum([[0]], [[0, 1]], direction="min"),
    ],
)
def test_a_problem_that_no_format_holds_leaves_the_file_alone(tmp_path, make):
    (tmp_path / "a").write_text("kept")
    with pytest.raises(InputError, match="file"):
        write_problem(make(), tmp_path / "a")
    assert (tmp_path / "a").read_text() == "kept"
