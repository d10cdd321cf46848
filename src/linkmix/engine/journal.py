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
_STORED = np.dtype("<i2")
_SCHEMA = (
    "CREATE TABLE run (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    # A failed evaluation has a NULL value. Genes are little-endian 16-bit integers.
    "CREATE TABLE evaluations (number INTEGER PRIMARY KEY, genes BLOB NOT NULL,"
    " value REAL, violation REAL NOT NULL, maxcv REAL NOT NULL)",
    # A run that proposed another solution at `number` took the entries up to `last` as given.
    "CREATE TABLE turns (number INTEGER PRIMARY KEY, last INTEGER NOT NULL)",
)
_KIND = Kind("journal", int.from_bytes(b"LMXJ"), FORMAT, _SCHEMA)


class Entry(NamedTuple):
    number: int
    packed: bytes
    outcome: Outcome

    @property
    def genes(self) -> np.ndarray:
        return np.frombuffer(self.packed, _STORED).astype(GENE)

    def holds(self, genes: np.ndarray) -> bool:
        return self.packed == _packed(genes)


def _packed(genes: np.ndarray) -> bytes:
    return (genes if genes.dtype == _STORED else genes.astype(_STORED)).tobytes()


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
            for number, genes, value, violation, maxcv in rows:
                yield Entry(number, genes, (math.nan if value is None else value, violation, maxcv))

    @property
    def replaying(self) -> bool:
        return self._number < self._last

    def advance(self) -> tuple[int, Entry | None]:
        """The next trial's number, and what an earlier run stored under it."""
        self._number += 1
        if self._ahead and self._ahead.number < self._number:
            self._ahead = next(self._replay, None)
        stored = self._ahead and self._ahead.number == self._number
        return self._number, self._ahead if stored else None

    def turn(self) -> Iterator[Entry]:
        """Leave the path of an earlier run, and give its other entries. New ones go after them."""
        known = self._db.query("SELECT last FROM turns WHERE number = ?", self._number)
        if not known:
            self._db.insert("turns", [(self._number, self._last)])
        return self.skip(known[0][0] if known else None)

    def skip(self, last: int | None = None) -> Iterator[Entry]:
        """Give the entries up to `last`, by default all, instead of replaying them."""
        self._number = last or self._last
        while self._ahead and self._ahead.number <= self._number:
            yield self._ahead
            self._ahead = next(self._replay, None)

    def add(self, number: int, genes: np.ndarray, outcome: Outcome) -> None:
        self._unsaved.append((number, _packed(genes), *outcome))

    def save(self, unless_fast: bool = False) -> None:
        """Commit what was added; `unless_fast` lets quick evaluations gather in groups."""
        now = perf_counter()
        if not unless_fast or now - self._added > _FAST or now - self._saved > _GROUP:
            # Ctrl-C can fall between this and the next line, and `close` then saves them again.
            self._db.insert("evaluations", self._unsaved, replace=True)
            self._unsaved = []
            now = self._saved = perf_counter()
        self._added = now

    def forget_if_all_failed(self) -> None:
        self.save()
        if not self._db.query("SELECT 1 FROM evaluations WHERE value NOT NULL LIMIT 1"):
            self._db.query("DELETE FROM turns")
            self._db.query("DELETE FROM evaluations")

    def close(self) -> None:
        with contextlib.closing(self._db):
            if self._unsaved:
                self.save()
