"""A stored value is never reported for another objective, and no stored value is lost."""

import importlib
import math
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from objectives import Recorded, course, rugged

import linkmix
from linkmix import InputError
from linkmix.problems import FunctionSum

DATA = Path(__file__).parent / "data"


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run.sqlite"


def tilted(tilt, x):
    """The tilt does not show at the best solution, so only a fingerprint can tell."""
    return x.sum() + tilt * (x[0] == 0)


def closure(tilt):
    return lambda x: tilted(tilt, x)


class Model:
    def __init__(self, tilt):
        self.weights, self.calls = np.array([tilt]), 0

    def score(self, x):
        self.calls += 1
        return tilted(self.weights[0], x)


def objects(tilt):
    choices = [Model(0), Model(5)][:: 1 if tilt else -1]
    return linkmix.maximize, lambda x: x["model"].weights[0], {"model": choices}


PROBLEMS = {
    "code": lambda t: (linkmix.maximize, (lambda x: x.sum()) if t else (lambda x: -x.sum()), 6),
    "closure": lambda t: (linkmix.maximize, closure(t), 6),
    "partial": lambda t: (linkmix.maximize, partial(tilted, t), 6),
    "method": lambda t: (linkmix.maximize, Model(t).score, 6),
    "constraint": lambda t: (partial(linkmix.minimize, constraint=lambda x: t * x[0]), sum, 6),
    "term": lambda t: (linkmix.solve, FunctionSum([[0, 1], [1, 2]], lambda _, v: tilted(t, v), 3)),
    "objects": objects,
}


@pytest.mark.parametrize("kind", PROBLEMS)
def test_a_changed_problem_is_refused_and_can_be_trusted(journal, kind):
    def run(tilt, **keywords):
        call, *arguments = PROBLEMS[kind](tilt)
        return call(*arguments, checkpoint=journal, max_evaluations=64, seed=1, **keywords)

    assert run(0).fun == run(0).fun
    before = journal.read_bytes()
    with pytest.raises(InputError, match="trust_checkpoint=True"):
        run(0.5)
    assert journal.read_bytes() == before
    assert run(0.5, trust_checkpoint=True).nfev


def test_a_changed_file_is_noticed_by_one_evaluation(journal, tmp_path):
    file = tmp_path / "weight.txt"
    f = Recorded(lambda x: float(file.read_text()) * x.sum())
    file.write_text("1")
    linkmix.maximize(f, 4, checkpoint=journal)
    file.write_text("2")
    with pytest.raises(InputError, match=r"had the value 4\.0, and now has the value 8\.0"):
        linkmix.maximize(f, 4, checkpoint=journal)
    assert len(f.values) == 17


def test_a_formula_with_other_hard_clauses_is_refused(journal, read):
    linkmix.solve(read("h 1 2 0\n3 -1 0\n4 -2 0\n", "a.wcnf"), checkpoint=journal)
    with pytest.raises(InputError, match="another objective"):
        linkmix.solve(read("3 1 2 0\nh -1 0\n4 -2 0\n", "a.wcnf"), checkpoint=journal)


@pytest.mark.parametrize("late", [False, True])
def test_the_same_name_in_another_module_is_refused(journal, tmp_path, monkeypatch, late):
    monkeypatch.syspath_prepend(tmp_path)
    for tilt in (0, 1):
        name = f"objective_{late}_{tilt}"
        (tmp_path / "tilt.py").write_text(f"TILT = {tilt / 2}\n")
        body = "from tilt import TILT" if late else f"TILT = {tilt / 2}"
        source = f"def f(x):\n    {body}\n    return x.sum() + TILT * (x[0] == 0)\n"
        (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        f = importlib.import_module(name).f
        if not tilt:
            linkmix.maximize(f, 4, checkpoint=journal)
    with pytest.raises(InputError, match="has changed"):
        linkmix.maximize(f, 4, checkpoint=journal)


def test_an_objective_may_count_its_calls_and_draw_noise(journal):
    model, rng = Model(0), np.random.default_rng()
    for budget in (50, 90):
        result = linkmix.maximize(
            lambda x: model.score(x) + rng.normal(),
            9,
            noisy=True,
            max_evaluations=budget,
            checkpoint=journal,
        )
    assert model.calls == result.nfev == 90


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_failures_of_an_outage_are_tried_again(preset, journal, tmp_path):
    outage = tmp_path / "outage"
    f = Recorded(lambda x: math.nan if x[0] and outage.exists() else x.sum())
    keywords = {"algorithm": preset, "checkpoint": journal}
    outage.touch()
    assert linkmix.maximize(f, 5, **keywords).failures == 16
    outage.unlink()
    result = linkmix.maximize(f, 5, retry_failed=True, **keywords)
    assert (result.fun, result.failures, result.nfev, len(f.values)) == (5, 0, 32, 32 + 1 + 16)


def named(x):
    failed = x["kind"] == "=c" and x["n"] == 3
    return math.nan if failed else rugged([x["n"], len(x["kind"]), int(x["rate"] * 10)])


def limit(x):
    return x["n"] - 30


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_journals_of_the_first_release_open_whole_and_resume(tmp_path):
    paths = {
        kind: shutil.copy(DATA / f"journal-1-{kind}.sqlite", tmp_path)
        for kind in ("named", "bits", "terms")
    }
    assert linkmix.export_journal(paths["named"], tmp_path / "rows.csv") == 120
    space = {"kind": ["a", "bb", "=c"], "n": range(40), "rate": [0.1, 0.5, 0.9]}
    keywords = {"constraint": limit, "algorithm": "gomea", "checkpoint": paths["named"]}
    result = linkmix.minimize(named, space, max_evaluations=120, **keywords)
    assert (result.x, result.failures) == ({"kind": "bb", "n": 0, "rate": 0.5}, 3)
    assert linkmix.minimize(named, space, max_evaluations=150, **keywords).nfev == 150
    assert linkmix.export_journal(paths["named"], tmp_path / "rows.csv") == 150

    keywords = {"algorithm": "p3", "max_evaluations": 300}
    resumed = linkmix.maximize(rugged, 20, checkpoint=paths["bits"], **keywords)
    assert course(resumed) == course(linkmix.maximize(rugged, 20, seed=3, **keywords))

    result = linkmix.solve(linkmix.problems.NK(40), max_evaluations=1, checkpoint=paths["terms"])
    assert result.fun == 27.839627213760302


def test_copying_a_journal_does_not_drop_its_lock(journal):
    script = f"import linkmix; linkmix.export_journal({str(journal)!r}, {f'{journal}.csv'!r})"

    def back_up(result):
        shutil.copy(journal, journal.with_name("copy"))
        other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert "in use" in other.stderr
        return True

    linkmix.maximize(rugged, 9, checkpoint=journal, callback=back_up)


def test_an_export_loses_no_file(journal, tmp_path, monkeypatch):
    other, out = tmp_path / "other.csv", tmp_path / "out.csv"
    for path in journal, other:
        linkmix.maximize(rugged, 3, checkpoint=path)
    with pytest.raises(InputError, match="overwrite a journal"):
        linkmix.export_journal(journal, other)

    def full(cell):
        raise OSError(28, "No space left on device")

    out.write_text("old")
    monkeypatch.setattr("linkmix.formats.sheets.as_text", full)
    with pytest.raises(InputError, match="No space left"):
        linkmix.export_journal(journal, out)
    assert (out.read_text(), len([*tmp_path.iterdir()])) == ("old", 3)
