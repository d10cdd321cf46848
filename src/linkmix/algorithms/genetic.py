"""The simple GA and ECGA, and with local search GLS and ECGLS (Bosman and Thierens 2011)."""

from dataclasses import dataclass, field

import numpy as np

from linkmix.algorithms.generational import Deme, Generational
from linkmix.algorithms.selection import tournament
from linkmix.compiled import jit
from linkmix.engine import Population, Run, Search, evaluate
from linkmix.linkage import Family, MarginalProduct, Model, Univariate


@dataclass(frozen=True, kw_only=True)
class SimpleGA(Generational):
    """Section 2.1: n offspring, then tournaments of four among parents and offspring."""

    model: Model = field(default_factory=Univariate)

    def generation(self, run: Run, deme: Deme, family: Family) -> Search[Population]:
        parents = deme.population
        solutions = self.vary(run, parents.solutions, _groups(family, run.length))
        if self.local_search:
            offspring = yield from self.local_search.improve(
                run, solutions, family, parents.solutions
            )
        else:
            offspring = yield from evaluate(solutions)
        return tournament(parents + offspring, len(parents), 4, run.rng)

    def vary(self, run: Run, parents: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Uniform crossover of random pairs, which exchanges each group as a whole."""
        pairs = np.resize(run.rng.permutation(len(parents)), (2, (len(parents) + 1) // 2))
        swap = run.rng.integers(0, 2, (pairs.shape[1], groups.max() + 1), bool).take(groups, 1)
        offspring = parents.take(pairs, 0)
        offspring ^= (offspring[0] ^ offspring[1]) * swap  # far faster than choosing each gene
        return offspring.reshape(-1, run.length)[: len(parents)]


@dataclass(frozen=True, kw_only=True)
class ECGA(SimpleGA):
    """Section 2.2: the offspring are samples of a marginal product model."""

    model: Model = field(default_factory=MarginalProduct)

    def vary(self, run: Run, parents: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Sampling a group by its observed frequencies is copying it from a random parent."""
        donors = run.rng.integers(0, len(parents), (len(parents), groups.max() + 1), np.int32)
        offspring = np.empty_like(parents)
        _copy_groups(parents, donors, groups, offspring)
        return offspring


@jit
def _copy_groups(
    parents: np.ndarray, donors: np.ndarray, groups: np.ndarray, offspring: np.ndarray
) -> None:
    for row in range(len(offspring)):
        for variable in range(len(groups)):
            donor = donors[row, np.uint64(groups[variable])]
            offspring[row, variable] = parents[np.uint64(donor), variable]


def _groups(family: Family, length: int) -> np.ndarray:
    """A group number for each variable: that of the smallest set of several that holds it."""
    groups = np.arange(length)
    for i in np.argsort(-family.sizes, kind="stable")[: np.count_nonzero(family.sizes > 1)]:
        groups[family.members[family.starts[i] : family.stops[i]]] = length + i
    return np.unique(groups, return_inverse=True)[1]
