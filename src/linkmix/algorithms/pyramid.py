"""P3, the parameter-less population pyramid (Goldman and Punch 2014)."""

from dataclasses import dataclass, field

import numpy as np

from linkmix.engine import Climbing, Mixing, Population, Run, Search, Solution, in_every_slot
from linkmix.linkage import Family, LinkageTree, Model
from linkmix.linkage.family import learned
from linkmix.space import GENE


@dataclass(frozen=True, kw_only=True)
class P3:
    """The parameter-less population pyramid.

    `growth` is the factor by which a level grows before its model is learned again.
    """

    model: Model = field(default_factory=lambda: LinkageTree("nmi", filtered=True))
    mixing: Mixing = Mixing(order="smallest", donor_search=True)  # noqa: RUF009
    climbing: Climbing = Climbing(repeat=True)  # noqa: RUF009
    growth: float = 1.0

    def search(self, run: Run) -> Search[None]:
        pyramid = Pyramid(self, run)

        def climber() -> Search[None]:
            while True:
                yield from pyramid.iterate()
                run.linkage = pyramid.linkage

        yield from in_every_slot(climber)


class Level:
    """The solutions on one level of the pyramid, and the model learned from them."""

    def __init__(self, length: int) -> None:
        self._rows = np.empty((4, length), GENE)
        self.size = 0
        self.family: Family | None = None
        self.learned_at = 0

    @property
    def solutions(self) -> np.ndarray:
        return self._rows[: self.size]

    def add(self, x: np.ndarray) -> None:
        if self.size == len(self._rows):
            self._rows = np.concatenate([self._rows, self._rows])
        self._rows[self.size] = x
        self.size += 1


class Pyramid:
    """The levels of one run. Several coroutines may climb it at once."""

    def __init__(self, settings: P3, run: Run) -> None:
        self.levels: list[Level] = []
        self._settings, self._run = settings, run
        self._stored: set[bytes] = set()
        self._singletons = Family.singletons(np.arange(run.length))

    @property
    def linkage(self) -> Family | None:
        """The model of the lowest level, which has seen the most solutions."""
        return self.levels[0].family if self.levels else None

    def iterate(self) -> Search[Solution]:
        """Climb from a new solution to a local optimum, and take that up the pyramid."""
        run = self._run
        climbed = yield from self._settings.climbing.climb(
            run.random(1), self._singletons, run.space
        )
        return (yield from self.ascend(climbed.member(0)))

    def ascend(self, solution: Solution) -> Search[Solution]:
        """Store a solution and mix it with each level; each gain puts it on the next one too."""
        self._add(solution.x, 0)
        current = Population.of(solution)
        for height, level in enumerate(self.levels):
            if level.size > 1 or (level.solutions != current.solutions).any():
                before = current.fitness[0]
                family = self._family(level)
                current = yield from self._settings.mixing.mix(current, level.solutions, family)
                if current.fitness[0] > before:
                    self._add(current.solutions[0], height + 1)
        return current.member(0)

    def _add(self, x: np.ndarray, height: int) -> None:
        if x.tobytes() not in self._stored:
            self._stored.add(x.tobytes())
            if height == len(self.levels):
                self.levels.append(Level(len(x)))
            self.levels[height].add(x)

    def _family(self, level: Level) -> Family:
        settings, run = self._settings, self._run
        if level.family is None or level.size > level.learned_at * settings.growth:
            family = learned(settings.model, level.solutions, run)
            level.family, level.learned_at = settings.mixing.arrange(family, run.rng), level.size
        return level.family
