"""The history's copy on disk: a SQLite file. docs/checkpoints.md describes the format."""

import contextlib
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from linkmix.objective import Outcome
from linkmix.space import GENE
from linkmix.storage import Database, Kind

FORMAT = 2
_FAST = 0.0005  # seconds; evaluations that arrive faster are committed in groups
_GROUP = 0.05  # seconds in one group
_PAGE = 1000
_STORED = np.dtype("<i2")
_FORMAT_1 = (
    "CREATE TABLE run (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    # A failed evaluation has a NULL value. Genes are little-endian 16-bit integers.
    "CREATE TABLE evaluations (number INTEGER PRIMARY KEY, genes BLOB NOT NULL,"
    " value REAL, violation REAL NOT NULL, maxcv REAL NOT NULL)",
    # A run that proposed another solution at `number` took the entries up to `last` as given.
    "CREATE TABLE turns (number INTEGER PRIMARY KEY, last INTEGER NOT NULL)",
)
_TO_FORMAT_2 = (
    "ALTER TABLE evaluations ADD COLUMN seconds REAL",
    "ALTER TABLE evaluations ADD COLUMN trial INTEGER",
    "ALTER TABLE evaluations ADD COLUMN details TEXT",
    "CREATE TABLE asks (number INTEGER PRIMARY KEY, wanted INTEGER NOT NULL,"
    " told INTEGER NOT NULL, time REAL NOT NULL, genes BLOB NOT NULL)",
)
_KIND = Kind(
    "journal", int.from_bytes(b"LMXJ"), FORMAT, _FORMAT_1 + _TO_FORMAT_2, {1: _TO_FORMAT_2}
)
_DETAILS = "residue", "constraints", "reason", "values", "earlier"


class Entry(NamedTuple):
    """One evaluation."""

    number: int
    packed: bytes
    outcome: Outcome
    trial: int | None = None  # the number of the trial that it answers, under ask and tell
    sheet: int | None = None  # the number of the file that it was told from
    replaced: tuple = ()  # the values that it had before they were corrected

    @property
    def genes(self) -> np.ndarray:
        return unpack(self.packed)


class Ask(NamedTuple):
    """One call of `ask`. Trials are numbered from 1, through all calls."""

    number: int
    wanted: int
    told: int  # the number of the last entry before it
    time: float  # in seconds since 1970
    packed: bytes  # the genes of the trials, one after another

    def trials(self, length: int) -> np.ndarray:
        return unpack(self.packed).reshape(-1, length)


def pack(genes: np.ndarray) -> bytes:
    return (genes if genes.dtype == _STORED else genes.astype(_STORED)).tobytes()


def unpack(packed: bytes) -> np.ndarray:
    return np.frombuffer(packed, _STORED).astype(GENE)


def _row(entry: Entry) -> tuple:
    outcome, text = entry.outcome, None
    if outcome.residue or any(outcome[5:]) or entry.sheet:
        fields = outcome._asdict() | {"sheet": entry.sheet, "replaced": entry.replaced}
        details = {name: fields[name] for name in (*_DETAILS, "sheet", "replaced") if fields[name]}
        exact = {"exact": [*outcome.exact.items()]} if outcome.exact else {}
        text = json.dumps(details | exact, default=repr)
    return entry.number, entry.packed, *outcome[:3], outcome.seconds, entry.trial, text


def _entry(row: tuple) -> Entry:
    number, packed, value, violation, maxcv, *newer = row
    seconds, trial, text = newer or [None] * 3  # format 1 lacks these
    value, seconds = (math.nan if each is None else each for each in (value, seconds))
    outcome = Outcome(value, violation, maxcv, 0, seconds)
    details = json.loads(text) if text else {}
    if details:
        outcome = outcome._replace(**{name: details[name] for name in _DETAILS if name in details})
        outcome = outcome._replace(
            constraints=tuple(outcome.constraints),
            values=tuple(outcome.values),
            exact=dict(details.get("exact", ())) or None,
        )
    return Entry(
        number, packed, outcome, trial, details.get("sheet"), (*details.get("replaced", ()),)
    )


