"""SQLite files that say what they are, carry a format version, and have one user at a time."""

import contextlib
import os
import sqlite3
import struct
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from linkmix.errors import InputError

_POLL = 0.005  # seconds between attempts to take a lock


class StorageError(InputError, OSError):
    """A database cannot be read or written."""


class Kind(NamedTuple):
    noun: str  # for messages
    application: int
    version: int
    schema: Sequence[str]
    migrations: Mapping[int, Sequence[str]] = MappingProxyType({})  # from a version to the next


def is_database(path: str | PathLike) -> bool:
    """Whether a file is a SQLite database."""
    if not Path(path).is_file():
        return False
    if _identity(path) in _held:
        return True  # opening and closing it here would drop SQLite's lock
    with open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"


class Database:
    """Holds the file's lock from opening to `close`. The file stays as it is until `begin`."""

    def __init__(
        self, path: str | PathLike, kind: Kind, create: bool = True, wait: float = 0
    ) -> None:
        """`wait` is how many seconds another user of the file is given to finish."""
        self.path, self._kind = Path(path), kind
        if not (self.path.parent.is_dir() if create else self.path.exists()):
            raise StorageError(f"{self.path}: no such {'folder' if create else 'file'}")
        self._closing = contextlib.ExitStack()
        with self._explained():
            self._db = sqlite3.connect(self.path.absolute(), timeout=wait, isolation_level=None)
        try:
            self._closing.enter_context(_lasting_lock(self.path, kind.noun, wait))
            self.version = self._read_version(create)
        except BaseException:
            self.close()
            raise

    @property
    def new(self) -> bool:
        return self.version == 0

    def _read_version(self, create: bool) -> int:
        self.query("PRAGMA locking_mode = EXCLUSIVE")
        [(application, version, tables)] = self.query(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        )
        size = self.path.stat().st_size if self.path.exists() else 0
        # SQLite also takes a file of one byte for an empty database.
        if create and (application, version, tables) == (0, 0, 0) and size != 1:
            return 0
        if application != self._kind.application or version < 1:
            raise StorageError(f"{self.path}: not a linkmix {self._kind.noun}")
        if version > self._kind.version:
            raise StorageError(f"{self.path}: written by a newer linkmix (format {version})")
        return version

    def begin(self, logged: bool = True, **rows: Sequence[tuple]) -> None:
        """Get ready to write: create or migrate the tables, and add these rows, all or nothing.

        A `logged` commit goes to a second file, and survives a kill without waiting for the disk.
        """
        kind = self._kind
        if self.version < kind.version or any(rows.values()):
            with self.transaction():
                versions = range(self.version, kind.version)
                steps = [kind.schema] if self.new else [kind.migrations[v] for v in versions]
                for statement in (each for step in steps for each in step):
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA application_id = {kind.application}")
                self._db.execute(f"PRAGMA user_version = {kind.version}")
                for table, first in rows.items():
                    self.insert(table, first)
            self.version = kind.version
        self.query(f"PRAGMA journal_mode = {'WAL' if logged else 'DELETE'}")
        self.query("PRAGMA synchronous = NORMAL")
        with self.transaction():
            pass  # takes the lock

    def query(self, statement: str, *values: object) -> list[tuple]:
        with self._explained():
            return self._db.execute(statement, values).fetchall()

    def insert(self, table: str, rows: Sequence[tuple], replace: bool = False) -> None:
        """Add rows, and commit unless a transaction is open."""
        if rows:
            verb, marks = "REPLACE" if replace else "INSERT", ", ".join("?" * len(rows[0]))
            with self.transaction():
                self._db.executemany(f"{verb} INTO {table} VALUES ({marks})", rows)

    def close(self) -> None:
        with self._closing:
            self._db.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written inside is stored, or none of it."""
        if self._db.in_transaction:
            yield
            return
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


_held: dict[tuple[int, int], int] = {}  # the files that this process has locked, with descriptors


def _identity(path: str | PathLike) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


@contextlib.contextmanager
def _lasting_lock(path: Path, noun: str, wait: float) -> Iterator[None]:
    """Lock a byte that SQLite does not, in a way that belongs to one descriptor.

    SQLite's own lock belongs to the process, which loses it when it closes any descriptor of the
    file, as a copy does. Windows has no such rule.
    """
    if sys.platform != "linux" or not os.access(path, os.W_OK):
        yield
        return
    import fcntl

    identity, deadline = _identity(path), time.monotonic() + wait
    first_byte = struct.pack("hhqqi", fcntl.F_WRLCK, os.SEEK_SET, 0, 1, 0)
    while True:
        if identity not in _held:
            descriptor = os.open(path, os.O_RDWR)
            with contextlib.suppress(BlockingIOError):
                fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, first_byte)
                break
            os.close(descriptor)
        if time.monotonic() >= deadline:
            raise StorageError(f"{path}: the {noun} is in use by another run")
        time.sleep(_POLL)
    _held[identity] = descriptor
    try:
        yield
    finally:
        if _held.pop(identity, None):
            os.close(descriptor)


def _release_inherited_locks() -> None:
    """A forked worker that outlives a killed run must not keep its file locked."""
    while _held:
        os.close(_held.popitem()[1])


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_release_inherited_locks)
