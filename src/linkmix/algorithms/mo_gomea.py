"""MO-GOMEA, for several objectives (Luong, La Poutré and Bosman 2014 and 2018)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from linkmix.algorithms.interleaved import InterleavedGOMEA
from linkmix.algorithms.selection import farthest_first
from linkmix.engine import Run, Search, evaluate, together
from linkmix.errors import whole_number
from linkmix.history.front import Front, scaled
from linkmix.linkage import Family, LinkageTree, Model
from linkmix.linkage.family import learned

_FIRST_SIZE = 8
_GENERATIONS = 2  # of a population, for one of the next larger
_MEANS_STEPS = 20  # of k-means, at most


class _Member(NamedTuple):
    x: np.ndarray
    violation: float  # infinite for a failure
    point: np.ndarray  # the values, signed so that greater is better


@dataclass
class _Deme:
    size: int
    clusters: int
    members: list[_Member] = field(default_factory=list)
    generations: int = 0
    stagnation: int = 0  # generations since the front last changed


class _Cluster(NamedTuple):
    donors: np.ndarray
    sets: list[list[int]]
    objective: int | None  # the one that it works for alone, if it is the best at one


@dataclass(frozen=True, kw_only=True)
class MOGOMEA:
    """Clusters of a population each learn a linkage tree, and mix toward their part of the front.

    The run's own front is the elitist archive. With one objective, every cluster would work for
    it alone, so the algorithm is `gomea` without local search.
    """

    model: Model = field(default_factory=LinkageTree)
    population_size: int | None = None

    several_objectives = True

    def __post_init__(self) -> None:
        if self.population_size is not None:
            whole_number("population_size", self.population_size, 2)

    def search(self, run: Run) -> Search[str | None]:
        if (front := run.history.front) is None:
            single = InterleavedGOMEA(
                model=self.model, population_size=self.population_size, local_search=None
            )
            return (yield from single.search(run))
        for generation in self.generations(run, front):
            run.linkage = yield from generation
        return None

    def generations(self, run: Run, front: Front) -> Iterator[Search[Family]]:
        """Populations of doubling sizes take turns, each with one cluster more than the last."""
        demes: list[_Deme] = []
        while True:
            for position in range(len(demes) + 1):
                if position == len(demes):
                    size = self.population_size or min(_FIRST_SIZE << position, run.max_population)
                    demes.append(_Deme(size, front.points.shape[1] + 1 + position))
                yield self._generation(run, front, demes[position])
                if self.population_size or demes[position].generations % _GENERATIONS:
                    break

    def _generation(self, run: Run, front: Front, deme: _Deme) -> Search[Family]:
        """Return the last cluster's linkage."""
        members = deme.members or (yield from _evaluate(run, run.random(deme.size)))
        changed_at = front.changed_at
        groups, homes, objectives = _cluster(members, deme.clusters, run.rng)
        clusters = []
        for group, objective in zip(groups, objectives, strict=True):
            own = [members[i] for i in group]
            family: Family = learned(self.model, _tournament(own, objective, run.rng), run)
            clusters.append(_Cluster(np.array([each.x for each in own]), list(family), objective))
        stalled = deme.stagnation > 1 + math.floor(math.log10(len(members)))
        deme.members = yield from together(
            _improve(run, front, member, clusters[home], stalled)
            for member, home in zip(members, homes, strict=True)
        )
        deme.generations += 1
        deme.stagnation = deme.stagnation + 1 if front.changed_at == changed_at else 0
        return family


def _evaluate(run: Run, rows: np.ndarray) -> Search[list[_Member]]:
    scored = yield from evaluate(rows)
    pairs = zip(scored.solutions, scored.scores[:, 0].tolist(), strict=True)
    return [_Member(x, -feasibility, run.history.point_of(x)) for x, feasibility in pairs]


