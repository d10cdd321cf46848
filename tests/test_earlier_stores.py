"""The stores of a study and of offline learning that linkmix 0.1.0 wrote open whole, and resume."""

import csv
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from earlier_work import DATA, STUDY, alternating, learn_named, learn_nk

from linkmix.problems import BlackBox
from linkmix.studies import Study, run_study
from linkmix.studies.setups import Setup


def rows(path, table):
    with closing(sqlite3.connect(path)) as database:
        return set(database.execute(f"SELECT * FROM {table}"))


def cells(path):
    with open(path, newline="") as file:
        return [cell for line in csv.reader(file) for cell in line[:25]]  # the released columns


@pytest.fixture
def made(tmp_path, monkeypatch):
    """The instances on which runs are made, with the old store in `tmp_path`."""
    shutil.copy(DATA / "study-0.1.0.sqlite", tmp_path / "runs.sqlite")
    for module in ("study", "store"):
        monkeypatch.setattr(f"linkmix.studies.{module}.release", lambda: "a later one")
    instances, run = [], Setup._run
    monkeypatch.setattr(Setup, "_run", lambda *args: instances.append(args[2]) or run(*args))
    return instances


def test_a_study_keeps_its_runs_and_adds_the_missing_ones(tmp_path, made):
    before = rows(tmp_path / "runs.sqlite", "runs")
    results = run_study(Study(**STUDY), tmp_path)
    assert len(made) == 2 * len(results.rows)  # to see that this release repeats them
    assert before < rows(tmp_path / "runs.sqlite", "runs")
    then = cells(DATA / "study-0.1.0.csv")  # with the seconds, which no new run would repeat
    assert [cell[:10] for cell in cells(tmp_path / "summary.csv")] == [cell[:10] for cell in then]

    made.clear()
    run_study(Study(**STUDY), tmp_path)
    assert not made
    longer = run_study(Study(**STUDY | {"sizes": [8, 10, 12]}), tmp_path)
    assert len(made) == sum(row.runs + len(row.search) for row in longer.rows if row.size == 10)


def test_a_study_drops_the_runs_that_it_cannot_repeat(tmp_path, made):
    def doubled(size, seed):
        return BlackBox(lambda x: 2 * alternating(size, seed)(x), size, optimum=2 * size - 2)

    study = replace(Study(**STUDY), problems={"alternating": doubled}, sizes=[8])
    for row in run_study(study, tmp_path).rows:
        assert {record.value for record in row.records if record.solved} == {14}


@pytest.mark.parametrize("learn", [learn_nk, learn_named])
def test_offline_learning_goes_on_from_any_point(tmp_path, learn):
    path = shutil.copy(DATA / "learn-linkage-0.1.0.sqlite", tmp_path)
    before = rows(path, "results")
    whole = learn(path)
    assert rows(path, "results") == before  # so all of it came from the file

    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM results WHERE evaluations % 2")
    assert replace(learn(path), seconds=0) == replace(whole, seconds=0)
    again = rows(path, "results") - before  # with other seconds
    assert again
    assert {row[:3] for row in again} < {row[:3] for row in before}
