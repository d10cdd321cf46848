"""A few dozen evaluations that tell whether the objective is a sum, and how best to learn it."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from linkmix.algorithms.auto.diagnosis.link import LARGEST_VALUE, ORDER, Link, faces, find_link
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.engine import Run, Search, evaluate, together

HIGH = 7  # the greatest order that is looked for
_MANY_VARIABLES = 30  # with fewer, a first test would cost more than it can save
_MANY_VALUES = 1000  # in all; that also makes it worth its cost, unless the space describes them
_FRESH = 16  # rows; a longer history is better served by a model of it
_NEARLY_FLAT = 1e-5  # of the spread in a cube, which allows for single precision
_PER_GROUP, _LARGEST_GROUP = 24, 3  # variables for each member of a group, and its members at most
_PAIRED = {2: 6, 3: 11}  # changes whose pairs show the density; triples need the finer estimate
_SPARSE, _DENSE = 0.12, 0.75  # densities between which random samples reveal the terms sooner


class Diagnosis(NamedTuple):
    link: Link
    degree: int  # 2, 3, or HIGH
    compressible: bool  # random samples reveal its terms for less than bisection does


def seems_exact(run: Run) -> Search[bool]:
    """Whether the third difference vanishes in one cube, as it mostly does for an exact sum."""
    movable = np.flatnonzero(run.sizes > 1)
    wide = run.space.variables is None and run.sizes.sum() >= _MANY_VALUES and len(movable) >= 3
    large = wide or len(movable) >= _MANY_VARIABLES
    if run.space.rules or len(run.history) > _FRESH or not (large and _plain(run)):
        return False
    corners = np.repeat(run.random(1), 8, axis=0)
    groups = run.rng.permutation(movable)[: 3 * _group_size(len(movable))].reshape(3, -1)
    for bit, group in enumerate(groups):
        others = (corners[0, group] + run.rng.integers(1, run.sizes[group])) % run.sizes[group]
        corners[np.ix_(np.arange(8) >> bit & 1 == 1, group)] = others
    feasibility, values = (yield from evaluate(corners)).scores.T
    if feasibility.any() or not (np.abs(values) < LARGEST_VALUE).all():
        return False
    if not np.ptp(values):  # a plateau is crossed by sweeps, and only bits make those short
        return run.space.binary
    return bool(Link(error=_NEARLY_FLAT * np.ptp(values)).flat(values))


def _plain(run: Run) -> bool:
    """Whether values are exact, and each variable has few values to try."""
    return not (run.noisy or run.space.stepped.any())


def _group_size(variables: int) -> int:
    """Groups of changes reach further than single ones, and still seldom share one term."""
    return min(max(variables // _PER_GROUP, 1), _LARGEST_GROUP)


def diagnose(origin: Origin) -> Search[Diagnosis | None]:
    """None if the objective is no sum of small terms."""
    incumbent, rng = origin.incumbent, origin.incumbent.run.rng
    if len(incumbent.movable) < 2 * ORDER or incumbent.score[0] < 0 or not _plain(incumbent.run):
        return None

    def changes(count: int) -> np.ndarray:
        return incumbent.random_changes(origin.x, rng.permutation(incumbent.movable)[:count])

    def cubes(size: int, count: int) -> Search[np.ndarray]:
        groups = [np.array_split(changes(size), ORDER) for _ in range(count)]
        return np.array((yield from together(map(origin.cube, groups))))

    length = len(incumbent.movable)
    size = ORDER * _group_size(length)
    small = yield from cubes(size, 2)
    if not any(find_link(cube[None]) for cube in small):
        return None
    small = np.vstack([small, (yield from cubes(size, 1))])
    if (link := find_link(small)) is None:
        return None
    if not link.flat(small).all() and not link.flat((yield from cubes(size, 2))).all():
        return None
    # Along groups that hold all the variables, a difference vanishes only beyond the degree.
    whole = yield from cubes(length, 1)
    if not np.isfinite(whole).all() or not (link := link.covering(whole)).flat(whole).all():
        return Diagnosis(link, HIGH, False)
    degree = 2 if link.flat(faces(whole, 3)).all() else 3
    density = yield from _density(origin, link, changes(_PAIRED[degree]))
    return Diagnosis(link, degree, (degree == 2 or density > _SPARSE) and density < _DENSE)


def _density(origin: Origin, link: Link, changes: np.ndarray) -> Search[float]:
    """The share of the pairs of these changes that interact."""
    pairs = np.array(list(combinations(range(len(changes)), 2)))
    values = yield from together(map(origin.measure, [*changes[:, None], *changes[pairs]]))
    singles, both = np.split(np.array(values), [len(changes)])
    squares = np.column_stack([np.full(len(pairs), origin.value), singles[pairs], both])
    return 1 - link.flat(squares).mean()
