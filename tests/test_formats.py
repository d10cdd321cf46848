"""Instance files: each sample is compared with its definition on every solution."""

import gzip
import io
import lzma
import re
import tracemalloc
import warnings
from itertools import product

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from linkmix.errors import InputError
from linkmix.formats import FORMATS, clauses, read_problem, text, write_problem
from linkmix.problems import HIFF, NK, Ising, MaxCut, OneMax, TableSum, Trap

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*does not state its direction")
seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)

NK_TEXT = """3 2 1 2
"101"
7.0000005
0 1
"11" 2.5E-1
"00" 0.5
"10" 4
"01" 1
2 1
"01" -1
"10" 3
"00" 2
"11" 0
"""
# format: text, direction, the value of (a, b, c)
SAMPLES = {
    "maxcut": (
        "3 3 \n1 2 5\n3 1 -2.5\n2 3 0\n",
        "max",
        lambda a, b, c: 5 * (a != b) - 2.5 * (a != c),
    ),
    "nk": (
        NK_TEXT,
        "max",
        lambda a, b, c: [0.5, 1, 4, 0.25][2 * a + b] + [2, -1, 3, 0][2 * c + b],
    ),
    "ising": (
        "-2 001\n2\n0 1 1\n2 0 -1\n",
        "min",
        lambda a, b, c: (2 * a - 1) * (2 * c - 2 * b),
    ),
    "cnf": (
        "c p cnf 9 9\np cnf 3 3\n1 -2 0\n-1 0\n2 3 0\n",
        "min",
        lambda a, b, c: (1 - a) * b + a + (1 - b) * (1 - c),
    ),
    "wcnf": (
        "p wcnf 3 3 7\n7 1 2 0\n3 -1 0\n4 -2 3 0\n",
        "min",
        lambda a, b, c: 3 * a + 4 * b * (1 - c),
    ),
    "bqp": (
        " 1 \n 3 3 \n 1 1 4 \n 1 3 -7 \n 2 3 5 \n",
        "max",
        lambda a, b, c: 4 * a - 14 * a * c + 10 * b * c,
    ),
    "sparse": (
        "3 3\n1 1 -4\n1 3 7\n2 3 -5\n",
        "min",
        lambda a, b, c: -4 * a + 14 * a * c - 10 * b * c,
    ),
    "qubo": (
        "c\np qubo unconstrained 3 1 2\n0 2 -7\nc nodes\n0 0 4.5\n1 2 5\n",
        "min",
        lambda a, b, c: 4.5 * a - 7 * a * c + 5 * b * c,
    ),
}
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


@pytest.fixture
def read(tmp_path):
    def read(content, name="instance", **keywords):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_problem(path, **keywords)

    return read


def solutions(length):
    return list(product((0, 1), repeat=length))


def values(problem):
    return [problem(x) for x in solutions(problem.length)]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_samples_are_inferred_and_read(read, format, saved_as):
    content, direction, definition = SAMPLES[format]
    name = "a.SPARSE" if format == "sparse" else "a.txt"
    problem = read(SAVED_AS[saved_as](content), name)
    assert (problem.format, problem.direction, problem.name) == (format, direction, name)
    assert values(problem) == [definition(*x) for x in solutions(3)]


@pytest.mark.parametrize(("suffix", "compress"), [(".gz", gzip.compress), (".XZ", lzma.compress)])
def test_compressed_files(read, suffix, compress):
    content = SAMPLES["sparse"][0]
    packed = compress(content.encode())
    assert values(read(packed, "a.sparse" + suffix)) == values(read(content, "a.sparse"))
    for damaged in packed[:-9], packed[:20] + b"\xff" * 8 + packed[28:], content:
        with pytest.raises(InputError, match="cannot read it"):
            read(damaged, "a.sparse" + suffix)
    with pytest.raises(InputError, match=r"must end in \.gz or \.xz"):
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


@pytest.mark.parametrize("format", FORMATS)
def test_every_cut_before_the_last_field_is_refused(read, format):
    content = SAMPLES[format][0]
    last = content.rindex("\n", 0, -1) + 2 if "cnf" in format else content.rstrip().rindex(" ") + 2
    for end in range(last):
        with pytest.raises(InputError, match=r"instance, line \d+: "):
            read(content[:end], format=format)


