"""Hill climbing along a family of sets (Bosman and Thierens 2011, sections 3 and 6)."""

from dataclasses import dataclass

import numpy as np

from linkmix.compiled import (
    GeneRows,
    Indices,
    Ints,
    Struct,
    below,
    helper,
    jit,
    kernel,
    shuffle_step,
    struct,
)
from linkmix.engine.jobs import Search, as_genes, check_genes, evaluate, run_lanes
from linkmix.engine.lane import DONE, GAINED, TRIAL, Lane, change, count_up
from linkmix.engine.population import Population, Solution
from linkmix.errors import InputError, one_of, whole_number
from linkmix.linkage.family import Family
from linkmix.space import Space

MAX_INSTANCES = 2**20  # of one set, in an exhaustive climb
_EXHAUSTIVE, _GENEPOOL, _SAMPLED = range(3)


@dataclass(frozen=True)
class Climbing:
    """For each set in turn, move to the best of its instances, if that is a strict gain.

    instances: "exhaustive", those in the "genepool", or that many random ones from the gene pool.
    repeat: go on until no set gives a gain (HC), or visit each set once (HC1).
    order: "random" for each solution, or as the "model" lists the sets.
    """

    instances: str | int = "exhaustive"
    repeat: bool = False
    order: str = "random"

    def __post_init__(self) -> None:
        one_of("order", self.order, ("random", "model"))
        if isinstance(self.instances, str):
            one_of("kind of instances", self.instances, ("exhaustive", "genepool"))
        else:
            whole_number("the number of instances", self.instances, 1)

    def climb(
        self,
        start: Population | np.ndarray,
        family: Family,
        space: Space | np.ndarray,
        genepool: np.ndarray | None = None,
    ) -> Search[Population]:
        """Climb from each solution; bare rows are scored first. They are the default gene pool.

        `space` may be just the variables' sizes. In a space with wide ranges, an exhaustive climb
        moves those by steps of halving size instead of through all their values.
        """
        sizes = space.sizes if isinstance(space, Space) else np.asarray(space, np.int64)
        stepped = space.stepped if isinstance(space, Space) else np.zeros(len(sizes), bool)
        if family.members.size and family.members.max() >= len(sizes):
            family.check(len(sizes))

        def check(own: Space) -> None:
            family.check(len(own))
            if not np.array_equal(sizes, own.sizes):
                raise InputError("the algorithm must climb with the run's own space or sizes")
            if genepool is not None:
                check_genes(genepool, own, "gene pool's solutions")
                whole_number("the size of the gene pool", len(genepool), 1)

        settings = _Settings(
            members=family.members,
            starts=family.starts,
            stops=family.stops,
            sizes=sizes,
            moves=_count_moves(sizes, stepped) if stepped.any() else sizes,
            repeats=self.repeat,
            shuffled=self.order == "random",
        )
        if self.instances == "exhaustive":
            settings.kind, settings.counts = _EXHAUSTIVE, _count_instances(family, settings.moves)
            return run_lanes(start, _propose, settings, len(family), check=check)
        if genepool is None:
            genepool = start.solutions if isinstance(start, Population) else start
        settings.genepool = genepool = as_genes(genepool)
        if self.instances == "genepool":
            settings.kind = _GENEPOOL
            settings.counts, settings.rows = _distinct_instances(family, genepool)
            settings.first_rows = np.cumsum(settings.counts) - settings.counts
        else:
            settings.kind, settings.counts = _SAMPLED, np.full(len(family), int(self.instances))
        return run_lanes(start, _propose, settings, len(family), check=check)

    def climb_one(self, best: Solution, family: Family, genepool: np.ndarray) -> Search[Population]:
        """Climb once along the sets, and try all that the gene pool has for a set as one batch.

        A single lane would keep only one trial in flight.
        """
        for members in family:
            instances = np.unique(genepool[:, members], axis=0)
            trials = np.tile(best.x, (len(instances), 1))
            trials[:, members] = instances
            best = yield from best_of(best, trials[(trials != best.x).any(1)])
        return Population.of(best)


def best_of(best: Solution, trials: np.ndarray) -> Search[Solution]:
    """Evaluate the trials as one batch, and move to the best if that is a strict gain."""
    if not len(trials):
        return best
    rival = (yield from evaluate(trials)).best()
    return rival if rival.score > best.score else best


def _count_moves(sizes: np.ndarray, stepped: np.ndarray) -> np.ndarray:
    """A variable can stay, or take each other value, or step up and down by each power of two."""
    return np.where(stepped, 1 + 2 * np.ceil(np.log2(sizes)).astype(int), sizes)


