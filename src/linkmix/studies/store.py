"""The finished runs of a study, as rows of its store."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

from linkmix.errors import InputError
from linkmix.fingerprint import release
from linkmix.storage import Kind
from linkmix.studies.cells import Cell
from linkmix.studies.setups import RunRecord, Setup
from linkmix.workers import Pool, WorkStore, portable

STUDY = Kind(
    "study",
    application=int.from_bytes(b"LMst"),
    version=1,
    schema=[
        "CREATE TABLE setups (key TEXT PRIMARY KEY ON CONFLICT IGNORE, settings TEXT)",
        "CREATE TABLE runs (key TEXT, population_size INTEGER, instance INTEGER, seed INTEGER,"
        " solved INTEGER, limited INTEGER, value REAL, evaluations INTEGER, best_at INTEGER,"
        " seconds REAL, cpu_seconds REAL, message TEXT,"
        " PRIMARY KEY (key, population_size, instance) ON CONFLICT IGNORE) WITHOUT ROWID",
    ],
)


def add_runs(store: WorkStore, setup: Setup, population: int, records: list[RunRecord]) -> None:
    store.add("runs", [(setup.key, population, *record) for record in records])


def find_runs(store: WorkStore, setup: Setup, population: int) -> list[RunRecord]:
    return [*map(_record, store.find("runs", key=setup.key, population_size=population))]


def register(store: WorkStore, cells: Sequence[Cell], pool: Pool) -> None:
    """Note what each key stands for, after taking over the runs of other releases that still hold.

    Keys change with the release. So the first time that a release meets an entry, it looks for
    runs under the same names and budgets, and keeps them if it can repeat two of them exactly.
    """
    stored = {key: json.loads(settings) for key, settings in store.find("setups")}
    values = _first_values(cells, pool)
    described = dict(pair for cell in cells for pair in _described(cell, values)).items()
    for setup, settings in described:
        before, now = stored.get(setup.key, {}).get("values"), settings["values"]
        if before and now and before != now:
            raise InputError(
                f"the problem {settings['problem']!r} no longer gives the values of its stored "
                "runs; has a file or a package changed? Restore it, or use a new folder"
            )
    met = {_entry(settings) for settings in stored.values() if settings["linkmix"] == release()}
    earlier: dict[str, list[str]] = {}
    for key, settings in stored.items():
        earlier.setdefault(_entry(settings), []).append(key)
    for setup, settings in described:
        if _entry(settings) not in met:
            for key in earlier.get(_entry(settings), ()):
                if _repeats(setup, rows := store.find("runs", key=key), pool):
                    store.add("runs", [(setup.key, *row) for row in rows])
    store.add("setups", [(setup.key, json.dumps(settings)) for setup, settings in described])


def _first_values(cells: Sequence[Cell], pool: Pool) -> dict[tuple[str, int], str | None]:
    """For each opaque problem and size, values that show a change in a file or a package."""
    places = {(cell.problem, cell.setup.size): cell for cell in cells if cell.setup.opaque}
    if not places or not pool.workers.present:
        return {}
    values = {}
    for place, cell in places.items():
        name = "the problem {} of size {}".format(*place)
        pool.submit(name, portable(cell.setup.first_values, name), cell.instances[0])
        values[place] = pool.wait().result()
    return values


def _described(cell: Cell, values: dict[Any, Any]) -> Iterator[tuple[Setup, dict[str, Any]]]:
    """Each setup of a cell, with its settings as JSON holds them for those who read the file."""
    names = {"linkmix": release(), "algorithm": cell.algorithm, "problem": cell.problem}
    names["values"] = values.get((cell.problem, cell.setup.size)) or ""
    for setup in [cell.setup, *([cell.bisection.setup] if cell.bisection else [])]:
        yield setup, json.loads(json.dumps(names | {"setup": vars(setup)}, default=repr))


def _entry(settings: dict[str, Any]) -> str:
    """The part of a setup's settings that is written alike by every release."""
    shared = [settings["setup"][name] for name in ("size", "options", "whole_generations")]
    return json.dumps([settings["algorithm"], settings["problem"], *shared], sort_keys=True)


def _repeats(setup: Setup, rows: list[tuple], pool: Pool) -> bool:
    """Whether the setup gives the longest of these runs again, and one of middling length."""
    runs = sorted(((row[0], _record(row[1:])) for row in rows), key=lambda run: run[1].evaluations)
    samples = [runs[i] for i in {len(runs) // 2, len(runs) - 1}] if runs else []
    for population, record in samples:
        pool.submit("a stored run again", setup.portable(), population, [record.instance])
    repeated = [_course(pool.wait().result()[0]) for _ in samples]
    return bool(samples) and sorted(repeated) == sorted(_course(run) for _, run in samples)


def _course(record: RunRecord) -> tuple:
    return record.seed, record.evaluations, record.best_at, repr(float(record.value)), record.solved


def _record(row: tuple) -> RunRecord:
    """SQLite has neither booleans nor NaN."""
    record = RunRecord(*row)
    return record._replace(
        solved=None if record.solved is None else bool(record.solved),
        limited=bool(record.limited),
        value=math.nan if record.value is None else record.value,
    )