HUGE = 10**15
MISTAKES = [
    ("maxcut", "3 2\n1 2 1\n\n# a\n2 x 1\n", 5, "expected a line .* found '2 x 1'"),
    ("maxcut", "3 2\n1 2\n2 3 1\n", 2, "found '1 2'"),
    ("maxcut", "3 2\n1 2 1 1\n2 3 1\n", 2, "found '1 2 1 1'"),
    ("maxcut", "3 2\n1.5 2 1\n2 3 1\n", 2, "found '1.5 2 1'"),
    ("maxcut", "3 2\n1 2 1,5\n2 3 1\n", 2, "found '1 2 1,5'"),
    ("maxcut", "3 2\n1 2 1\n\n0 1 1\n", 4, "outside 1 to 3"),
    ("maxcut", "3 2\n1 4 1\n1 2 1\n", 2, "outside 1 to 3"),
    ("maxcut", "3 1\n1 2 nan\n", 2, "not finite"),
    ("maxcut", "3 1\n1 2 1\n2 3 1\n", 3, "more lines than"),
    ("maxcut", "3 3\n1 2 1\n2 3 1\n", 3, "ends after 2 of the 3"),
    ("maxcut", "0 0\n", 1, "0 variables"),
    ("maxcut", f"{HUGE} 1\n1 2 1\n", 1, "1 to 10,000,000"),
    ("maxcut", f"3 {HUGE}\n1 2 1\n", 1, "more than the file holds"),
    ("maxcut", "3 1\n1 2 \x1b[2J\n", 2, r"\\x1b"),
    ("sparse", "3 2\n1 2 1\n2 1 1\n", 3, "second entry"),
    ("bqp", f"{HUGE}\n", 1, "1 to 10,000"),
    ("ising", "-1 02\n1\n0 1 1\n", 1, "ground-state"),
    ("nk", NK_TEXT.replace('"101"', '"10"'), 2, "2 bits, not 3"),
    ("nk", NK_TEXT.replace('"00" 2', '"10" 2'), 12, "key occurs twice"),
    ("nk", NK_TEXT.replace('"00" 2', '"000" 2'), 12, "not 2 bits"),
    ("nk", NK_TEXT.replace('"00" 2', '"0/" 2'), 12, "not 2 bits"),
    ("nk", NK_TEXT.replace('"00" 2', '"00" inf'), 12, "not finite"),
    ("nk", NK_TEXT.replace("\n2 1\n", "\n3 1\n"), 9, "outside 0 to 2"),
    ("nk", f"3 {HUGE} 1\n", 1, "k must be"),
    ("nk", "30 24 1\n", 1, "more than the file holds"),
    ("cnf", "p cnf 2 2\n1 0\n\n2\n-3 0\n", 5, "outside 1 to 2"),
    ("cnf", f"p cnf 2 1\n{-(2**63)} 0\n", 2, "outside 1 to 2"),
    ("cnf", "p cnf 2 2\n1 0\n1 x 0\n", 3, "found 'x'"),
    ("cnf", "p cnf 2 3\n1 0\n2 0\n%\n0\n", 3, "ends after 2"),
    ("cnf", f"p cnf 2 {HUGE}\n1 0\n", 1, "more than the file holds"),
    ("cnf", "1 2 0\n", 1, "p cnf"),
    ("wcnf", "h 1 0\n3 2", 2, "no closing 0"),
    ("wcnf", "h 1 0\n3 2\nh 1 0\n", 3, "outside 1 to"),
    ("wcnf", "h 1 0\n-3 2 0\n", 2, "negative weight"),
    ("wcnf", "h 1 0\n1.5 2 0\n", 2, "found '1.5'"),
    ("wcnf", 'c{\nc "ncls": 3,\nc}\nh 1 0\n2 1 0\n', 5, "ncls.* ends after 2"),
    ("wcnf", f"{2**53} 1 0\n1 2 0\n", 2, r"over 2\^53"),
    ("wcnf", f"p wcnf 1 1 {2**60 + 1}\n{2**60} 1 0\n", 2, r"over 2\^53"),
    ("qubo", "p qubo 0 2 1 1\n0 0 1\n1 1 1\n", 1, "promises 1 lines"),
    ("qubo", "p qubo 0 2 0 2\n0 1 1\n0 1 2\n", 3, "second entry"),
    ("qubo", "p qubo 0 2 0 1\n0 2 1\n", 2, "outside 0 to 1"),
    (None, "3 2\n1 2 1\n2 2 1\n", 3, "--format maxcut or --format sparse .format="),
    (None, "\nhello\n", 2, "--format .format="),
    (None, "c nothing\n", 1, "empty"),
]


@pytest.mark.parametrize(("format", "content", "line", "cause"), MISTAKES)
def test_mistakes_name_their_line(read, format, content, line, cause):
    with pytest.raises(InputError, match=f"instance, line {line}: .*{cause}") as error:
        read(content, format=format)
    assert str(error.value).isprintable()


def test_errors_deep_in_a_long_file(read):
    with pytest.raises(InputError, match="line 60002: "):
        read("3 120001\n" + "1 2 1\n" * 60_000 + "x\n" + "1 2 1\n" * 60_000)
    with pytest.raises(InputError, match="line 60002: "):
        read("p cnf 3 120001\n" + "1 2 0\n" * 60_000 + "x\n" + "1 2 0\n" * 60_000)


def test_unknown_names(read):
    with pytest.raises(InputError, match="did you mean 'maxcut'"):
        read("1 0", format="max-cut")
    with pytest.raises(InputError, match="did you mean 'min'"):
        read("1 0", direction="minimize")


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
        (f"c---\n{2**53 - 1} 1 0\n1 0\n", [2**53, 1]),
    ],
)
def test_dimacs_quirks(read, content, costs):
    assert values(read(content)) == costs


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
    monkeypatch.setattr(clauses, "CHUNK", 5)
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


DEBRIS = st.sampled_from(
    [
        b"",
        b"0",
        b"-1",
        b"h",
        b"p",
        b"%",
        b"?",
        b'"',
        b"\n",
        b"1e308",
        b"nan",
        b"9" * 19,
        b"9" * 5000,
    ]
) | st.binary(max_size=3)


@pytest.mark.parametrize("format", FORMATS)
@settings(seeded, max_examples=120)
@given(st.lists(st.tuples(st.integers(0, 99), DEBRIS), min_size=1, max_size=3), st.booleans())
def test_damaged_files_give_a_problem_or_a_message(read, format, edits, infer):
    pieces = re.split(rb"(\s+)", SAMPLES[format][0].encode())
    for place, debris in edits:
        pieces[place % len(pieces)] = debris
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            problem = read(b"".join(pieces), format=None if infer else format)
    except InputError as error:
        message = str(error)
    else:
        assert not np.isnan(problem(np.zeros(problem.length, int)))
        return
    assert "instance" in message
    assert message.isprintable()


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
