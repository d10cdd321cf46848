"""SQLite files that say what they are, carry a format version, and have one user at a time."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from linkmix.errors import InputError


class StorageError(InputError, OSError):
    """A database cannot be read or written."""


class Kind(NamedTuple):
    noun: str  # for messages
    application: int
    version: int
    schema: Sequence[str]


class Database:
    """Holds the file's lock from opening to `close`. A new file stays empty until `begin`."""

    def __init__(self, path: str | PathLike, kind: Kind, create: bool = True) -> None:
        self.path, self._kind = Path(path), kind
        if not (self.path.parent.is_dir() if create else self.path.exists()):
            raise StorageError(f"{self.path}: no such {'folder' if create else 'file'}")
        with self._explained():
            self._db = sqlite3.connect(self.path.absolute(), timeout=0, isolation_level=None)
        try:
            self.new = self._is_new(create)
        except BaseException:
            self._db.close()
            raise

    def _is_new(self, create: bool) -> bool:
        self.query("PRAGMA locking_mode = EXCLUSIVE")
        [(application, version, tables)] = self.query(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        )
        size = self.path.stat().st_size if self.path.exists() else 0
        # SQLite also takes a file of one byte for an empty database.
        if create and (application, version, tables) == (0, 0, 0) and size != 1:
            return True
        if application != self._kind.application:
            raise StorageError(f"{self.path}: not a linkmix {self._kind.noun}")
        if version > self._kind.version:
            raise StorageError(f"{self.path}: written by a newer linkmix (format {version})")
        return False

    def begin(self, **first_rows: Sequence[tuple]) -> None:
        """Get ready to write. A new file gets its tables and their first rows, all or nothing."""
        if self.new:
            with self._transaction():
                for statement in self._kind.schema:
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA application_id = {self._kind.application}")
                self._db.execute(f"PRAGMA user_version = {self._kind.version}")
                for table, rows in first_rows.items():
                    self._insert(table, rows)
            self.new = False
        # A commit then survives a killed process without waiting for the disk.
        self.query("PRAGMA journal_mode = WAL")
        self.query("PRAGMA synchronous = NORMAL")
        with self._transaction():
            pass  # takes the lock

    def query(self, statement: str, *values: object) -> list[tuple]:
        with self._explained():
            return self._db.execute(statement, values).fetchall()

    def insert(self, table: str, rows: Sequence[tuple], replace: bool = False) -> None:
        """Add rows, and commit."""
        with self._transaction():
            self._insert(table, rows, "REPLACE" if replace else "INSERT")

    def _insert(self, table: str, rows: Sequence[tuple], verb: str = "INSERT") -> None:
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            self._db.executemany(f"{verb} INTO {table} VALUES ({marks})", rows)

    def close(self) -> None:
        self._db.close()

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN EXCLUSIVE")
            yield

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            noun = self._kind.noun
            cause = {
                "SQLITE_BUSY": f"the {noun} is in use by another run",
                "SQLITE_NOTADB": f"not a linkmix {noun}",
                "SQLITE_FULL": "the disk is full; free some space and run again to resume",
                "SQLITE_IOERR_WRITE": "cannot write; if the disk is full, free some and resume",
            }.get(getattr(error, "sqlite_errorname", ""), f"cannot use the {noun} ({error})")
            raise StorageError(f"{self.path}: {cause}") from error