def _compare(first: _Member, second: _Member, objective: int | None) -> tuple[bool, bool]:
    """Whether the first is better, in one objective or by dominance, and whether it is equal."""
    if first.violation != second.violation:
        return first.violation < second.violation, False
    ours, theirs = first.point.tolist(), second.point.tolist()
    if objective is not None:
        return ours[objective] > theirs[objective], ours[objective] == theirs[objective]
    equal = ours == theirs
    return not equal and all(a >= b for a, b in zip(ours, theirs, strict=True)), equal


def _tournament(
    members: list[_Member], objective: int | None, rng: np.random.Generator
) -> np.ndarray:
    pairs = ((members[i], members[j]) for i, j in rng.integers(0, len(members), (len(members), 2)))
    return np.array([(b if _compare(b, a, objective)[0] else a).x for a, b in pairs])


def _cluster(
    members: list[_Member], k: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[int], list[int | None]]:
    """Balanced k-leader-means: k overlapping groups of equal size in the space of objectives.

    It returns the groups, the group in which each member mixes, and each group's own objective.
    """
    # Ranks would hide the front's shape, so only failures and infinities are brought in range.
    points = np.array([each.point for each in members])
    finite = np.ma.masked_invalid(points)
    points = scaled(points.clip(finite.min(axis=0).filled(0), finite.max(axis=0).filled(0)))

    def distances(centres: np.ndarray) -> np.ndarray:
        return np.linalg.norm(centres[:, None] - points, axis=2)

    extreme = int(points[:, rng.integers(points.shape[1])].argmax())
    centres = points[farthest_first(points, extreme, k)]
    for _ in range(_MEANS_STEPS):
        nearest = distances(centres).argmin(axis=0)
        for i in np.unique(nearest):
            centres[i] = points[nearest == i].mean(axis=0)
    apart = distances(centres)
    groups = np.argsort(apart, axis=1, kind="stable")[:, : max(2 * len(members) // k, 2)]
    # A member of several groups mixes in a random one, and a member of none in the nearest.
    np.put_along_axis(apart, groups, -rng.random(groups.shape), axis=1)
    objectives: list[int | None] = [None] * k
    for objective in rng.permutation(points.shape[1]).tolist():
        objectives[points[groups, objective].mean(axis=1).argmax()] = objective
    return groups, apart.argmin(axis=0).tolist(), objectives


def _improve(
    run: Run, front: Front, member: _Member, cluster: _Cluster, stalled: bool
) -> Search[_Member]:
    """Gene-pool optimal mixing, and then forced improvement with donors from the archive."""
    rng, objective, changed = run.rng, cluster.objective, False
    donors = cluster.donors[rng.integers(len(cluster.donors), size=len(cluster.sets))]
    for chosen, donor in zip(rng.permutation(len(cluster.sets)), donors, strict=True):
        if trial := (yield from _try(run, member, cluster.sets[chosen], donor)):
            unbeaten = objective is None and not front.dominates(trial.violation, trial.point)
            if any(_compare(trial, member, objective)) or unbeaten:
                member, changed = trial, True
    if (changed and not stalled) or not front.size:
        return member

    def elitist() -> np.ndarray:
        if objective is None:
            return front.solution_at(int(rng.integers(len(front.points))))
        return front.solution_at(int(front.points[:, objective].argmax()))

    for chosen in rng.permutation(len(cluster.sets)):
        changed_at = front.changed_at
        if trial := (yield from _try(run, member, cluster.sets[chosen], elitist())):
            new = front.changed_at != changed_at and not front.dominates(*trial[1:])
            if _compare(trial, member, objective)[0] or (objective is None and new):
                return trial
    return (yield from _evaluate(run, elitist()[None]))[0]


def _try(
    run: Run, member: _Member, variables: list[int], donor: np.ndarray
) -> Search[_Member | None]:
    """The member with the donor's genes on a set; None if that changes nothing."""
    trial = member.x.copy()
    trial[variables] = donor[variables]
    if trial.tobytes() == member.x.tobytes() or not len(rows := run.repair(trial[None], member.x)):
        return None
    return (yield from _evaluate(run, rows))[0]
