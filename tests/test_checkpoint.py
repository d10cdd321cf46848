"""The journal: resuming, refusals and export. Real kills have their own file.

Tests that count calls trust the checkpoint, which saves the call that confirms its best solution.
"""

import csv
import math
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from objectives import Recorded, course, rugged, trap, wait_until

import linkmix
from linkmix import InputError
from linkmix.history.journal import Journal
from linkmix.integrations.command import Command


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run.sqlite"


def exported(journal):
    out = journal.with_suffix(".csv")
    count = linkmix.export_journal(journal, out)
    with open(out, encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert len(rows) == count + 1
    return rows


@pytest.mark.parametrize(
    "way", [{}, {"batch_size": 6}, {"vectorized": True, "batch_size": 32}], ids=str
)
def test_a_larger_budget_continues_the_run(preset, journal, way):
    whole, pieces = Recorded(trap), Recorded(trap)
    keywords = {"algorithm": preset, **way}
    for budget in (1, 70, 70, 30, 200):
        result = linkmix.maximize(
            pieces,
            24,
            checkpoint=journal,
            trust_checkpoint=True,
            max_evaluations=budget,
            **keywords,
        )
        assert result.nfev == budget
    uninterrupted = linkmix.maximize(whole, 24, max_evaluations=200, seed=result.seed, **keywords)
    assert course(result) == course(uninterrupted)
    assert pieces.solutions == whole.solutions


def interruptedly(f, every, **keywords):
    """Call `maximize` until it ends, with Ctrl-C in every so many evaluations."""
    calls = iter(range(1, 10**6))

    def objective(x):
        if every and next(calls) % every == 0:
            raise KeyboardInterrupt
        return f(x)

    while True:
        try:
            return linkmix.maximize(objective, 24, **keywords)
        except KeyboardInterrupt:
            continue


@pytest.mark.parametrize("noisy", [False, True])
def test_interrupted_runs_end_as_whole_ones(preset, tmp_path, noisy):
    def run(every):
        rng = np.random.default_rng(0)
        f = Recorded(lambda x: trap(x) + noisy * rng.normal())
        keywords = {"algorithm": preset, "batch_size": 3, "noisy": noisy}
        keywords |= {"checkpoint": tmp_path / str(every), "trust_checkpoint": True}
        interruptedly(f, every, seed=1, max_evaluations=100, **keywords)
        result = interruptedly(f, every, seed=2, max_evaluations=300, **keywords)
        assert result.nfev == len(f.values) == 300
        return course(result), f.solutions

    assert run(83) == run(0)


def test_other_settings_keep_what_was_paid_for(preset, journal):
    f = Recorded()
    linkmix.maximize(f, 9, algorithm="sga", seed=1, max_evaluations=200, checkpoint=journal)
    keywords = {"algorithm": preset, "seed": 2, "checkpoint": journal, "trust_checkpoint": True}
    assert linkmix.maximize(f, 9, max_evaluations=50, **keywords).nfev == 50
    result = linkmix.maximize(f, 9, max_evaluations=300, **keywords)
    assert (result.nfev, f.distinct, len(f.values), result.fun) == (300, 300, 300, max(f.values))
    assert len(exported(journal)) == 301


def test_a_smaller_budget_holds_under_noise(journal):
    for budget in (500, 300):
        result = linkmix.maximize(rugged, 9, noisy=True, max_evaluations=budget, checkpoint=journal)
        assert result.nfev == budget


def test_the_batch_size_of_the_first_call_stays(journal):
    f = Recorded()
    with ThreadPoolExecutor(3) as threads:
        seed = linkmix.maximize(f, 20, workers=threads, max_evaluations=40, checkpoint=journal).seed
    result = linkmix.maximize(f, 20, max_evaluations=90, checkpoint=journal)
    whole = linkmix.maximize(rugged, 20, seed=seed, batch_size=6, max_evaluations=90)
    assert (course(result), len(f.values)) == (course(whole), 91)


def test_max_seconds_does_not_cut_a_replay_short(journal):
    first = linkmix.maximize(rugged, 20, max_evaluations=500, checkpoint=journal)
    second = linkmix.maximize(rugged, 20, max_seconds=0, checkpoint=journal)
    assert second.fun >= first.fun
    assert second.nfev >= 500


def test_trials_behind_a_slow_one_are_journalled(journal, monkeypatch):
    saved, save = [], Journal.save

    def watched(self, *args, **keywords):
        save(self, *args, **keywords)
        saved[:] = [entry.number for entry in self.entries()]

    def objective(x):
        if not x.any():
            wait_until(lambda: saved == [2, 3, 4])
        return 1

    monkeypatch.setattr(Journal, "save", watched)
    starts = [[0, 0], [0, 1], [1, 0], [1, 1]]
    with ThreadPoolExecutor(2) as threads:
        linkmix.maximize(objective, 2, x0=starts, workers=threads, checkpoint=journal)
    assert saved == [1, 2, 3, 4]


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_odd_values_survive(journal):
    values = [math.nan, -math.inf, math.inf, 2.0**70, 5e-324, 1 / 3]
    f = Recorded(lambda x: values[x[0]])
    keywords = {"constraint": lambda x: math.inf if x[0] == 2 else 0, "checkpoint": journal}
    first, second = (linkmix.maximize(f, [6], **keywords) for _ in range(2))
    assert (course(first), second.failures, len(f.values)) == (course(second), 1, 7)
    assert {row[1] for row in exported(journal)[1:]} == set(map(str, values))


def test_a_structured_problem_keeps_its_best(preset, journal):
    problem, keywords = linkmix.problems.generate("nk", 60), {"algorithm": preset, "seed": 1}
    plain = linkmix.solve(problem, max_evaluations=3000, **keywords)
    for _ in range(2):
        result = linkmix.solve(problem, max_evaluations=3000, checkpoint=journal, **keywords)
        assert course(result) == course(plain)
    assert linkmix.solve(problem, max_evaluations=1, checkpoint=journal).fun == plain.fun
    assert float(exported(journal)[-1][1]) == plain.fun
    with pytest.raises(InputError, match="another objective"):
        linkmix.solve(linkmix.problems.generate("nk", 60, seed=99), checkpoint=journal)


def test_a_black_box_journal_serves_a_structured_run(journal):
    problem, keywords = linkmix.problems.Trap(50), {"checkpoint": journal, "algorithm": "sga"}
    first = linkmix.solve(problem, black_box=True, max_evaluations=300, **keywords)
    assert linkmix.solve(problem, max_evaluations=1, **keywords).fun == first.fun


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda **k: linkmix.maximize(rugged, 9, **k), "space"),
        (lambda **k: linkmix.maximize(rugged, [2] * 7 + [3], **k), "space"),
        (lambda **k: linkmix.minimize(rugged, 8, **k), "direction"),
        (lambda **k: linkmix.maximize(trap, 8, **k), "objective"),
        (lambda **k: linkmix.maximize(rugged, 8, constraint=sum, **k), "constraint"),
    ],
)
def test_the_journal_of_another_problem_is_left_untouched(journal, call, cause):
    linkmix.maximize(rugged, 8, max_evaluations=20, checkpoint=journal)
    before = journal.read_bytes()
    with pytest.raises(InputError, match=f"another {cause}"):
        call(checkpoint=journal)
    assert (journal.read_bytes(), [*journal.parent.iterdir()]) == (before, [journal])


