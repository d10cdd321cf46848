"""What an algorithm knows about its run."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from linkmix.engine.gate import Counts
from linkmix.engine.jobs import Search
from linkmix.engine.population import Solution
from linkmix.engine.sampling import Sampler
from linkmix.history import History
from linkmix.linkage.family import no_pause
from linkmix.problems.terms import Terms
from linkmix.space import GENE

_MAX_GENES = 2**26  # in one population


def max_population(length: int) -> int:
    return max(_MAX_GENES // (length + 16), 2)


class OutOfTime(BaseException):
    """Ends an algorithm in the middle of its own work. An `except Exception` there misses it."""


class Run:
    """Says nothing of budgets, targets or time, so these can only cut a run short."""

    def __init__(self, history: History, counts: Counts, seed: Any, width: int = 1) -> None:
        self.history = history
        self.space = history.space
        self.length = len(self.space)
        self.sizes = self.space.sizes
        self.rng = np.random.default_rng(seed)
        self.width = width  # how many trials may be in flight
        self.hurried = False  # the width was chosen for an objective that costs next to nothing
        self.noisy = False
        self.constrained = False
        self.terms: Terms | None = None  # the problem's structure, where it may be used
        self.sign = history.sign  # of the terms, in a score
        self.starts: deque[np.ndarray] = deque()  # the user's own solutions
        self.linkage: Any = None  # what the result reports as learned
        self.favourites: Callable[[], np.ndarray] | None = None  # the best by a model, if noisy
        self.suggest: Callable[[], np.ndarray] | None = None  # a trial, while all lanes wait
        self.max_population = max_population(self.length)
        self.spread: Callable[[Callable[[int, int], Any]], Any] = _on_one_thread
        self.pause: Callable[[], object] = no_pause  # long work calls it; it raises once time is up
        self.patience_factor = 1.0
        self.in_flight: dict[Hashable, np.ndarray] = {}  # the runner keeps this
        self.sampler: Sampler | None = None  # under rules
        self._counts = counts
        self._seed = int(self.rng.integers(2**62))

    @property
    def evaluations(self) -> int:
        return self._counts.evaluations

    @property
    def best(self) -> Solution:
        """The best solution so far; before the first evaluation, its score is that of a failure."""
        archive = self.history.archive
        return Solution(archive.genes.copy(), (archive.feasibility, archive.value))

    def seen(self, x: np.ndarray) -> bool:
        """Whether the cache holds x, so that evaluating it is free."""
        return self.history.seen(x)

    def pending(self) -> np.ndarray:
        """The canonical genes of the trials that have no value yet, one a row."""
        genes = np.array([*self.in_flight.values()], GENE).reshape(-1, self.length)
        return self.space.canonical(genes)

    def sample(self, n: int) -> np.ndarray:
        """n random solutions that obey the rules."""
        return self.sampler.sample(n) if self.sampler else self.space.sample(self.rng, n)

    def repair(self, rows: np.ndarray, parents: np.ndarray | None = None) -> np.ndarray:
        """The rows, changed further so that they obey the rules, without those that cannot.

        A row keeps the variables in which it differs from its parent. One parent may serve all.
        """
        return self.sampler.repair(rows, parents) if self.sampler else rows

    def random(self, n: int) -> np.ndarray:
        """n starting solutions: the user's own while they last, then random ones."""
        solutions = self.sample(n)
        for row in range(min(n, len(self.starts))):
            solutions[row] = self.starts.popleft()
        return solutions

    def stretch_patience(self, factor: float) -> None:
        """Make the stall rule wait longer, for trials that are so much cheaper than usual."""
        self.patience_factor = factor

    def next_seed(self) -> int:
        self._seed += 1
        return self._seed


def _on_one_thread(work: Callable[[int, int], Any]) -> None:
    """`spread` calls `work(part, parts)` for each part, on as many threads as the run has."""
    work(0, 1)


@runtime_checkable
class Algorithm(Protocol):
    def search(self, run: Run) -> Search[str | None]:
        """Yield jobs until the engine stops resuming, or return the reason for ending."""
