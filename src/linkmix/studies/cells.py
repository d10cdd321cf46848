"""One point of a study: finding the minimal population size, then measuring on fresh seeds."""

import math
import statistics
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from linkmix.studies.setups import AS_GIVEN, RunRecord, Setup

MAX_RUNS = 10**6  # also the distance between the seeds of two searches
T = TypeVar("T")


class Batch(NamedTuple):
    """The runs that a cell needs next. It gets them in order, up to one failure too many."""

    setup: Setup
    population: int
    instances: range
    tolerated: float = math.inf


Procedure = Generator[Batch, list[RunRecord], T]


@dataclass(frozen=True)
class Bisection:
    """The search for the minimal population size (Bosman and Thierens 2011, section 5.2)."""

    setup: Setup
    failures: int  # that a population size may have
    precision: float  # the relative width of the last interval
    searches: int  # independent ones, whose median counts
    largest: int

    def minimal_population(self, instances: range) -> Procedure[int | None]:
        found = []
        for search in range(1, self.searches + 1):
            others = range(instances.start + search * MAX_RUNS, instances.stop + search * MAX_RUNS)
            found.append((yield from self._search(others)))
        median = statistics.median_high(found)
        return None if median == math.inf else int(median)

    def _search(self, instances: range) -> Procedure[float]:
        """Double until a size is not too small, then halve the interval."""
        low, high, minimal, converges = 1, math.inf, math.inf, False
        while low < self.largest and high - low > max(1, self.precision * low):
            size = min(2 * low, self.largest) if high == math.inf else int(low + high) // 2
            records = yield Batch(self.setup, size, instances, self.failures)
            failed = [record for record in records if not record.solved]
            converges |= not all(record.limited for record in failed)
            if len(failed) <= self.failures:
                high = minimal = size
            elif converges and all(record.limited for record in failed):
                high = size  # too large: runs no longer converge within the limit
            else:
                low = size
        return minimal


class Measurement(NamedTuple):
    """A cell's population size, and the fresh runs that were made with it."""

    population: int | None  # None if no size is good enough
    records: list[RunRecord]


@dataclass(frozen=True, eq=False)
class Cell:
    """One algorithm on one problem at one size."""

    algorithm: str
    problem: str
    setup: Setup
    instances: range
    bisection: Bisection | None = None
    after: "Cell | None" = None  # a smaller size: if that has no population size, nor has this
    urgency: float = 1.0  # cells run in order of their cost divided by this
    cpu_limit: float = math.inf  # seconds; a cell that needs more gets no population size

    def measure(self) -> Procedure[Measurement]:
        population: int | None = AS_GIVEN
        if self.bisection:
            population = yield from self.bisection.minimal_population(self.instances)
        if population is None:
            return Measurement(None, [])
        return Measurement(population, (yield Batch(self.setup, population, self.instances)))
