"""The first LTGA (Thierens 2010), whose optimal mixing is a crossover of two parents."""

from dataclasses import dataclass, field

import numpy as np

from linkmix.algorithms.generational import Deme, Generational
from linkmix.engine import Population, Run, Search, evaluate
from linkmix.linkage import Family, LinkageTree, Model


@dataclass(frozen=True, kw_only=True)
class TwoParentLTGA(Generational):
    """Each of n random pairs exchanges every set in turn, and the better of the two goes on."""

    model: Model = field(default_factory=lambda: LinkageTree("subset-nmi"))

    def generation(self, run: Run, deme: Deme, family: Family) -> Search[Population]:
        # Each solution pairs with the next in a random ring, so the best one is never lost.
        ring = run.rng.permutation(len(deme.population))
        pairs = deme.population[np.column_stack([ring, np.roll(ring, 1)]).ravel()]
        for members in family:
            yield from _cross(pairs, members)
        return pairs[np.arange(0, len(pairs), 2) + pairs.fitness.reshape(-1, 2).argmax(1)]


def _cross(pairs: Population, members: list[int]) -> Search[None]:
    """Exchange a set within each pair, whose rows are neighbours.

    Both children replace their parents if one of them is better than both.
    """
    genes = pairs.solutions[:, members]
    # Parents that agree on the set would only give themselves again.
    rows = np.flatnonzero((genes[::2] != genes[1::2]).any(1).repeat(2))
    crossed = pairs.solutions[rows]
    crossed[:, members] = genes[rows ^ 1]
    children = yield from evaluate(crossed)
    wins = (_best_of_each_pair(children.fitness) > _best_of_each_pair(pairs.fitness[rows])).repeat(
        2
    )
    pairs.solutions[rows[wins]] = children.solutions[wins]
    pairs.scores[rows[wins]] = children.scores[wins]


def _best_of_each_pair(fitness: np.ndarray) -> np.ndarray:
    return np.maximum(fitness[::2], fitness[1::2])
