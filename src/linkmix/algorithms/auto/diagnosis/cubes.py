"""A few dozen evaluations that tell whether the objective is a sum, and how best to learn it."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from linkmix.algorithms.auto.diagnosis.link import ORDER, Link, faces, find_link
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.engine import Search, together

HIGH = 7  # the greatest order that is looked for


class Diagnosis(NamedTuple):
    link: Link
    degree: int  # 2, 3, or HIGH
    compressible: bool  # random samples reveal its terms for less than bisection does


def diagnose(origin: Origin) -> Search[Diagnosis | None]:
    """None if the objective is no sum of small terms."""
    incumbent, rng = origin.incumbent, origin.incumbent.run.rng

    def changes(count: int) -> np.ndarray:
        return incumbent.random_changes(origin.x, rng.permutation(incumbent.movable)[:count])

    def cubes(size: int, count: int) -> Search[np.ndarray]:
        groups = [np.array_split(changes(size), ORDER) for _ in range(count)]
        return np.array((yield from together(map(origin.cube, groups))))

    length = len(incumbent.movable)
    # Groups of changes reach further than single ones, and still seldom share one term.
    size = ORDER * min(max(length // 24, 1), 3)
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
    quadratic = link.flat(faces(whole, 3)).all()
    density = yield from _density(origin, link, changes(6 if quadratic else 11))
    return Diagnosis(link, 2 if quadratic else 3, (quadratic or density > 0.12) and density < 0.75)


def _density(origin: Origin, link: Link, changes: np.ndarray) -> Search[float]:
    """The share of the pairs of these changes that interact."""
    pairs = np.array(list(combinations(range(len(changes)), 2)))
    values = yield from together(map(origin.measure, [*changes[:, None], *changes[pairs]]))
    singles, both = np.split(np.array(values), [len(changes)])
    squares = np.column_stack([np.full(len(pairs), origin.value), singles[pairs], both])
    return 1 - link.flat(squares).mean()