class Journal:
    """Holds the file's lock from opening to `close`. Nothing is written before `begin`."""

    def __init__(self, path: str | PathLike, create: bool = True, wait: float = 0) -> None:
        """`wait` is how many seconds another user of the file is given to finish."""
        self.path = Path(path)
        self._db = Database(path, _KIND, create, wait)
        try:
            rows = [] if self._db.new else self._db.query("SELECT * FROM run")
            self.settings: dict[str, Any] = {name: json.loads(text) for name, text in rows}
        except BaseException:
            self._db.close()
            raise
        self._unsaved: list[tuple] = []
        self._added = self._saved = -math.inf

    def begin(self, settings: dict[str, Any], brief: bool = False) -> None:
        """Get ready to write. Settings that the journal has already stay as they are.

        A `brief` user writes little, and leaves the journal as one whole file at all times.
        """
        lacking = {name: settings[name] for name in settings if name not in self.settings}
        self._db.begin(logged=not brief, run=_as_rows(lacking))
        self.settings |= lacking

    def update(self, **settings: Any) -> None:
        self._db.insert("run", _as_rows(settings), replace=True)
        self.settings |= settings

    @property
    def last_number(self) -> int:
        if self._db.new:
            return 0
        return self._db.query("SELECT max(number) FROM evaluations")[0][0] or 0

    def entries(self, condition: str = "TRUE") -> Iterator[Entry]:
        """The evaluations that the journal held when this was first read, in order."""
        query = f"SELECT * FROM evaluations WHERE number > ? AND number <= ? AND {condition}"
        number, last = 0, self.last_number
        while last and (rows := self._db.query(f"{query} ORDER BY 1 LIMIT {_PAGE}", number, last)):
            number = rows[-1][0]
            yield from map(_entry, rows)

    def failures(self) -> list[Entry]:
        return list(self.entries("value IS NULL"))

    def best(self, sign: float, allowed: Callable[[Entry], bool] | None = None) -> Entry | None:
        """The best allowed evaluation that did not fail, if there is one."""
        order = f"violation, value {'DESC' if sign > 0 else 'ASC'}, number"
        query = f"SELECT * FROM evaluations WHERE value NOT NULL ORDER BY {order} LIMIT ?"
        for limit in () if self._db.new else (1, -1):  # the first is nearly always allowed
            for entry in filter(allowed, map(_entry, self._db.query(query, limit))):
                return entry
        return None

    def asks(self) -> list[Ask]:
        stored = not self._db.new and self._db.version > 1
        return [Ask(*row) for row in self._db.query("SELECT * FROM asks")] if stored else []

    def turn(self, number: int, last: int) -> int:
        """Up to which entry a run that leaves the stored path at `number` takes them as given."""
        self._db.query("INSERT OR IGNORE INTO turns VALUES (?, ?)", number, last)
        return self._db.query("SELECT last FROM turns WHERE number = ?", number)[0][0]

    def add(self, entry: Entry) -> None:
        """Add an evaluation, or replace the one of its number, at the next `save`."""
        self._unsaved.append(_row(entry))

    def save(self, unless_fast: bool = False) -> None:
        """Commit what was added; `unless_fast` lets quick evaluations gather in groups."""
        now = perf_counter()
        if not unless_fast or now - self._added > _FAST or now - self._saved > _GROUP:
            # Ctrl-C can fall between this and the next line, and `close` then saves them again.
            self._store(self._unsaved)
            self._unsaved = []
            now = self._saved = perf_counter()
        self._added = now

    def _store(self, rows: list[tuple]) -> None:
        if rows:
            self._outdate_winner()
            self._db.insert("evaluations", rows, replace=True)

    def _outdate_winner(self) -> None:
        """The winner of a noisy run stands only while the evaluations stay as they were."""
        if self.settings.get("winner"):
            self.update(winner=None)

    def append(
        self, events: Iterable[Entry | Ask], withdrawn: Sequence[Entry], **settings: Any
    ) -> None:
        """Store asks, evaluations and settings, and put evaluations aside, all or nothing."""
        if aside := [[entry.genes.tolist(), *_row(entry)[2:]] for entry in withdrawn]:
            settings["withdrawn"] = [*self.settings.get("withdrawn", ()), *aside]
        with self._db.transaction():
            for entry in withdrawn:
                self._outdate_winner()
                self._db.query("DELETE FROM evaluations WHERE number = ?", entry.number)
            for event in events:
                if isinstance(event, Ask):
                    self._db.insert("asks", [event])
                else:
                    self._store([_row(event)])
            self.update(**settings)

    def forget_if_all_failed(self) -> None:
        self.save()
        if not self._db.query("SELECT 1 FROM evaluations WHERE value NOT NULL LIMIT 1"):
            self._db.query("DELETE FROM turns")
            self._db.query("DELETE FROM evaluations")

    def close(self) -> None:
        with contextlib.closing(self._db):
            if self._unsaved:
                self.save()


def _as_rows(settings: dict[str, Any]) -> list[tuple[str, str]]:
    return [(name, json.dumps(value)) for name, value in settings.items()]
