"""The checkpoint: a SQLite journal of evaluations, against which a seeded run is replayed."""

import contextlib
import json
import math
import sqlite3
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from linkmix.errors import InputError
from linkmix.objective import Outcome
from linkmix.space import GENE

FORMAT = 1
_APPLICATION = 0x4C4D584A  # "LMXJ"
_FAST = 0.0005  # seconds; evaluations that arrive faster are committed in groups
_GROUP = 0.05  # seconds in one group
_PAGE = 1000
_SCHEMA = (
    "CREATE TABLE run (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    # A failed evaluation has a NULL value. Genes are little-endian 16-bit integers.
    "CREATE TABLE evaluations (number INTEGER PRIMARY KEY, genes BLOB NOT NULL,"
    " value REAL, violation REAL, maxcv REAL)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)


class JournalError(InputError, OSError):
    """A journal cannot be read or written."""


class Entry(NamedTuple):
    number: int
    genes: np.ndarray
    outcome: Outcome


class Journal:
    """Holds the file's lock from opening to `close`."""

    def __init__(self, path: str | PathLike, create: bool = True) -> None:
        self._path = Path(path)
        if not (self._path.parent.is_dir() if create else self._path.exists()):
            raise JournalError(f"{self._path}: no such {'folder' if create else 'file'}")
        with self._explained():
            self._db = sqlite3.connect(self._path.absolute(), timeout=0, isolation_level=None)
        try:
            self.settings = self._read_settings(create)
        except BaseException:
            self._db.close()
            raise
        self._unsaved: list[tuple] = []
        self._added = self._saved = -math.inf
        self._number, self._last = 0, 0
        self._replay: Iterator[Entry] = iter(())
        self._ahead: Entry | None = None

    def _read_settings(self, create: bool) -> dict[str, Any]:
        with self._explained():
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            application, version, tables = self._db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            # SQLite also takes a file of one byte for an empty database.
            if create and (application, version, tables) == (0, 0, 0) and self._size() != 1:
                return {}
            if application != _APPLICATION:
                raise JournalError(f"{self._path}: not a linkmix journal")
            if version > FORMAT:
                raise JournalError(f"{self._path}: written by a newer linkmix (format {version})")
            return {name: json.loads(text) for name, text in self._db.execute("SELECT * FROM run")}

    def _size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0

    def check(self, identity: dict[str, Any]) -> None:
        """Refuse a journal whose evaluations are those of another problem."""
        for name, ours in identity.items():
            theirs = self.settings.get(name, ours)
            if theirs != ours:
                raise JournalError(
                    f"{self._path}: the journal is of another {name} "
                    f"({theirs!r:.60}, not {ours!r:.60}); choose another checkpoint file"
                )

    def begin(self, settings: dict[str, Any]) -> None:
        """Store the settings if the journal is new, and start the replay."""
        with self._explained():
            if not self.settings:
                self._db.execute("BEGIN EXCLUSIVE")
                for statement in _SCHEMA:
                    self._db.execute(statement)
                rows = [(name, json.dumps(value)) for name, value in settings.items()]
                self._db.executemany("INSERT INTO run VALUES (?, ?)", rows)
                self._db.execute("COMMIT")
            # A commit then survives a killed process without waiting for the disk.
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("BEGIN EXCLUSIVE")
            self._last = self._db.execute("SELECT max(number) FROM evaluations").fetchone()[0] or 0
            self._db.execute("COMMIT")
        self._replay = self.entries()
        self._ahead = next(self._replay, None)

    def entries(self) -> Iterator[Entry]:
        """The evaluations that the journal held when this was first read, in order."""
        with self._explained():
            last = self._db.execute("SELECT max(number) FROM evaluations").fetchone()[0] or 0
            query = "SELECT * FROM evaluations WHERE number > ? AND number <= ? ORDER BY 1 LIMIT ?"
            number = 0
            while rows := self._db.execute(query, (number, last, _PAGE)).fetchall():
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
        with self._explained(), self._db:
            self._db.execute("BEGIN")
            self._db.executemany("INSERT INTO evaluations VALUES (?, ?, ?, ?, ?)", rows)
        self._saved = perf_counter()

    def close(self) -> None:
        with contextlib.closing(self._db):
            if self._unsaved:
                self._save()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            cause = {
                "SQLITE_BUSY": "the journal is in use by another run",
                "SQLITE_NOTADB": "not a linkmix journal",
                "SQLITE_FULL": "the disk is full; free some space and run again to resume",
                "SQLITE_IOERR_WRITE": "cannot write; if the disk is full, free some and resume",
            }.get(getattr(error, "sqlite_errorname", ""), f"cannot use the journal ({error})")
            raise JournalError(f"{self._path}: {cause}") from error
