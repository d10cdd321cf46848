"""The search for the solution that a model values most. Every candidate passes through `admit`."""

import math
from collections.abc import Callable
from functools import cache
from typing import Protocol

import numpy as np

from linkmix.compiled import jit
from linkmix.space import GENE, Space
from linkmix.surrogates.algebra import coarse

_NEIGHBOURS = 96  # single changes to the best solution that are considered, at most
_PARENTS = 24  # of the best solutions
_CHILDREN = 48  # in a generation
_GENERATIONS = 2  # more did no better, since the best candidates are kept for the next search
_SURVIVORS = 12
_CROSSED = 0.4  # the share of the children that have two parents
_ANOTHER_CHANGE = 0.3  # the probability of one more
_MOST_CHANGES = 4
_WIDE = 16  # values; a variable with more is also changed in steps
_REDRAWN = 0.25  # the share of its changes that are not steps
_LOCALITY = 0.7  # a candidate's worth is divided by this power of its changes, steps aside


class Source(Protocol):
    """What knows which solutions are valid. A run is one."""

    space: Space
    rng: np.random.Generator

    def sample(self, n: int) -> np.ndarray: ...

    def repair(self, rows: np.ndarray, parents: np.ndarray | None = None) -> np.ndarray: ...


class Candidates:
    """Breeds new solutions from good ones, by a few generations of mutation and crossover."""

    def __init__(self, source: Source) -> None:
        space = self._space = source.space
        self._source, self._rng = source, source.rng
        self._movable = np.flatnonzero(space.sizes > 1)
        self._stepping = (space.sizes > _WIDE) & (space.ordered | (space.variables is None))
        # Each single change that is considered, as a variable and a shift of its gene.
        kinds = zip(space.sizes.tolist(), self._stepping.tolist(), strict=True)
        shifts = [_shifts(*kind) for kind in kinds]
        self._shift = np.concatenate(shifts)
        self._variable = np.repeat(np.arange(len(space)), [*map(len, shifts)])
        self._salts = np.random.PCG64(0).random_raw(len(space)).view(np.int64)
        self._excluded: set[int] = set()
        self._survivors = np.empty((0, len(space)), GENE)

    def exclude(self, genes: np.ndarray) -> None:
        """Never propose these canonical solutions."""
        self._excluded.update((genes @ self._salts).tolist())

    def allow_all(self) -> None:
        self._excluded.clear()

    def admit(self, genes: np.ndarray, parent: np.ndarray | None = None) -> np.ndarray:
        """The solutions made valid and canonical, each once, without the excluded ones."""
        genes, excluded = self._space.canonical(self._source.repair(genes, parent)), self._excluded
        keys = (genes @ self._salts).tolist()
        rows = {key: row for row, key in enumerate(keys) if key not in excluded}
        return genes.take(list(rows.values()), axis=0)

    def spread(self, taken: np.ndarray) -> np.ndarray:
        """Random candidates; first comes the one that shares the fewest values with those taken."""
        genes = self.admit(self._source.sample(_CHILDREN))
        strata = np.minimum(self._space.sizes, _WIDE) / self._space.sizes
        own, others = (genes * strata).astype(GENE), (taken[-_WIDE:] * strata).astype(GENE)
        return genes[np.argsort((own[:, None] == others).sum(axis=(1, 2)), kind="stable")]

    def search(self, worth: Callable[[np.ndarray], np.ndarray], ranked: np.ndarray) -> np.ndarray:
        """Candidates near the `ranked` solutions, by falling logarithm of their `worth`.

        There are none if it finds no new solution.
        """
        centre, parents = ranked[0], ranked[:_PARENTS]
        pool = np.concatenate([self._neighbours(centre), self._survivors])
        for _ in range(_GENERATIONS):
            pool = self.admit(np.concatenate([pool, self._children(parents, centre)]), centre)
            if not len(pool):
                return self.spread(ranked)
            losses = _penalties(pool, centre, self._stepping, _LOCALITY) - worth(pool)
            parents = pool = pool.take(coarse(losses).argsort(kind="stable")[:_SURVIVORS], axis=0)
        self._survivors = pool
        return pool

    def _neighbours(self, centre: np.ndarray) -> np.ndarray:
        variables, shifts = self._variable, self._shift
        if len(variables) > _NEIGHBOURS:
            some = self._rng.choice(len(variables), _NEIGHBOURS, replace=False)
            variables, shifts = variables[some], shifts[some]
        genes = centre[None].repeat(len(shifts), axis=0)
        shifted = (centre[variables] + shifts) % self._space.sizes[variables]
        genes[np.arange(len(shifts)), variables] = shifted
        return genes

    def _children(self, parents: np.ndarray, centre: np.ndarray) -> np.ndarray:
        space, rng = self._space, self._rng
        if space.conditional:  # a variable that becomes active should not always start at 0
            parents = np.where(space.active(parents), parents, space.sample(rng, len(parents)))
        children = np.empty((_CHILDREN, len(space)), GENE)
        # Kernels take their random numbers as arrays: a generator is slow to pass.
        draws = rng.random((_CHILDREN, 1 + _MOST_CHANGES, 5))
        _cross(parents, centre, draws, children)
        _mutate(self._movable, space.sizes, self._stepping, draws, children)
        return children


@cache
def _shifts(size: int, stepping: bool) -> np.ndarray:
    """What is added to a gene, modulo the size, to change it: anything, or steps of any scale."""
    if not stepping:
        return np.arange(1, size)
    steps = np.unique(np.geomspace(1, size // 2, _WIDE).astype(int))
    return np.concatenate([steps, -steps])


@jit
def _penalties(genes: np.ndarray, centre: np.ndarray, free: np.ndarray, power: float) -> np.ndarray:
    out = np.empty(len(genes))
    for row in range(len(genes)):
        changes = 0
        for v in range(len(centre)):
            changes += genes[row, v] != centre[v] and not free[v]
        out[row] = power * math.log(max(changes, 1))
    return out


@jit
def _cross(parents: np.ndarray, centre: np.ndarray, draws: np.ndarray, out: np.ndarray) -> None:
    """Copy a parent, cross two uniformly, or join their changes to the centre."""
    for row in range(len(out)):
        draw, child = draws[row, 0], out[row]
        first = parents[int(len(parents) * draw[0] * draw[0])]  # the better, the likelier
        second = parents[int(len(parents) * draw[1] * draw[1])] if draw[2] < _CROSSED else first
        joined, coins = draw[2] < _CROSSED / 2, int(draw[3] * 2**53)
        for v in range(len(child)):
            taken = first[v] == centre[v] if joined else coins >> v % 53 & 1 == 1
            child[v] = second[v] if taken else first[v]


@jit
def _mutate(
    movable: np.ndarray, sizes: np.ndarray, stepping: np.ndarray, draws: np.ndarray, out: np.ndarray
) -> None:
    """Change a few variables of each copy, and of some crosses."""
    for row in range(len(out)):
        for i in range(1, draws.shape[1]):
            draw = draws[row, i]
            if draw[0] > _ANOTHER_CHANGE and (i > 1 or draws[row, 0, 2] < _CROSSED):
                break
            v = movable[int(len(movable) * draw[1])]
            gene, size = np.int64(out[row, v]), sizes[v]
            if stepping[v] and draw[2] > _REDRAWN:
                step = int((size / 2) ** draw[3])  # each order of magnitude is as likely
                out[row, v] = min(max(gene + (step if draw[4] < 0.5 else -step), 0), size - 1)
            else:
                out[row, v] = (gene + 1 + int(draw[3] * (size - 1))) % size