def _count_instances(family: Family, sizes: np.ndarray) -> np.ndarray:
    bits = np.zeros(len(family.members) + 1)
    np.cumsum(np.log2(sizes[family.members]), out=bits[1:])
    bits = bits[family.stops] - bits[family.starts]
    if bits.max(initial=0) > np.log2(MAX_INSTANCES) + 1e-6:
        raise InputError(
            f"exhaustive climbing cannot finish: a set has 2^{bits.max():.0f} instances; "
            'use instances="genepool"'
        )
    return np.rint(np.exp2(bits)).astype(int)


def _distinct_instances(family: Family, genepool: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many instances each set has in the gene pool, and a row that holds each."""
    salts = np.random.PCG64(0).random_raw(len(family.members)).view(np.int64)
    counts = np.zeros(len(family), int)
    rows = np.empty(len(family) * len(genepool), np.uint32)
    table = np.full((2 << len(genepool).bit_length(), 2), -1)
    sums = np.zeros((len(family.members) + 1, len(genepool)), np.int64)
    np.multiply(genepool.T[family.members], salts[:, None], out=sums[1:])
    _list_distinct(np.cumsum(sums, 0, out=sums), family.starts, family.stops, table, counts, rows)
    return counts, rows[: counts.sum()]


@jit
def _list_distinct(
    sums: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    table: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
) -> None:
    """An instance's key is a difference of salted sums. `table` holds keys with their set."""
    listed, mask = 0, len(table) - 1
    for chosen in range(len(starts)):
        for row in range(sums.shape[1]):
            key = sums[stops[chosen], row] - sums[starts[chosen], row]
            slot = key >> 32 & mask
            while table[slot, 0] == chosen and table[slot, 1] != key:
                slot = slot + 1 & mask
            if table[slot, 0] != chosen:
                table[slot, 0], table[slot, 1], rows[listed] = chosen, key, row
                counts[chosen] += 1
                listed += 1


@struct
class _Settings(Struct):
    members: Indices
    starts: Ints
    stops: Ints
    sizes: Ints
    moves: Ints  # of each variable in an exhaustive climb; fewer than its size if it steps
    repeats: int
    shuffled: int
    kind: int
    counts: Ints  # of instances to try, for each set
    genepool: GeneRows
    first_rows: Ints
    rows: Indices


@helper
def _try_instance(climbing: _Settings, lane: Lane, chosen: int, instance: int) -> bool:
    """Put an instance on a set, unless it is the one that the visit began with."""
    trial, members, saved = lane.trial, climbing.members, lane.saved
    start, stop = climbing.starts[chosen], climbing.stops[chosen]
    if climbing.kind == _EXHAUSTIVE:
        if instance == 0:
            return False
        for i in range(start, stop):  # the digits of `instance` are the variables' moves
            v, size, moves = members[i], climbing.sizes[members[i]], climbing.moves[members[i]]
            move, instance = instance % moves, instance // moves
            if moves == size:
                change(trial, v, (saved[v] + move) % size)
            elif move:
                # Each step starts from the best value so far, which makes this a bisection.
                step = 1 << (moves - 1 - move) // 2
                change(trial, v, min(max(trial.x[v] + (step if move % 2 else -step), 0), size - 1))
        return trial.count > 0
    row = below(lane.stream, len(climbing.genepool))
    if climbing.kind == _GENEPOOL:
        row = climbing.rows[climbing.first_rows[chosen] + instance]
    donor, new = climbing.genepool[row], False
    for i in range(start, stop):
        new |= donor[members[i]] != saved[members[i]]
    for i in range(start, stop if new else start):
        change(trial, members[i], donor[members[i]])
    return trial.count > 0


@kernel
def _propose(climbing: _Settings, lane: Lane) -> int:
    """`cursor` counts visits to sets, `counter` is the one to end at, `step` the next instance."""
    sets = len(climbing.starts)
    if lane.phase == 0:
        count_up(lane.order, sets)
        lane.phase, lane.counter = 1, sets
    elif lane.outcome == GAINED and climbing.repeats:
        lane.counter = lane.cursor + sets  # every other set may now have a gain again
    while lane.cursor < lane.counter:
        if climbing.shuffled and lane.cursor < sets and lane.step == 0:
            shuffle_step(lane.stream, lane.order, lane.cursor, sets)
        chosen = lane.order[lane.cursor % sets]
        if lane.step == 0:
            for i in range(climbing.starts[chosen], climbing.stops[chosen]):
                lane.saved[climbing.members[i]] = lane.trial.x[climbing.members[i]]
        while lane.step < climbing.counts[chosen]:
            lane.step += 1
            if _try_instance(climbing, lane, chosen, lane.step - 1):
                return TRIAL
        lane.cursor, lane.step = lane.cursor + 1, 0
    return DONE
