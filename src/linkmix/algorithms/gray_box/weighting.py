"""Local search with clause weights, after SPB-MaxSAT (Zheng, Chen, Li and He 2024).

At each local optimum the false hard clauses gain weight, and so does the whole objective unless
it is below the best cost. A conjunction here is a clause that is false where the conjunction holds.
"""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.pacing import PIECE
from linkmix.algorithms.gray_box.portfolio import Steps, incumbent, offer
from linkmix.algorithms.gray_box.record import Record, keep, new_record, note
from linkmix.algorithms.gray_box.slots import cells_of, first_slots
from linkmix.compiled import (
    Floats,
    Genes,
    Indices,
    Ints,
    Stream,
    Struct,
    below,
    helper,
    kernel,
    struct,
)
from linkmix.engine import Run
from linkmix.engine.jobs import run_lanes
from linkmix.engine.lane import DONE, WORKED, Lane
from linkmix.problems.terms import Terms
from linkmix.space import GENE

_SAMPLES = 50  # improving flips, of which the best is made
_RAISE, _GROWTH = 28, 1.001  # of a hard clause's weight, and of the objective's; from the paper
_MAX_PRESSURE = 1e12
_PATIENCE = 3e7  # units of work without a gain, after which the weights start afresh
_JOB, _UNIT = 50_000, 3  # nanoseconds for a job, and for each unit of work
_ONE = np.uint32(1)


@struct
class _Set(Struct):
    items: Indices
    places: Indices  # of each item, counted from 1; 0 for one that is absent
    size: int


@struct
class _Walk(Struct):
    starts: Indices  # of each clause in `variables`
    variables: Indices
    falsifying: Genes  # the value of each of those that makes its literal false
    use_starts: Indices  # of the clauses that slot 2 v + value satisfies, in `uses`
    uses: Indices
    soft: int  # clauses; the hard ones follow
    staked: Indices  # the variables of the soft ones

    stream: Stream
    x: Genes
    weights: Floats
    pressure: float  # the weight of the objective
    true: Indices  # for each clause: its number of true literals, then the XOR of their variables
    gains: Floats  # for each flip: in the hard clauses' weight, then in the soft ones'
    flipped: Ints  # when
    flips: int
    improving: _Set
    false_hard: _Set
    false_soft: _Set
    cost: float
    best: Genes
    best_cost: float
    record: Record
    work: int
    budget: int  # of work for this job


