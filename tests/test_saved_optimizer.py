"""An `Optimizer` that outlives its process."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from objectives import course, rugged

import linkmix
from linkmix import InputError, Optimizer


def play(optimizer, reopen):
    """Ask for batches, and tell most of what is outstanding in some order."""
    rng, asked = np.random.default_rng(0), []
    for _ in range(8):
        optimizer = reopen(optimizer)
        asked += [trial.x.tolist() for trial in optimizer.ask(6)]
        optimizer = reopen(optimizer)
        for trial in rng.permutation(optimizer.outstanding)[:5]:
            optimizer.tell(trial, rugged(trial.x), constraints=trial.x.sum() - 9)
    return asked, course(optimizer.result), [trial.number for trial in optimizer.outstanding]


def test_reopened_or_unpickled_it_goes_on_as_if_it_had_stayed(preset, tmp_path):
    keywords, path = {"algorithm": preset, "seed": 3}, tmp_path / "campaign"
    whole = play(Optimizer(16, "min", **keywords), lambda same: same)
    saved = Optimizer(16, "min", checkpoint=path, **keywords)
    assert play(saved, lambda _: Optimizer(checkpoint=path)) == whole
    assert play(Optimizer(16, "min", **keywords), lambda o: pickle.loads(pickle.dumps(o))) == whole


def test_a_killed_process_loses_nothing(tmp_path):
    path = tmp_path / "campaign"
    script = f"""
import os, linkmix
space = {{"kind": ["a", "b"], "rate": linkmix.Real(0, 1)}}
optimizer = linkmix.Optimizer(space, "min", algorithm="p3", checkpoint={str(path)!r})
for trial in optimizer.ask(5)[:3]:
    optimizer.tell(trial, trial.x["rate"])
os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    optimizer = Optimizer(checkpoint=path)
    assert [trial.number for trial in optimizer.outstanding] == [4, 5]
    optimizer.tell(optimizer.outstanding[1].x, -1)
    assert (optimizer.result.fun, optimizer.result.nfev, len(optimizer.outstanding)) == (-1, 4, 1)
    assert [*tmp_path.iterdir()] == [path]


def test_two_optimizers_share_one_file(tmp_path):
    first, second = (Optimizer(20, checkpoint=tmp_path / "campaign") for _ in range(2))
    trials = first.ask(3) + second.ask(3)
    for trial in trials:
        first.tell(trial, rugged(trial.x))
    assert (second.result.nfev, len({str(trial.x) for trial in trials})) == (6, 6)


@pytest.mark.parametrize("other", [{"seed": 9}, {"algorithm": "p3"}])
def test_other_settings_go_on_from_the_history(tmp_path, other):
    optimizer = Optimizer(7, seed=1, checkpoint=tmp_path / "campaign")
    trials = optimizer.ask(40)
    for trial in trials[:30]:
        optimizer.tell(trial, rugged(trial.x))
    optimizer = Optimizer(checkpoint=tmp_path / "campaign", **other)
    trials += optimizer.ask(1000)
    assert len({str(trial.x) for trial in trials}) == len(trials) == 128
    for trial in trials[30:]:
        optimizer.tell(trial, rugged(trial.x))
    assert (optimizer.done, optimizer.result.message) == (True, "evaluated every solution")


def test_data_given_twice_counts_once(tmp_path):
    for _ in range(2):
        optimizer = Optimizer(3, data=([[0, 1, 1]], [5]), checkpoint=tmp_path / "campaign")
    assert (len(optimizer.result.table()), optimizer.result.nfev) == (1, 0)


def test_it_takes_over_the_journal_of_a_run(tmp_path):
    first = linkmix.maximize(rugged, 9, max_evaluations=50, checkpoint=tmp_path / "run")
    optimizer = Optimizer(checkpoint=tmp_path / "run")
    assert (optimizer.result.fun, optimizer.result.nfev) == (first.fun, 50)
    assert len(optimizer.ask(1000)) == 512 - 50


def test_the_file_of_another_problem_is_refused(tmp_path):
    path = tmp_path / "campaign"
    Optimizer({"f": [np.sin, abs]}, checkpoint=path).ask()
    before = path.read_bytes()
    for space, direction, cause in [
        (3, "max", "another space"),
        ({"f": [np.sin, abs]}, "min", "another direction"),
        (None, None, "give the space"),
    ]:
        with pytest.raises(InputError, match=cause):
            Optimizer(space, direction, checkpoint=path)
    assert path.read_bytes() == before


def test_data_can_be_corrected_when_it_is_given_again(tmp_path):
    for values in ([850, 10], [85, 10], [85, 10]):
        optimizer = Optimizer(2, data=([[0, 1], [1, 1]], values), checkpoint=tmp_path / "campaign")
        assert sorted(optimizer.result.table().value) == sorted(values)


def test_the_variable_that_has_changed_is_named(tmp_path):
    space = {name: [1, 2, 3] for name in "abcdefgh"}
    Optimizer(space, checkpoint=tmp_path / "campaign")
    with pytest.raises(linkmix.InputError, match=r"\['h', \[1, 2, 3\]\], not \['h', \[1, 2\]\]"):
        Optimizer(space | {"h": [1, 2]}, checkpoint=tmp_path / "campaign")


def test_replicates_that_are_told_one_by_one_count_with_their_mean(tmp_path):
    optimizer = Optimizer(3, checkpoint=(path := tmp_path / "campaign"), seed=1)
    first, second = optimizer.ask(2)
    for x, value in [(first, 0), (second, 7), (first.x, 10)]:
        optimizer.tell(x, value)
    results = optimizer.result, Optimizer(checkpoint=path).result, linkmix.read_journal(path)
    assert [result.fun for result in results] == [7, 7, 7]
