"""The checkpoint: a SQLite journal of evaluations, against which a seeded run is replayed."""

import contextlib
import json
import math
from collections.abc import Iterator
from os import PathLike
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from linkmix.objective import Outcome
from linkmix.space import GENE
from linkmix.storage import Database, Kind, StorageError

FORMAT = 1
_FAST = 0.0005  # seconds; evaluations that arrive faster are committed in groups
_GROUP = 0.05  # seconds in one group
_PAGE = 1000
_SCHEMA = (
    "CREATE TABLE run (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    # A failed evaluation has a NULL value. Genes are little-endian 16-bit integers.
    "CREATE TABLE evaluations (number INTEGER PRIMARY KEY, genes BLOB NOT NULL,"
    " value REAL, violation REAL, maxcv REAL)",
)
_KIND = Kind("journal", int.from_bytes(b"LMXJ"), FORMAT, _SCHEMA)


class Entry(NamedTuple):
    number: int
    genes: np.ndarray
    outcome: Outcome


class Journal:
    """Holds the file's lock from opening to `close`."""

    def __init__(self, path: str | PathLike, create: bool = True) -> None:
        self._db = Database(path, _KIND, create)
        try:
            rows = [] if self._db.new else self._db.query("SELECT * FROM run")
            self.settings: dict[str, Any] = {name: json.loads(text) for name, text in rows}
        except BaseException:
            self._db.close()
            raise
        self._unsaved: list[tuple] = []
        self._added = self._saved = -math.inf
        self._number, self._last = 0, 0
        self._replay: Iterator[Entry] = iter(())
        self._ahead: Entry | None = None

    def check(self, identity: dict[str, Any]) -> None:
        """Refuse a journal whose evaluations are those of another problem."""
        for name, ours in identity.items():
            theirs = self.settings.get(name, ours)
            if theirs != ours:
                raise StorageError(
                    f"{self._db.path}: the journal is of another {name} "
                    f"({theirs!r:.60}, not {ours!r:.60}); choose another checkpoint file"
                )

    def begin(self, settings: dict[str, Any]) -> None:
        """Store the settings if the journal is new, and start the replay."""
        self._db.begin(run=[(name, json.dumps(value)) for name, value in settings.items()])
        self._last = self._last_number()
        self._replay = self.entries()
        self._ahead = next(self._replay, None)

    def _last_number(self) -> int:
        return self._db.query("SELECT max(number) FROM evaluations")[0][0] or 0

    def entries(self) -> Iterator[Entry]:
        """The evaluations that the journal held when this was first read, in order."""
        query = "SELECT * FROM evaluations WHERE number > ? AND number <= ? ORDER BY 1 LIMIT ?"
        number, last = 0, self._last_number()
        while rows := self._db.query(query, number, last, _PAGE):
            for number, genes, *outcome in rows:
                value, violation, maxcv = (math.nan if v is None else v for v in outcome)
                x = np.frombuffer(genes, "<i2").astype(GENE)
                yield Entry(number, x, (value, violation, maxcv))

    def advance(self) -> tuple[int, Entry | None]:
        """The next trial's number, and what an earlier run stored under it."""
        if self._ahead and self._ahead.number == self._number:
            self._ahead = next(self._replay, None)
        self._number += 1
        stored = self._ahead and self._ahead.number == self._number
        return self._number, self._ahead if stored else None

    def abandon(self) -> Iterator[Entry]:
        """End the replay, and give the entries that it has not used. New ones go after them."""
        ahead, self._ahead, self._number = self._ahead, None, self._last
        if ahead:
            yield ahead
            yield from self._replay

    def add(self, number: int, genes: np.ndarray, outcome: Outcome) -> None:
        self._unsaved.append((number, genes.astype("<i2").tobytes(), *outcome))
        now = perf_counter()
        if now - self._added > _FAST or now - self._saved > _GROUP:
            self._save()
        self._added = perf_counter()

    def _save(self) -> None:
        rows, self._unsaved = self._unsaved, []
        self._db.insert("evaluations", rows)
        self._saved = perf_counter()

    def close(self) -> None:
        with contextlib.closing(self._db):
            if self._unsaved:
                self._save()
