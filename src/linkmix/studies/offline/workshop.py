"""Carries out tasks on a pool, keeps what they found, and charges them to a budget.

A search that is started again replays its decisions against the stored results, which are charged
at what they cost the first time. So it needs no state of its own to resume.
"""

import hashlib
import io
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, islice
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from linkmix.compiled import clock
from linkmix.storage import Database, Kind
from linkmix.studies.offline.runs import Measured
from linkmix.studies.pool import Pool

_KIND = Kind(
    "checkpoint of learn-linkage",
    0x4C4D4F46,
    1,
    (
        "CREATE TABLE results (key BLOB PRIMARY KEY, found BLOB, evaluations INTEGER, seconds REAL)"
        " WITHOUT ROWID",
    ),
)
_numbers = count()  # of submitted tasks; workshops may share a pool


class Task(NamedTuple):
    key: tuple  # plain values that decide the result
    function: Callable[..., Measured]
    arguments: tuple


class BudgetSpentError(Exception):
    """The stage has spent its share of the budget."""


class Store:
    """Results by key. Without a path it keeps nothing."""

    def __init__(self, path: str | PathLike | None) -> None:
        self._database = None if path is None else Database(path, _KIND)
        if self._database:
            self._database.begin()

    def get(self, key: tuple) -> tuple[np.ndarray, int, float] | None:
        query = "SELECT found, evaluations, seconds FROM results WHERE key = ?"
        for found, *cost in self._database.query(query, _digest(key)) if self._database else ():
            return np.load(io.BytesIO(found)), cost[0], cost[1]
        return None

    def put(self, key: tuple, found: np.ndarray, evaluations: int = 0, seconds: float = 0) -> None:
        if self._database:
            np.save(packed := io.BytesIO(), found)
            row = _digest(key), packed.getvalue(), evaluations, seconds
            self._database.query("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", *row)

    def first(self, name: str, number: int) -> int:
        """The number that the first call with this file gave."""
        if stored := self.get((name,)):
            return int(stored[0])
        self.put((name,), np.array(number))
        return number

    def close(self) -> None:
        if self._database:
            self._database.close()


def _digest(key: tuple) -> bytes:
    return hashlib.sha256(repr(key).encode()).digest()[:16]


@dataclass
class Workshop:
    pool: Pool
    store: Store
    max_evaluations: float = math.inf
    max_seconds: float = math.inf
    on_progress: Callable[[float, str], None] | None = None
    evaluations: int = 0
    seconds: float = 0.0
    activity: str = ""

    def __post_init__(self) -> None:
        self._until, self._charged_at = math.inf, clock()

    @property
    def used(self) -> float:
        """The share of the budget that is spent."""
        return max(self.evaluations / self.max_evaluations, self.seconds / self.max_seconds)

    @contextmanager
    def stage(self, activity: str, until: float) -> Iterator[None]:
        """The block ends at the first `check` after this share of the budget is spent."""
        self.activity, self._until = activity, until
        with suppress(BudgetSpentError):
            yield
        self._until = math.inf

    def check(self) -> None:
        if self.used >= self._until:
            raise BudgetSpentError

    def results(self, tasks: Iterable[Task]) -> Iterator[np.ndarray]:
        """What each task finds, in order, so that the number of workers decides nothing."""
        waiting, ahead = iter(tasks), deque[tuple[Task, int, Any]]()
        finished: dict[int, Measured] = {}
        room = 1 if (width := self.pool.width) == 1 else 4 * width
        while True:
            for task in islice(waiting, room - len(ahead)):
                number, stored = next(_numbers), self.store.get(task.key)
                if stored is None:
                    self.pool.submit(number, task.function, *task.arguments)
                ahead.append((task, number, stored))
            if not ahead:
                return
            task, number, stored = ahead.popleft()
            if stored is None:
                while number not in finished:
                    finished.update([next(self.pool.completed())])
                stored = *finished.pop(number), clock() - self._charged_at
                self.store.put(task.key, *stored)
            self._charge(*stored[1:])
            yield stored[0]

    def _charge(self, evaluations: int, seconds: float) -> None:
        self.evaluations += evaluations
        self.seconds += seconds
        self._charged_at = clock()
        if self.on_progress:
            self.on_progress(self.used, self.activity)