def test_ioh_problems_are_told_apart(journal):
    ioh = pytest.importorskip("ioh")
    first, second = (ioh.get_problem(1, i, 8, ioh.ProblemClass.PBO) for i in (1, 2))
    linkmix.solve(first, checkpoint=journal)
    with pytest.raises(InputError, match="another objective"):
        linkmix.solve(second, checkpoint=journal)


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_text("my thesis\n" * 500), "not a linkmix journal"),
        (lambda path: path.write_text("\n"), "not a linkmix journal"),
        (lambda path: execute(path, "CREATE TABLE run (a)"), "not a linkmix journal"),
        (lambda path: execute(path, FORMAT_1 + "PRAGMA user_version = 3"), "newer linkmix"),
    ],
)
def test_another_file_is_left_untouched(journal, write, cause):
    write(journal)
    before = journal.read_bytes()
    with pytest.raises(InputError, match=cause):
        linkmix.maximize(rugged, 8, checkpoint=journal)
    assert (journal.read_bytes(), [*journal.parent.iterdir()]) == (before, [journal])


def test_a_journal_in_use_is_refused(journal):
    def nested(x):
        with pytest.raises(InputError, match="in use"):
            linkmix.maximize(nested, 2, checkpoint=journal)
        return 1

    assert linkmix.maximize(nested, 2, checkpoint=journal).nfev == 4 == len(exported(journal)) - 1


def test_a_full_disk_is_named_and_the_run_resumes(journal, monkeypatch):
    begin = Journal.begin

    def cramped(self, settings):
        begin(self, settings)
        self._db.query("PRAGMA max_page_count = 8")

    keywords = {"max_evaluations": 1000, "seed": 1, "algorithm": "p3"}
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "begin", cramped)
        with pytest.raises(InputError, match="the disk is full") as caught:
            linkmix.maximize(rugged, 60, checkpoint=journal, **keywords)
    assert caught.value.linkmix_result.fun == rugged(caught.value.linkmix_result.x)
    resumed = linkmix.maximize(rugged, 60, checkpoint=journal, **keywords)
    assert course(resumed) == course(linkmix.maximize(rugged, 60, **keywords))


