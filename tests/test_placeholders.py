"""Commands that take a solution as arguments, and what is measured of them."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import linkmix
from linkmix import Choice, InputError, Integer
from linkmix.integrations.command import Command
from linkmix.integrations.placeholders import Template
from linkmix.space import Space

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sh")

SPACE = {
    "kind": ["net", "a b; $(c) {n}"],
    "n": Integer(1, 9),
    "rate": Choice([1e-5, 0.5], when={"kind": ["net"]}),
    "unroll": ["", "-funroll"],
    "fast": [True, False],
}
NET = {"kind": "net", "n": np.int64(3), "rate": 1e-5, "unroll": "-funroll", "fast": True}
OTHER = {"kind": "a b; $(c) {n}", "n": 3, "unroll": "", "fast": False}


@pytest.mark.parametrize(
    ("words", "net", "other"),
    [
        ("{kind}|{n}x{n}|{fast}", "net|3x3|true", "a b; $(c) {n}|3x3|false"),
        ("--rate={rate}|-r{rate}|x", "--rate=1e-05|-r1e-05|x", "x"),
        ("-v|--rate|{rate}|-n|{n}", "-v|--rate|1e-05|-n|3", "-v|-n|3"),
        ("-v|--rate={rate}", "-v|--rate=1e-05", "-v"),
        ("--f=n={n},r={rate}", "--f=n=3,r=1e-05", "--f=n=3"),
        ("--f=r={rate},n={n}", "--f=r=1e-05,n=3", "--f=n=3"),
        ("-c|{unroll}|x.c", "-c|-funroll|x.c", "-c|x.c"),
        ("-c|p -r {rate} -n {n}; q", "-c|p -r 1e-05 -n 3; q", "-c|p -n 3; q"),
        ("{n}:{rate}", "3:1e-05", "3:"),
        ('{{n}}|${n}|{"n": {n}}|{}', '{n}|${n}|{"n": 3}|{}', '{n}|${n}|{"n": 3}|{}'),
    ],
)
def test_filling(words, net, other):
    template = Template.for_space(words.split("|"), Space(SPACE))
    assert template.fill(NET) == net.split("|")
    assert template.fill(OTHER) == other.split("|")


@pytest.mark.parametrize(
    "word", ["{print $1}", "{print}", "f'{x[0]} {rates}'", "{a,b},,  {0} -", "${n}", "{'n': 1}", ""]
)
def test_other_braces_stay(word):
    assert Template.for_space(["-c", word], Space(SPACE)).fill(OTHER) == ["-c", word]
    assert Template.for_space([word], Space(2)).fill(np.zeros(2)) == [word]


def test_a_misspelt_name_is_refused():
    with pytest.raises(InputError, match=r"did you mean \{rate\}"):
        linkmix.maximize(Command("echo {n} {rates}"), SPACE)


def test_values_reach_the_program_and_its_copies_whole(tmp_path):
    words = ["sh", "-c", 'printf "%s\\n" "$@" > "$0"; echo $#', tmp_path / "seen"]
    with Command([*words, "{kind}", "--rate", "{rate}"]) as command:
        assert linkmix.minimize(command, SPACE, x0=OTHER, max_evaluations=1).fun == 1
        with pickle.loads(pickle.dumps(command)) as copy:
            assert (copy(NET), copy(OTHER)) == (3, 1)
    assert (tmp_path / "seen").read_text() == "a b; $(c) {n}\n"
    with Command("echo {n}") as alone:
        assert alone({"n": 4}) == 4


def test_measures(command):
    Path("space.toml").write_text("n = [70000, 200000, 90000]")
    Path("print").write_text('#!/bin/sh\nhead -c "$1" /dev/zero')
    Path("print").chmod(0o755)
    with Command("./print {n}", measure="bytes") as program:
        assert linkmix.maximize(program, {"n": [70_000, 200_000]}).fun == 200_000
    with Command("sleep 0.05", measure="seconds") as program:
        assert program([0]) >= 0.05
    Path("print").write_text("#!/bin/sh\ncat")
    _, output, _ = command("solve --command ./print --space space.toml --measure bytes --json")
    assert json.loads(output)["x"] == {"n": 200_000}


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_a_start_in_an_invalid_region_does_not_end_the_run(preset):
    space = dict.fromkeys("abcd", range(5))
    starts = [{"a": 4, "b": 4, "c": c, "d": d} for c in range(4) for d in range(3)]
    with Command(["sh", "-c", "[ $(({a} + {b})) -le 4 ] && echo {c}"]) as program:
        settings = {"x0": starts, "algorithm": preset, "seed": 1, "target": 0}
        assert linkmix.maximize(program, space, max_evaluations=60, **settings).success


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_a_short_run_of_a_broken_program_says_so_and_keeps_nothing(tmp_path):
    settings = {"max_evaluations": 12, "checkpoint": tmp_path / "run.db"}
    with Command(["cat", tmp_path / "value"]) as program:
        with pytest.raises(InputError, match="No such file"):
            linkmix.maximize(program, 8, **settings)
        (tmp_path / "value").write_text("7")
        assert linkmix.maximize(program, 8, **settings).failures == 0


def test_a_windows_command_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    words = Command(r'C:\tools\run.exe "C:\My Files\it" --who=O' + "'Neil").arguments
    assert words == [r"C:\tools\run.exe", r"C:\My Files\it", "--who=O'Neil"]