def weigh_clauses(run: Run, terms: Terms) -> Steps[None]:
    walk = _new_walk(terms, run)
    yield 60 * len(terms.variables)
    if not len(walk.variables):
        return
    walk.budget, patience = 1000, min(_PATIENCE, 300.0 * len(walk.variables))
    while True:
        walk.x[:], known = run.best.x, run.best.score
        walk.weights[walk.soft :], walk.pressure = 1, 0
        _restart.run(walk)
        yield 5 * len(terms.variables)
        left = patience = patience * 1.2
        while left > 0 and run.best.score == known:
            walk.work, offered = 0, walk.best_cost
            yield from run_lanes(incumbent(run), _advance, walk)
            left -= walk.work
            if walk.best_cost < offered:
                yield from offer(run, walk.best)
                known, left = run.best.score, patience
            walk.budget = min(2 * walk.budget, PIECE // 4)
            yield _JOB + _UNIT * walk.work


def _new_walk(terms: Terms, run: Run) -> _Walk:
    """Repeated literals are dropped, and so are clauses that are always true or always false."""
    length, cells = len(terms.sizes), cells_of(terms, np.arange(len(terms.weights)))
    keys = np.sort(np.repeat(cells.terms, cells.arities) * 2 * length + cells.slots)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    clauses, slots = np.divmod(keys, 2 * length)
    kept = (cells.arities > 0) & (cells.values != 0)
    kept[clauses[np.diff(keys // 2, prepend=-1) == 0]] = False
    clauses, slots = (np.cumsum(kept) - 1)[clauses[kept[clauses]]], slots[kept[clauses]]
    count, soft = int(kept.sum()), int(kept[: terms.soft].sum())
    weights = -run.sign * cells.values[kept]
    unit = np.abs(weights[:soft]).mean() if soft else 1.0
    return _Walk(
        starts=first_slots(np.bincount(clauses, minlength=count)).astype(np.uint32),
        variables=(slots // 2).astype(np.uint32),
        falsifying=(slots % 2).astype(GENE),
        use_starts=first_slots(np.bincount(slots ^ 1, minlength=2 * length)).astype(np.uint32),
        uses=clauses[np.argsort(slots ^ 1, kind="stable")].astype(np.uint32),
        soft=soft,
        staked=np.unique(slots[clauses < soft] // 2).astype(np.uint32),
        stream=Stream(state=int(run.rng.integers(2**63))),
        x=np.empty(length, GENE),
        weights=weights / 2 ** np.round(np.log2(unit)),  # a power of two keeps sums exact
        true=np.empty(2 * count, np.uint32),
        gains=np.empty(2 * length),
        flipped=np.zeros(length, np.int64),
        improving=_new_set(length),
        false_hard=_new_set(count),
        false_soft=_new_set(soft),
        best=np.empty(length, GENE),
        record=new_record(length),
    )


def _new_set(room: int) -> _Set:
    return _Set(items=np.zeros(room, np.uint32), places=np.zeros(room, np.uint32))


@helper
def _put(members: _Set, item: Any, present: bool) -> None:
    place = members.places[item]
    if present and not place:
        members.items[np.uint64(members.size)] = item
        members.size += 1
        members.places[item] = members.size
    elif place and not present:
        members.size -= 1
        last = members.items[np.uint64(members.size)]
        members.items[place - _ONE], members.places[last] = last, place
        members.places[item] = 0


@helper
def _any(members: _Set, stream: Stream) -> Any:
    return members.items[np.uint64(below(stream, members.size))]


@helper
def _gain(walk: _Walk, v: Any) -> float:
    return walk.gains[v + v] + walk.pressure * walk.gains[v + v + _ONE]


@helper
def _credit(walk: _Walk, c: Any, v: Any, amount: float) -> None:
    walk.gains[v + v + np.uint32(c < walk.soft)] += amount
    _put(walk.improving, v, _gain(walk, v) > 0)


@helper
def _credit_all(walk: _Walk, c: Any, amount: float) -> None:
    for entry in range(walk.starts[c], walk.starts[c + _ONE]):
        _credit(walk, c, walk.variables[entry], amount)
    walk.work += 2 * (walk.starts[c + _ONE] - walk.starts[c])


@helper
def _set_false(walk: _Walk, c: Any, false: bool) -> None:
    _put(walk.false_soft if c < walk.soft else walk.false_hard, c, false)
    amount = walk.weights[c] if false else -walk.weights[c]
    walk.cost += amount if c < walk.soft else 0.0
    _credit_all(walk, c, amount)


@helper
def _flip(walk: _Walk, v: Any) -> None:
    true, uses, starts = walk.true, walk.uses, walk.use_starts
    old = v + v + np.uint64(walk.x[v])
    new = old ^ np.uint64(1)
    walk.x[v] ^= 1
    for use in range(starts[new], starts[new + _ONE]):
        c = uses[use]
        count, only = true[c + c], true[c + c + _ONE]
        true[c + c], true[c + c + _ONE] = count + _ONE, only ^ v
        if count == 1:
            _credit(walk, c, only, walk.weights[c])
        elif count == 0:
            _credit(walk, c, v, -walk.weights[c])
            _set_false(walk, c, False)
    for use in range(starts[old], starts[old + _ONE]):
        c = uses[use]
        count, only = true[c + c] - _ONE, true[c + c + _ONE] ^ v
        true[c + c], true[c + c + _ONE] = count, only
        if count == 1:
            _credit(walk, c, only, -walk.weights[c])
        elif count == 0:
            _credit(walk, c, v, walk.weights[c])
            _set_false(walk, c, True)
    walk.work += 30 + 3 * (starts[v + v + np.uint32(2)] - starts[v + v])
    walk.flips += 1
    walk.flipped[v] = walk.flips
    note(walk.record, v)


@helper
def _keep_if_best(walk: _Walk) -> None:
    if walk.false_hard.size == 0 and walk.cost < walk.best_cost:
        keep(walk.record, walk.x, walk.best)
        walk.best_cost = walk.cost


@kernel
def _restart(walk: _Walk) -> int:
    walk.cost, walk.best_cost, walk.record.count = 0.0, np.inf, len(walk.x)
    for v in range(np.uint32(len(walk.x))):
        walk.gains[v + v] = walk.gains[v + v + _ONE] = 0
        _put(walk.improving, v, False)
    for c in range(np.uint32(len(walk.weights))):
        count = only = np.uint32(0)
        for entry in range(walk.starts[c], walk.starts[c + _ONE]):
            v = walk.variables[entry]
            if walk.x[v] != walk.falsifying[entry]:
                count, only = np.uint32(count + _ONE), np.uint32(only ^ v)
        walk.true[c + c], walk.true[c + c + _ONE] = count, only
        _put(walk.false_soft if c < walk.soft else walk.false_hard, c, False)
        if count == 0:
            _set_false(walk, c, True)
        elif count == 1:
            _credit(walk, c, only, -walk.weights[c])
    _keep_if_best(walk)
    return 0


@helper
def _prefer(walk: _Walk, v: Any, u: Any) -> Any:
    """The flip that gains more or, failing that, was made longer ago."""
    ahead = _gain(walk, v) - _gain(walk, u)
    return v if ahead > 0 or (ahead == 0 and walk.flipped[v] < walk.flipped[u]) else u


@helper
def _raise_weights(walk: _Walk) -> None:
    for i in range(walk.false_hard.size):
        c = walk.false_hard.items[i]
        walk.weights[c] += _RAISE
        _credit_all(walk, c, _RAISE)
    if walk.cost >= walk.best_cost and walk.pressure < _MAX_PRESSURE:
        walk.pressure = _GROWTH * (walk.pressure + 1)
        for v in walk.staked:
            _put(walk.improving, v, _gain(walk, v) > 0)
        walk.work += len(walk.staked)


@helper
def _choose(walk: _Walk) -> Any:
    stream, improving = walk.stream, walk.improving
    if improving.size:
        v, few = _any(improving, stream), improving.size <= _SAMPLES
        for i in range(min(improving.size, _SAMPLES) if below(stream, 100) else 0):
            v = _prefer(walk, improving.items[i] if few else _any(improving, stream), v)
        walk.work += min(improving.size, _SAMPLES)
        return v
    _raise_weights(walk)
    false = walk.false_hard if walk.false_hard.size else walk.false_soft
    c = _any(false, stream) if false.size else np.uint32(below(stream, len(walk.weights)))
    start, stop = walk.starts[c], walk.starts[c + _ONE]
    v = walk.variables[start + np.uint32(below(stream, stop - start))]
    for entry in range(start, stop if below(stream, 10) else start):
        v = _prefer(walk, walk.variables[entry], v)
    return v


@kernel
def _advance(walk: _Walk, lane: Lane) -> int:
    """Each flip is a trial."""
    while lane.spent < lane.allowance:
        if walk.work >= walk.budget:
            return DONE
        _flip(walk, _choose(walk))
        _keep_if_best(walk)
        lane.spent += 1
    return WORKED
