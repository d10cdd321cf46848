"""What an algorithm knows about its run."""

from collections import deque
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from linkmix.engine.cache import contains
from linkmix.engine.gate import Gate
from linkmix.engine.jobs import Search
from linkmix.engine.population import Solution
from linkmix.problems.terms import Terms
from linkmix.space import GENE, Space

_MAX_GENES = 2**26  # in one population


class Run:
    """Says nothing of budgets, targets or time, so these can only cut a run short."""

    def __init__(self, space: Space, gate: Gate, seed: int, width: int = 1) -> None:
        self.space = space
        self.length = len(space)
        self.sizes = space.sizes
        self.rng = np.random.default_rng(seed)
        self.width = width  # how many trials may be in flight
        self.noisy = False
        self.constrained = False
        self.terms: Terms | None = None  # the problem's structure, where it may be used
        self.sign = gate.sign  # of the terms, in a score
        self.starts: deque[np.ndarray] = deque()  # the user's own solutions
        self.linkage: Any = None  # what the result reports as learned
        self.max_population = max(_MAX_GENES // (self.length + 16), 2)
        self.spread: Callable[[Callable[[int, int], Any]], Any] = _on_one_thread
        self._gate = gate
        self._seed = int(self.rng.integers(2**62))

    @property
    def evaluations(self) -> int:
        return self._gate.evaluations

    @property
    def best(self) -> Solution:
        """The best solution so far; before the first evaluation, its score is that of a failure."""
        gate = self._gate
        return Solution(gate.best.copy(), (gate.best_feasibility, gate.best_value))

    @property
    def cached(self) -> bool:
        return bool(self._gate.cached)

    def seen(self, x: np.ndarray) -> bool:
        """Whether the cache holds x, so that evaluating it is free."""
        return self.cached and contains(self._gate.cache, x)

    def random(self, n: int) -> np.ndarray:
        """n starting solutions: the user's own while they last, then uniformly random ones."""
        sizes = 2 if self.space.binary else self.sizes.astype(GENE)
        solutions = self.rng.integers(0, sizes, (n, self.length), GENE)
        for row in range(min(n, len(self.starts))):
            solutions[row] = self.starts.popleft()
        return solutions

    def stretch_patience(self, factor: float) -> None:
        """Make the stall rule wait longer, for trials that are so much cheaper than usual."""
        self._gate.stretch = factor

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
