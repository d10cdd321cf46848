"""The finished runs of a study, in SQLite."""

import json
import math
from collections.abc import Iterator, Sequence
from os import PathLike

from linkmix.fingerprint import release
from linkmix.storage import Database, Kind
from linkmix.studies.cells import Cell
from linkmix.studies.setups import Record

_STUDY = Kind(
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


class Store:
    def __init__(self, path: str | PathLike, cells: Sequence[Cell]) -> None:
        self._db = Database(path, _STUDY)
        try:
            self._db.begin()
            self._db.insert("setups", [row for cell in cells for row in _settings(cell)])
        except BaseException:
            self.close()
            raise

    def add(self, key: str, population: int, records: Sequence[Record]) -> None:
        self._db.insert("runs", [(key, population, *record) for record in records])

    def find(self, key: str, population: int, instances: range) -> list[Record]:
        rows = self._db.query(
            "SELECT * FROM runs WHERE key = ? AND population_size = ? AND instance BETWEEN ? AND ?",
            *(key, population, instances[0], instances[-1]),
        )
        return [_decoded(Record(*row[2:])) for row in rows]

    def close(self) -> None:
        self._db.close()


def _settings(cell: Cell) -> Iterator[tuple[str, str]]:
    """What each key stands for, as JSON for those who read the file."""
    names = {"linkmix": release(), "algorithm": cell.algorithm, "problem": cell.problem}
    for setup in [cell.setup, *([cell.bisection.setup] if cell.bisection else [])]:
        yield setup.key, json.dumps(names | {"setup": vars(setup)}, default=repr)


def _decoded(record: Record) -> Record:
    """SQLite has neither booleans nor NaN."""
    return record._replace(
        solved=None if record.solved is None else bool(record.solved),
        limited=bool(record.limited),
        value=math.nan if record.value is None else record.value,
    )
