"""LTGA as in de Bokx, Thierens and Bosman (2015): no selection, and forced improvement."""

import math
from dataclasses import dataclass, field

import numpy as np

from linkmix.algorithms.generational import Deme, Generational
from linkmix.engine import Mixing, Population, Run, Search
from linkmix.linkage import Family, LinkageTree, Model


@dataclass(frozen=True, kw_only=True)
class LTGA(Generational):
    """Mixes each solution along a tree. Without a population size, it restarts at 1, 2, 4, ..."""

    model: Model = field(default_factory=lambda: LinkageTree("mi"))
    mixing: Mixing = Mixing(forced_improvement=True)  # noqa: RUF009

    smallest_population = 1

    def generation(self, run: Run, deme: Deme, family: Family) -> Search[Population]:
        family = self.mixing.arrange(family, run.rng)
        return self.advance(deme.population, deme.stagnation[:1], family)

    def advance(
        self,
        parents: Population,
        stagnation: np.ndarray,
        family: Family,
        tally: np.ndarray | None = None,
    ) -> Search[Population]:
        """One generation of one or more independent populations of equal size, stacked.

        `stagnation` has each population's generations since its best improved, and is updated.
        """
        size = len(parents) // len(stagnation)
        elitists = bests(parents, size)
        stalled = np.repeat(stagnation > 1 + math.log10(size), size)
        offspring = yield from self.mixing.mix(
            parents, parents.solutions, family, elitists, stalled, tally
        )
        improved = bests(offspring, size).fitness > elitists.fitness
        stagnation[:] = np.where(improved, 0, stagnation + 1)
        return offspring


def bests(stacked: Population, size: int) -> Population:
    """The best solution of each population."""
    return stacked[np.arange(0, len(stacked), size) + stacked.fitness.reshape(-1, size).argmax(1)]
