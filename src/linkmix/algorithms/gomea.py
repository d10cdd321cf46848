"""GOMEA as in Bosman and Thierens (2011), with local search GOMELS and GOM-EA/LS."""

from dataclasses import dataclass

from linkmix.algorithms.generational import Deme, Generational
from linkmix.algorithms.selection import tournament
from linkmix.engine import Mixing, Population, Run, Search
from linkmix.linkage import Family


@dataclass(frozen=True, kw_only=True)
class GOMEA(Generational):
    """Section 2.3: mix every solution, then tournaments of two among the offspring.

    Sets up to the local search's `max_size` are left to it alone (section 5.3.3).
    """

    mixing: Mixing = Mixing(order="model", ties="reject")  # noqa: RUF009

    def generation(self, run: Run, deme: Deme, family: Family) -> Search[Population]:
        parents, search = deme.population, self.local_search
        mixed = (
            family.select(family.sizes > search.max_size) if search and search.max_size else family
        )
        mixed = self.mixing.arrange(mixed, run.rng)
        offspring = yield from self.mixing.mix(parents, parents.solutions, mixed)
        if search:
            offspring = yield from search.improve(run, offspring, family, parents.solutions)
        return tournament(offspring, len(offspring), 2, run.rng)
