"""Population-based local search, PLS and PBOLS (Bosman and Thierens 2011, section 4)."""

from dataclasses import dataclass, field

import numpy as np

from linkmix.algorithms.generational import Deme, Generational
from linkmix.algorithms.local_search import LocalSearch
from linkmix.engine import Climbing, Population, Run, Search
from linkmix.linkage import Family


@dataclass(frozen=True, kw_only=True)
class PLS(Generational):
    """Learn a model, climb every solution along it, and repeat while any solution gains."""

    local_search: LocalSearch = field(
        default_factory=lambda: LocalSearch("model", Climbing("genepool", order="model"))
    )

    def generation(self, run: Run, deme: Deme, family: Family) -> Search[Population]:
        climbed = yield from self.local_search.improve(run, deme.population, family)
        deme.ended = np.array_equal(climbed.scores, deme.population.scores)
        return climbed


@dataclass(frozen=True, kw_only=True)
class PBOLS(PLS):
    """Learn a model once, and climb only the best solution along it."""

    def generation(self, run: Run, deme: Deme, family: Family) -> Search[Population]:
        population = deme.population
        ranked = population[np.argsort(population.fitness, kind="stable")]
        if run.width > 1 and self.local_search == PLS().local_search:
            climbing = self.local_search.climbing
            best = yield from climbing.climb_one(ranked.member(-1), family, population.solutions)
        else:
            best = yield from self.local_search.improve(
                run, ranked[-1:], family, population.solutions
            )
        deme.ended = True
        return ranked[:-1] + best
