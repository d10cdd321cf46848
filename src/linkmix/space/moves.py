"""Ways from one solution of a space to others."""

from collections.abc import Iterator

import numpy as np

from linkmix.space.conditions import parents_first
from linkmix.space.space import GENE, Space


def other_values(space: Space, variable: int, gene: int) -> np.ndarray:
    """The genes that a climber tries in place of this one: all, or steps of doubling size."""
    size = int(space.sizes[variable])
    if not space.stepped[variable]:
        return np.delete(np.arange(size), gene)
    steps = 2 ** np.arange((size - 1).bit_length())
    return np.setdiff1d((gene + np.outer([-1, 1], steps)).clip(0, size - 1), gene)


def count_other_values(space: Space) -> int:
    """How many solutions are one such change away from a solution, at most."""
    steps = 2 * np.ceil(np.log2(space.sizes[space.stepped])).sum()
    return int(steps + (space.sizes[~space.stepped] - 1).sum())


def mutate(space: Space, genes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A copy of the solution in which up to `count` active variables have another value."""
    mutant = genes.copy()
    free = np.flatnonzero(space.active(genes) & (space.sizes > 1))
    for variable in rng.permutation(free)[:count]:
        mutant[variable] = rng.choice(other_values(space, variable, int(genes[variable])))
    return mutant


def every_solution(space: Space) -> Iterator[np.ndarray]:
    """Each solution once, as canonical genes. They are counted up like the digits of a number."""
    if space.rules:  # those that obey them are listed only in a small space
        yield from () if space.rules.solutions is None else space.rules.solutions.copy()
        return
    genes, digits = np.zeros(len(space), GENE), parents_first(len(space), space.conditions)[::-1]
    while True:
        yield genes.copy()
        below_top = space.active(genes) & (genes < space.sizes - 1)
        for variable in digits:
            if below_top[variable]:
                genes[variable] += 1
                break
            genes[variable] = 0
        else:
            return