# Never change this text: every later release must open it.
FORMAT_1 = """
PRAGMA application_id = 1280137290;
PRAGMA user_version = 1;
CREATE TABLE run (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE evaluations (number INTEGER PRIMARY KEY, genes BLOB NOT NULL,
    value REAL, violation REAL NOT NULL, maxcv REAL NOT NULL);
CREATE TABLE turns (number INTEGER PRIMARY KEY, last INTEGER NOT NULL);
INSERT INTO run VALUES ('space', '[["kind", ["a", "=b"]], ["n", [-1, 0.5, null]]]'),
    ('direction', '"min"'), ('objective', '"Recorded"'), ('constraint', 'null'),
    ('seed', '7'), ('batch_size', '1');
INSERT INTO evaluations VALUES (1, x'00000200', 4.5, 0, 0), (2, x'01000000', NULL, 0, 0),
    (3, x'01000100', -3, 0, 0), (5, x'00000000', -9, 2.5, 2);
"""


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_a_journal_of_format_1_opens_whole(preset, journal):
    execute(journal, FORMAT_1)
    assert exported(journal) == [
        ["evaluation", "value", "violation", "kind", "n"],
        ["1", "4.5", "0.0", "a", ""],
        ["2", "nan", "0.0", "'=b", "-1"],
        ["3", "-3.0", "0.0", "'=b", "0.5"],
        ["4", "-9.0", "2.5", "a", "-1"],
    ]
    f = Recorded(lambda x: -3 * (x == {"kind": "=b", "n": 0.5}))
    space = {"kind": ["a", "=b"], "n": [-1, 0.5, None]}
    result = linkmix.minimize(f, space, algorithm=preset, checkpoint=journal)
    assert (result.x, result.fun, result.seed) == ({"kind": "=b", "n": 0.5}, -3, 7)
    assert (result.nfev, result.failures, len(f.values)) == (6, 1, 3)


def test_export_lists_every_evaluation(journal):
    f = Recorded()
    linkmix.maximize(f, [2, 1000, 3], max_evaluations=1500, algorithm="p3", checkpoint=journal)
    head, *rows = exported(journal)
    assert head == ["evaluation", "value", "violation", "x0", "x1", "x2"]
    assert [[*map(int, row[3:])] for row in rows] == f.solutions
    assert [float(row[1]) for row in rows] == f.values
    with pytest.raises(InputError, match="overwrite"):
        linkmix.export_journal(journal, journal)


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_the_failures_of_a_broken_program_are_not_kept(journal):
    script = journal.with_name("program")
    with Command(["sh", script]) as broken, pytest.raises(InputError, match="every call"):
        linkmix.maximize(broken, 4, checkpoint=journal, on_error="skip")
    script.write_text("echo 1")
    with Command(["sh", script]) as repaired:
        result = linkmix.maximize(repaired, 4, checkpoint=journal)
    assert (result.nfev, result.failures) == (16, 0)


def test_the_journal_of_a_noisy_run_gives_its_result(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "run"
    keywords = {"noisy": True, "max_evaluations": 300, "algorithm": "p3", "checkpoint": path}
    result = linkmix.maximize(lambda x: x.sum() + 2 * rng.normal(), 12, seed=1, **keywords)
    read = linkmix.read_journal(path)
    assert (read.fun, read.x.tolist()) == (result.fun, result.x.tolist())
    keywords |= {"noisy": False, "max_evaluations": 310, "trust_checkpoint": True}
    assert linkmix.maximize(lambda x: 100, 12, **keywords).fun == 100
    assert linkmix.read_journal(path).fun > 20  # the earlier winner is out of date


def test_a_noisy_runs_winner_stands_until_something_is_told(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "run"
    keywords = {"noisy": True, "max_evaluations": 300, "algorithm": "p3", "checkpoint": path}
    result = linkmix.maximize(lambda x: x.sum() + 2 * rng.normal(), 12, seed=1, **keywords)
    optimizer = linkmix.Optimizer(12, checkpoint=path, trust_checkpoint=True)
    assert linkmix.read_journal(path).fun == result.fun
    optimizer.tell([0] * 12, 100)
    assert linkmix.read_journal(path).fun > 20


@pytest.mark.parametrize("more", [[], [(8,)]])
def test_a_journal_is_data_also_with_objects_for_choices(tmp_path, more):
    layers, path = [(64,), (64, 64)], tmp_path / "run"
    linkmix.maximize(lambda x: sum(x["layers"]), {"layers": layers}, checkpoint=path)
    result = linkmix.Optimizer({"layers": more + layers}, data=path).result
    assert (result.x, result.fun) == ({"layers": (64, 64)}, 128)


@pytest.mark.parametrize("out", ["run.csv", "run.csv.gz", "run.xlsx"])
def test_an_export_without_a_constraint_does_not_vouch_for_one(tmp_path, out):
    linkmix.maximize(np.sum, 3, checkpoint=tmp_path / "run")
    linkmix.export_journal(tmp_path / "run", tmp_path / out)
    assert linkmix.maximize(np.sum, 3, data=tmp_path / out, constraint=lambda x: x[0]).fun == 2
