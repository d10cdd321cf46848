"""GOMEA with the interleaved multistart scheme (Bosman, Luong and Thierens 2016)."""

import math
from dataclasses import dataclass, field

import numpy as np

from linkmix.algorithms.generational import Deme, Generational
from linkmix.algorithms.local_search import LocalSearch
from linkmix.engine import Mixing, Population, Run, Search
from linkmix.linkage import Family, LinkageTree, Model

_GENERATIONS = 4  # of a population, for one of the next larger


@dataclass(frozen=True, kw_only=True)
class InterleavedGOMEA(Generational):
    """Populations of doubling sizes take turns, and share their elitist."""

    model: Model = field(default_factory=lambda: LinkageTree("nmi", filtered=True))
    mixing: Mixing = Mixing(  # noqa: RUF009
        ties="except-elitist", donor_search=True, forced_improvement=True
    )
    local_search: LocalSearch | None = field(default_factory=LocalSearch)  # of new solutions only

    def search(self, run: Run) -> Search[str]:
        if self.population_size is not None:
            return (yield from super().search(run))
        demes: list[Deme] = []
        size = self.first_size(run)
        while True:
            for position in range(len(demes) + 1):
                if position == len(demes):
                    demes.append((yield from self.start(run, size)))
                    size = min(2 * size, run.max_population)
                deme = demes[position]
                if not deme.ended:
                    yield from self.step(run, deme)
                if deme.generations % _GENERATIONS:
                    break
            demes = _survivors(demes)

    def generation(self, run: Run, deme: Deme, family: Family) -> Search[Population]:
        parents = deme.population
        stalled = deme.stagnation > 1 + math.floor(math.log10(len(parents)))
        # Under noise the run's best is mostly luck, and would take over every population.
        elitist = Population.of(parents.best() if run.noisy else run.best)
        family = self.mixing.arrange(family, run.rng)
        offspring = yield from self.mixing.mix(parents, parents.solutions, family, elitist, stalled)
        deme.stagnation = np.where(offspring.fitness > parents.fitness, 0, deme.stagnation + 1)
        return offspring


def _survivors(demes: list[Deme]) -> list[Deme]:
    """Drop ended populations, and all up to one that a larger population beats on average."""
    demes = [deme for deme in demes if not deme.ended]
    with np.errstate(invalid="ignore", over="ignore"):
        means = [deme.population.scores.mean(0).tolist() for deme in demes]
    for position in reversed(range(len(demes) - 1)):
        if any(mean > means[position] for mean in means[position + 1 :]):
            return demes[position + 1 :]
    return demes
