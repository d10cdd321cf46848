"""The one place that keeps a run's evaluations."""

import math

import numpy as np

from linkmix.history import cache, log
from linkmix.history.archive import new_archive, replace_best
from linkmix.history.front import Front
from linkmix.history.rows import Rows
from linkmix.history.snapshot import Snapshot
from linkmix.objective import Outcome
from linkmix.space import Space

# Rows are bounded in number, and in genes for long solutions.
MAX_ROWS, _MAX_GENES = 100_000, 2**25
MAX_COMPILED_ROWS, _MAX_COMPILED_GENES = 4096, 2**20
MAX_LEADERS = 100
MAX_COMPILED_CONSTRAINTS = 64


class History:
    """The rows of a run, with the cache that indexes them and the archive of the best.

    Kernels write the numbers. What only Python knows about a row is noted just before them.
    """

    def __init__(
        self,
        space: Space,
        sign: float,
        cached: bool = False,
        compiled: bool = False,
        constrained: bool = False,
        earlier: int = 0,
        signs: tuple[float, ...] = (),
    ) -> None:
        """`earlier` is the number of rows that are given as data. All of those are kept.

        With `signs` for several objectives, a score holds a blend, and `front` holds the best.
        """
        self.space, self.sign, length = space, sign, len(space)
        rows = min(MAX_ROWS, _MAX_GENES // length)
        if compiled:
            rows = min(MAX_COMPILED_ROWS, _MAX_COMPILED_GENES // length)
        self.limit = earlier + max(rows, 1)
        leaders = max(min(MAX_LEADERS, rows), 1)
        self.compiled_constraints = MAX_COMPILED_CONSTRAINTS * (compiled and constrained)
        self.log = log.new_log(length, self.limit, leaders, self.compiled_constraints)
        self.archive = new_archive(length)
        self.cache = cache.new_cache(space, len(signs)) if cached else None
        self.signs = np.array(signs or [sign])
        self._blend = (self.signs / np.exp(np.arange(1, len(self.signs) + 1) / np.pi) / 3).tolist()
        self.front = Front(self.signs) if signs else None
        self.averaged = False  # whether the values of a solution's replicates count as their mean
        self.last_reason: str | None = None  # of a failure
        self._details: dict[int, Outcome] = {}  # by serial
        self._late_details: dict[int, Outcome] = {}  # of rows past the limit
        self._points = np.empty((0, len(signs)))  # of each row
        self._completed = 0  # rows that have their details and canonical genes

    def __len__(self) -> int:
        return self.log.count

    def note(self, outcome: Outcome) -> Outcome:
        """Keep what the next row's numbers will not say."""
        if outcome.constraints or outcome.reason or outcome.exact or outcome.values:
            self.last_reason = outcome.reason or self.last_reason
            serial = self.log.offered
            if len(self._late_details) > 16 * MAX_LEADERS:
                self._late_details = self._details_of_leaders()
            (self._details if serial < self.limit else self._late_details)[serial] = outcome
        return outcome

    def _details_of_leaders(self) -> dict[int, Outcome]:
        serials = self.log.facts[self.limit : len(self), log.SERIAL].astype(int).tolist()
        return {each: self._late_details[each] for each in serials if each in self._late_details}

    def _details_of(self, serial: int) -> Outcome | None:
        return self._details.get(serial) or self._late_details.get(serial)

    def make_room(self) -> None:
        """Grow the cache if it is full. Kernels pause for this."""
        if self.cache and self.cache.entries >= self.cache.capacity:
            cache.make_room(self.cache)

    def key(self, genes: np.ndarray) -> int:
        """What the cache knows a solution by."""
        return cache.key_for(self.cache, self.space.canonical(genes)) if self.cache else 0

    def seen(self, genes: np.ndarray) -> bool:
        return self._cached_values(self.key(genes)) is not None

    def _cached_values(self, key: int) -> np.ndarray | None:
        return cache.values_under(self.cache, key) if self.cache and key else None

    def blend(self, values: tuple[float, ...]) -> float:
        """Several values as one score. The weights are unrelated, so no term of a sum cancels."""
        weighted = (value * weight for value, weight in zip(values, self._blend, strict=True))
        return -math.inf if math.isnan(total := sum(weighted)) else total

    def enter_values(self, genes: np.ndarray, key: int, outcome: Outcome, evaluations: int) -> bool:
        """Complete the newest row with its several values. Return whether the front has moved."""
        assert self.front is not None
        if (room := self._cached_values(key)) is not None:
            room[:] = self.signs * outcome.values if outcome.values else -np.inf
        return self.front.offer(self.space.canonical(genes), outcome, evaluations)

    def point_of(self, genes: np.ndarray) -> np.ndarray:
        """A solution's several values, signed so that greater is better; -inf if it has none."""
        values = self._cached_values(self.key(genes))
        return np.full(len(self.signs), -np.inf) if values is None else values.copy()

    def points(self) -> np.ndarray:
        """That point for each of `rows()`."""
        if self.front is None:
            return self.log.scores[: len(self), 1:]
        serials = self.log.facts[len(self._points) : len(self), log.SERIAL].astype(int)
        details = map(self._details_of, serials.tolist())
        failure = -np.inf * self.signs
        new = [each.values if each and each.values else failure for each in details]
        points = np.vstack([self._points, self.signs * np.reshape(new, (-1, len(self.signs)))])
        self._points = points[: self.limit]
        return points

    def average_replicates(self) -> bool:
        """Choose the best by each solution's mean. Return whether any was measured twice."""
        groups = (snapshot := self.snapshot(0, noisy=True)).replicates()
        if all(len(group) == 1 for group in groups):
            return False
        self.averaged = True
        if self.front is None:
            score, row = snapshot.ranked()[0]
            replace_best(self.archive, snapshot.rows.genes[row], score)
            self.archive.serial = int(snapshot.rows.facts[row, log.SERIAL])
            return True
        self.front.clear()
        for group in groups:
            outcomes = [*map(snapshot.outcome, group)]
            violation, *values = np.mean([(o.violation, *o.values) for o in outcomes], 0).tolist()
            maxcv = min(max(each.maxcv for each in outcomes), violation)
            mean = outcomes[0]._replace(values=tuple(values), violation=violation, maxcv=maxcv)
            self.front.offer(snapshot.rows.genes[group[0]], mean, self.front.changed_at)
        return True

    def rows(self) -> Rows:
        """The rows in the order of their evaluation, and then the leaders in any order."""
        own, count, start = self.log, len(self), self._completed
        if self.space.conditional:
            own.genes[start:count] = self.space.canonical(own.genes[start:count])
        if self._details or self._late_details:
            for row in range(start, count):
                details = self._details_of(int(own.facts[row, log.SERIAL]))
                if details and details.constraints:
                    log.widen(own, len(details.constraints))
                    own.constraints[row, : len(details.constraints)] = details.constraints
        self._completed = min(count, self.limit)
        return Rows(own.genes, own.scores, own.constraints, own.facts).select(slice(count))

    def best_solution(self) -> object:
        """The archive's solution as the user sees it; None before the first."""
        if not self.archive.found:
            return None
        details = self._details_of(self.archive.serial)
        return self.space.decode(self.archive.genes, details and details.exact)

    def snapshot(self, evaluations: int, noisy: bool) -> Snapshot:
        """The rows as they are now. Only the leaders can change, so only they are copied."""
        rows = self.rows()
        leaders = rows.select(np.arange(self.limit, len(self)))
        details = self._details, self._details_of_leaders()
        return Snapshot(
            self.space.without_rules(),
            self.signs,
            noisy or self.averaged,
            evaluations,
            rows.select(slice(self.limit)),
            leaders,
            details,
            list(self.front or ()),
        )
