"""No output takes the place of a database, and a failed write leaves the old file as it was."""

import errno
import shutil
from pathlib import Path

import pytest
from earlier_work import DATA

import linkmix
from linkmix.formats import write_linkage, write_problem
from linkmix.problems import NK
from linkmix.studies import Results

WRITERS = {
    "summary.csv": lambda path: Results([]).write_csv(path.parent),
    "sets.txt": lambda path: write_linkage([[0, 1]], 2, path),
    "nk.txt.gz": lambda path: write_problem(NK(6), path),
    "run.svg": lambda path: linkmix.plot_result(linkmix.solve(NK(6), seed=1), path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_database_is_not_overwritten(tmp_path, name):
    path = Path(shutil.copy(DATA / "study-0.1.0.sqlite", tmp_path / name))
    before = path.read_bytes()
    with pytest.raises(linkmix.InputError, match="overwrite a journal"):
        WRITERS[name](path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", WRITERS)
def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch, name):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / name).write_text("old")
    monkeypatch.setattr(Path, "replace", full)
    with pytest.raises(linkmix.InputError, match="No space left"):
        WRITERS[name](tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_learn_linkage_refuses_a_database_before_it_starts(tmp_path, command):
    shutil.copy(DATA / "study-0.1.0.sqlite", tmp_path / "runs.db")
    status, _, errors = command("learn-linkage nk:8 --out runs.db")
    assert (status, "overwrite a journal" in errors) == (2, True)
    assert len(list(tmp_path.iterdir())) == 1
