"""Gene-pool optimal mixing (Thierens and Bosman 2011), with forced improvement."""

import math
from dataclasses import dataclass

import numpy as np

from linkmix.compiled import (
    Floats2D,
    GeneRows,
    Genes,
    Indices,
    Ints,
    Struct,
    helper,
    kernel,
    shuffle_step,
    struct,
)
from linkmix.engine.jobs import Search, as_genes, check_genes, run_lanes
from linkmix.engine.lane import DONE, GAINED, REJECTED, TRIAL, Lane, change, count_up
from linkmix.engine.population import Population
from linkmix.errors import InputError, one_of
from linkmix.history.archive import better, copy, same
from linkmix.linkage.family import Family
from linkmix.space import GENE, Space

_TIES = ("reject", "accept", "except-elitist")
_REJECT, _ACCEPT, _EXCEPT_ELITIST = range(3)
_STARTING, _MIXING, _FORCING = range(3)


@dataclass(frozen=True)
class Mixing:
    """For each set, copy its genes from a random donor, and keep the change unless it loses.

    order: "random" for each solution, "smallest" first, or as the "model" lists them (for a tree,
        the most recent merge first).
    ties: "accept", "reject", or accept "except-elitist".
    donor_search: look for a donor that differs on the set, instead of trying one.
    forced_improvement: a solution that did not change, or has stalled, then mixes with the elitist
        until it gains, or else becomes the elitist.
    fraction: the share of the sets that each solution uses.
    """

    order: str = "random"
    ties: str = "accept"
    donor_search: bool = False
    forced_improvement: bool = False
    fraction: float = 1.0

    def __post_init__(self) -> None:
        one_of("order", self.order, ("random", "smallest", "model"))
        one_of("ties setting", self.ties, _TIES)
        if not 0 < self.fraction <= 1:
            raise InputError(f"fraction must be above 0 and at most 1, not {self.fraction}")

    def arrange(self, family: Family, rng: np.random.Generator) -> Family:
        """Put a newly learned family in the order that `mix` expects."""
        return family.smallest_first(rng) if self.order == "smallest" else family

    def mix(
        self,
        population: Population,
        donors: np.ndarray,
        family: Family,
        elitists: Population | None = None,
        stalled: np.ndarray | None = None,
        tally: np.ndarray | None = None,
    ) -> Search[Population]:
        """One offspring for each solution; `stalled` marks those that must be forced.

        With several elitists, the solutions and the donors are as many independent populations of
        equal size, one after another. Without any, the population's best is the elitist.
        """
        if donors.dtype != GENE or not donors.flags.c_contiguous:
            donors = as_genes(donors)
        groups = 1 if elitists is None else len(elitists)
        settings = _Settings(
            members=family.members,
            starts=family.starts,
            stops=family.stops,
            visits=math.ceil(self.fraction * len(family)),
            shuffled=self.order == "random",
            donors=donors,
            pool=len(donors) // groups,
            group=len(population) // groups,
            searches=self.donor_search,
            ties=_TIES.index(self.ties),
            forces=self.forced_improvement,
        )
        if self.forced_improvement or self.ties == "except-elitist":
            elitists = elitists or Population.of(population.best())
            settings.elitists, settings.elitist_scores = elitists.solutions, elitists.scores
            settings.stalled = np.zeros(len(population), int) + (0 if stalled is None else stalled)

        def check(space: Space) -> None:
            family.check(len(space))
            check_genes(donors, space, "donors")
            check_genes((elitists or population).solutions, space, "elitists")
            if not settings.pool or len(population) % groups:
                raise InputError("mixing needs donors, and as many solutions for each elitist")

        room = max(len(family), settings.pool)
        return run_lanes(population, _propose, settings, room, tally, check)


@struct
class _Settings(Struct):
    members: Indices
    starts: Ints
    stops: Ints
    visits: int
    shuffled: int
    donors: GeneRows
    pool: int  # donors in each group
    group: int  # solutions in each group
    searches: int
    ties: int
    forces: int
    elitists: GeneRows
    elitist_scores: Floats2D
    stalled: Ints


@helper
def _donate(mixing: _Settings, lane: Lane, chosen: int, donor: Genes) -> bool:
    """Copy a set from a donor; return whether that changes anything."""
    trial, members = lane.trial, mixing.members
    for i in range(mixing.starts[chosen], mixing.stops[chosen]):
        change(trial, members[np.uint64(i)], donor[members[np.uint64(i)]])
    return trial.count > 0


@helper
def _start(mixing: _Settings, lane: Lane) -> None:
    lane.step = lane.row // mixing.group
    lane.accept_ties = mixing.ties == _ACCEPT or (
        mixing.ties == _EXCEPT_ELITIST and not same(lane.trial.x, mixing.elitists[lane.step])
    )
    count_up(lane.order, len(mixing.starts))
    count_up(lane.pool, mixing.pool)
    lane.phase = _MIXING


@helper
def _become_elitist(mixing: _Settings, lane: Lane) -> None:
    feasibility, value = mixing.elitist_scores[lane.step, 0], mixing.elitist_scores[lane.step, 1]
    if not better(lane.feasibility, lane.value, feasibility, value):
        copy(mixing.elitists[lane.step], lane.trial.x)
        lane.feasibility, lane.value, lane.drifted = feasibility, value, 0


@kernel
def _propose(mixing: _Settings, lane: Lane) -> int:
    """`lane.step` is the solution's group, and `lane.counter` its number of accepted changes."""
    if lane.phase == _STARTING:
        _start(mixing, lane)
    elif lane.phase == _FORCING and lane.outcome == GAINED:
        return DONE
    lane.counter += lane.outcome != REJECTED
    while True:
        if lane.cursor == mixing.visits:
            if lane.phase == _FORCING:
                _become_elitist(mixing, lane)
                return DONE
            if not mixing.forces or (lane.counter and not mixing.stalled[lane.row]):
                return DONE
            lane.phase, lane.cursor, lane.accept_ties = _FORCING, 0, False
            continue
        chosen = lane.cursor
        if mixing.shuffled:
            chosen = shuffle_step(lane.stream, lane.order, chosen, len(mixing.starts))
        lane.cursor += 1
        if lane.phase == _FORCING:
            if _donate(mixing, lane, chosen, mixing.elitists[lane.step]):
                return TRIAL
            continue
        for tried in range(mixing.pool if mixing.searches else 1):
            donor = shuffle_step(lane.stream, lane.pool, tried, mixing.pool)
            if _donate(mixing, lane, chosen, mixing.donors[lane.step * mixing.pool + donor]):
                return TRIAL
