"""Malformed and fuzzed instance files give a message with their line."""

import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import NK_TEXT, SAMPLES, seeded

from linkmix.errors import InputError

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*does not state its direction")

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
    ("cnf", "1 2 0\n3", 2, "no closing 0"),
    ("maxcut", f"2 1\n1 2 {2**53 + 1}\n", 2, "a float cannot hold"),
    ("sparse", "2 0\n# ObjectiveOffset x\n", 2, "ObjectiveOffset"),
    ("sparse", "# ObjectiveOffset 1\n# ObjectiveOffset 1\n2 0\n", 2, "a second"),
    ("wcnf", "h 1 0\n3 2", 2, "no closing 0"),
    ("wcnf", "h 1 0\n3 2\nh 1 0\n", 3, "outside 1 to"),
    ("wcnf", "h 1 0\nnan 2 0\n", 2, "not a finite"),
    ("wcnf", f"h 1 0\n{2**63 - 1} 2 0\n", 2, r"over 2\^53"),
    ("wcnf", f"p wcnf 1 1\n{2**63 - 1} 1 0\n", 2, r"over 2\^53"),
    ("wcnf", f"p wcnf 1 1 {2**63}\n{2**63 - 1} 1 0\n", 2, r"over 2\^53"),
    ("wcnf", f"{2**53 + 1} 1 0\n", 1, r"over 2\^53"),
    ("wcnf", "h 1 0\n1 2.5 0\n", 2, "outside 1 to"),
    ("wcnf", 'c{\nc "ncls": 3,\nc}\nh 1 0\n2 1 0\n', 5, "ncls.* ends after 2"),
    ("wcnf", f"{2**53} 1 0\n1 2 0\n", 2, r"over 2\^53"),
    ("wcnf", f"p wcnf 1 1 {2**60 + 1}\n{2**60} 1 0\n", 2, r"over 2\^53"),
    ("qubo", "p qubo 0 2 1 1\n0 0 1\n1 1 1\n", 1, "promises 1 lines"),
    ("qubo", "p qubo 0 2 0 2\n0 1 1\n0 1 2\n", 3, "second entry"),
    ("qubo", "p qubo 0 2 0 1\n0 2 1\n", 2, "outside 0 to 1"),
    ("wcsp", "a 2 2\n", 1, "expected the header"),
    ("wcsp", "a 2 2 1 9\n2 -2\n0 0 0\n", 2, "a domain has"),
    ("wcsp", "a 2 2 1 9\n2 2\n2 0\n2 0 0\n", 4, "outside 0 to 1"),
    ("wcsp", "cel 2 2 1 9\n2 2\n1 0 0 2\n2 1\n1 1\n", 4, "outside its variable's domain"),
    ("wcsp", "a 2 2 1 9\n2 2\n1 0 0 2\n0 -1\n1 1\n", 4, "from 0 to 2"),
    ("wcsp", "a 2 2 2 9\n2 2\n1 0 0 0\n", 3, "ends before"),
    ("wcsp", "a 2 2 1 9\n2 2\n1 0 0 0\n1 1 0 0\n", 4, "more functions"),
    ("wcsp", "a 2 2 1 9\n2 2\n2 0 1 -1 salldiff var 1\n", 3, "'salldiff' is given by a keyword"),
    ("wcsp", "a 2 2 1 9\n2 2\n1 0 0 -1\n", 3, "shared table 1 is not defined"),
    ("wcsp", "a 3 9999 1 9\n9999 9999 9999\n3 0 1 2 0 0\n", 3, "over 50,000,000"),
    ("opb", "min: 1 x1;\n1 x1 > 0;\n", 2, "found '> 0;'"),
    ("opb", "min: 1 x1;\n1 x1 >= 0\n", 2, "expected a term"),
    ("opb", "min: 1 x0;\n", 1, "count from x1"),
    ("opb", "min: 1 x1\n+1 y2;\n", 2, "found '.1 y2;'"),
    ("opb", f"min: 1 x1\n+{2**53} x2;\n", 2, r"over 2\^53"),
    ("opb", f"min: 1 x{HUGE};\n", 1, "1 to 10,000,000"),
    ("opb", "* #variable= 1 #constraint= 2\n1 x1 >= 0;\n", 2, "ends after 1"),
    ("coo", "0 1 1\n", 1, "coo-spin or coo-binary"),
    ("coo-spin", "# vartype=BINARY\n0 1 1\n", 1, "either SPIN or BINARY"),
    ("coo-spin", "0 1 1\n0 -1 1\n", 2, "outside 0 to"),
    (None, "3 2\n1 2 1\n2 2 1\n", 3, "--format maxcut, sparse .* or mqlib"),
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


@pytest.mark.parametrize("format", SAMPLES)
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
