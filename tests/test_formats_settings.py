"""Linkage files, space files and TOML."""

import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from linkmix.errors import InputError
from linkmix.formats import read_linkage, read_space, read_toml, write_linkage

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        path = tmp_path / "file"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return saved


@pytest.mark.parametrize(
    "content",
    [
        "0 3 4\n1\n",
        "4,0,3\n1",
        "[0 3 4]\n[1]\n",
        "\ufeff# sets\r\n\r\n0\t3\t4 \r\n[] \r\n1, 1, # last\r\n",
    ],
)
def test_linkage_as_people_save_it(saved, content):
    assert read_linkage(saved(content)) == [[0, 3, 4], [1]]


@pytest.mark.parametrize("line", ["-1", "1.5", "a", "[0 1", "0-3", "1_0", "9" * 5000, "5"])
def test_linkage_mistakes_name_their_line(saved, line):
    with pytest.raises(InputError, match="file, line 3: "):
        read_linkage(saved(f"0 1\n\n{line}\n"), length=5)


def test_linkage_without_sets(saved):
    with pytest.raises(InputError, match="no linkage sets"):
        read_linkage(saved("# none\n"))


def test_written_linkage_follows_the_rules_of_gomea(tmp_path):
    write_linkage([(2, 0), [], {1}], 4, tmp_path / "sets")
    with pytest.raises(InputError, match="outside 0 to 3"):
        write_linkage([[4]], 4, tmp_path / "sets")
    assert (tmp_path / "sets").read_bytes() == b"0 2\n1\n3\n"


@seeded
@given(st.lists(st.sets(st.integers(0, 11), min_size=1).map(sorted)))
def test_linkage_reads_back(tmp_path, sets):
    write_linkage([[11], *sets], 12, tmp_path / "sets")
    assert read_linkage(tmp_path / "sets") == [[11], *sets]


GOMEA_RUN = """
import sys, gomea
class Blocks(gomea.fitness.BBOFitnessFunctionDiscrete):
    def objective_function(self, objective_index, x):
        ones = [sum(x[i:40:10]) for i in range(10)]
        values.append(sum(4 if count == 4 else 3 - count for count in ones))
        return values[-1]
values = []
model, function = gomea.linkage.Custom(file=sys.argv[1]), Blocks(41, value_to_reach=40)
gomea.DiscreteGOMEA(
    fitness=function, linkage_model=model, max_number_of_evaluations=50000, random_seed=1
).run()
print(max(values))
"""


def test_gomea_solves_interleaved_traps_with_our_file(tmp_path):
    pytest.importorskip("gomea")
    write_linkage([range(i, 40, 10) for i in range(10)], 41, tmp_path / "sets")
    # In a process of its own, since gomea exits on some errors.
    output = subprocess.check_output([sys.executable, "-c", GOMEA_RUN, "sets"], cwd=tmp_path)
    assert float(output.split()[-1]) == 40


def test_space(saved):
    space = read_space(
        saved(
            '\ufeff# model\r\nkind = ["a", "é"]\r\n\r\nbias\t= [false, true]\r\n'
            "depth = {min = -1, max = 1}\r\n[width]\r\nmin = 8\r\nmax = 30\r\nstep = 8"
        )
    )
    assert list(space.items()) == [
        ("kind", ["a", "é"]),
        ("bias", [False, True]),
        ("depth", [-1, 0, 1]),
        ("width", [8, 16, 24]),
    ]
    assert read_space(saved("variables = 7")) == 7


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no variables"),
        ("variables = 0", "variables"),
        ("a = 3", "'a': expected a list"),
        ("a = []", "'a': expected a list"),
        ("a = [2020-01-01]", "in quotes"),
        ("a = {min = 1, maks = 3}", "did you mean 'max'"),
        ("a = {min = 1}", "both min and max"),
        ("a = {min = 0, max = 3, log = true}", "log scale needs a range above 0"),
        ("a = {min = 0, max = 3, when = {b = 1}}", "unknown variable in the condition"),
        ("a = {min = 4, max = 3}", "must go up"),
        ("a = {min = 1, max = 3, step = 0}", "step must be above 0"),
        (f"a = {{min = 1, max = {10**30}}}", "high must be"),
        ("a = [1]\nb = [TRUE]", "not valid TOML.*line 2"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("a = [1]".encode("utf-16"), "not UTF-8"),
        ('a = ["é"]'.encode("latin-1"), "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_space_mistakes(saved, content, cause):
    with pytest.raises(InputError, match=f"file: .*{cause}"):
        read_space(saved(content))


def test_toml_size_limit(saved):
    assert read_toml(saved("[a]\nb = 1")) == {"a": {"b": 1}}
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_toml(saved("#" * 1_000_001))


WORDS = ["a = ", "variables = ", "{min = ", ", max = ", "}", "[", "]", ",", " ", "\n", "#", '"']
WORDS += ["0", "7", "-", ".", "9" * 19, "true", "é", "\0"]


@pytest.mark.parametrize("reader", [read_linkage, read_space])
@settings(seeded, max_examples=200)
@given(st.lists(st.sampled_from(WORDS), max_size=12).map("".join) | st.binary(max_size=12))
def test_any_text_gives_a_result_or_a_message(saved, reader, content):
    try:
        assert reader(saved(content))
    except InputError as error:
        message = str(error)
        assert "file" in message
        assert "\n" not in message
