"""Carries out experiments on a pool, stores what they found, and charges them to a budget.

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
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from linkmix.api.progress import ProgressDisplay
from linkmix.compiled import clock
from linkmix.offline.runs import Measured
from linkmix.storage import Kind
from linkmix.workers import Finished, Pool, WorkerLostError, WorkStore, portable

CHECKPOINT = Kind(
    "checkpoint of learn-linkage",
    application=int.from_bytes(b"LMOF"),
    version=1,
    schema=[
        "CREATE TABLE results (key BLOB PRIMARY KEY, found BLOB, evaluations INTEGER, seconds REAL)"
        " WITHOUT ROWID",
    ],
)
_AHEAD = 4  # experiments submitted for each worker, so that none waits behind a slow one


class Experiment(NamedTuple):
    """The call `function(subject, *arguments)`, which makes some runs of LTGA."""

    key: tuple  # plain values that decide the result
    function: Callable[..., Measured]
    subject: Any  # one instance or several; a worker unpacks them only once
    arguments: tuple


class BudgetSpentError(Exception):
    """The stage has spent its share of the budget."""


class _Finding(NamedTuple):
    found: np.ndarray
    evaluations: int = 0
    seconds: float = 0.0


@dataclass(eq=False)
class _Pending:
    """An experiment whose result has not been used yet. It is the tag of its call in the pool."""

    key: tuple
    activity: str
    stored: _Finding | None
    finished: Finished | None = None

    def __str__(self) -> str:
        return f"LTGA (at the stage of {self.activity})"


@dataclass
class Experimenter:
    """All stages of offline learning get their results from here, and so share one budget."""

    pool: Pool
    store: WorkStore
    max_evaluations: float = math.inf
    max_seconds: float = math.inf
    display: ProgressDisplay | None = None
    heading: str = ""  # shown before the activity
    activity: str = ""
    evaluations: int = 0
    seconds: float = 0.0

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

    def remembered(self, name: str, number: int) -> int:
        """The number that the checkpoint holds under this name. A new checkpoint takes this one."""
        if stored := self._load((name,)):
            return int(stored.found)
        self._save((name,), _Finding(np.array(number)))
        return number

    def results(self, experiments: Iterable[Experiment]) -> Iterator[np.ndarray]:
        """What each experiment finds, in order, so that the number of workers decides nothing."""
        self.pool.cancel()  # what an earlier stage has left in the queue
        waiting, ahead = iter(experiments), deque[_Pending]()
        room = 1 if (count := self.pool.workers.count) == 1 else _AHEAD * count
        while True:
            ahead.extend([*map(self._begin, islice(waiting, room - len(ahead)))])
            if not ahead:
                return
            pending = ahead.popleft()
            finding = pending.stored or self._finish(pending)
            self._charge(finding)
            yield finding.found

    def _begin(self, experiment: Experiment) -> _Pending:
        key, function, subject, arguments = experiment
        pending = _Pending(key, self.activity, self._load(key))
        if pending.stored is None:
            call = portable(partial(function, subject), "the problem")
            self.pool.submit(pending, call, *arguments)
        return pending

    def _finish(self, pending: _Pending) -> _Finding:
        pool = self.pool
        while pending.finished is None:
            if finished := pool.collect():
                finished.tag.finished = finished
            elif self.seconds + self._uncharged > self.max_seconds and not pool.workers.present:
                raise WorkerLostError("max_seconds has passed, and the cluster has no worker")
        found, evaluations = pending.finished.result()
        finding = _Finding(found, evaluations, self._uncharged)
        self._save(pending.key, finding)
        return finding

    @property
    def _uncharged(self) -> float:
        return clock() - self._charged_at

    def _charge(self, finding: _Finding) -> None:
        self.evaluations += finding.evaluations
        self.seconds += finding.seconds
        self._charged_at = clock()
        if self.display and self.display.due:
            self.display.show(self.heading + self.activity, self.used or None)

    def _load(self, key: tuple) -> _Finding | None:
        for found, evaluations, seconds in self.store.find("results", key=_digest(key)):
            return _Finding(np.load(io.BytesIO(found)), evaluations, seconds)
        return None

    def _save(self, key: tuple, finding: _Finding) -> None:
        np.save(packed := io.BytesIO(), finding.found)
        row = _digest(key), packed.getvalue(), finding.evaluations, finding.seconds
        self.store.add("results", [row], replace=True)


def _digest(key: tuple) -> bytes:
    return hashlib.sha256(repr(key).encode()).digest()[:16]
