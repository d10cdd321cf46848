"""Move gains for any factors: what each value of each variable would contribute, kept current."""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors, row_at, step
from linkmix.algorithms.gray_box.walk import NOISE, RESET_STEP, Walk, moved, new_walk
from linkmix.compiled import Floats, Ints, Struct, helper, kernel, struct
from linkmix.engine.lane import Lane
from linkmix.problems.terms import CONJUNCTIONS

_USUAL_ARITY = 8  # longer terms are conjunctions, which few moves bring near to holding
_RAISE = 1.08  # the penalty of a hard factor, in each sweep that finds it broken
_KEPT = 0.85  # the power of its raises that the next walk starts with


@struct
class _Potentials(Struct):
    walk: Walk
    factors: Factors
    weights: Floats
    rows: Ints  # of each factor at x
    slots: Ints  # where the values of each variable start in `sums`
    sums: Floats  # of a variable's factors, if it took this value


class Potentials:
    """A walk, and the gains that steer it."""

    def __init__(self, factors: Factors) -> None:
        terms = factors.terms
        self._state = _Potentials(
            factors=factors,
            weights=factors.weights.copy(),
            rows=np.empty(len(factors.weights), np.int64),
            slots=np.concatenate([[0], np.cumsum(terms.sizes)]),
            sums=np.empty(terms.sizes.sum()),
        )
        values = int(terms.sizes @ np.diff(terms.use_starts))
        self.walk = self._state.walk = new_walk(
            terms,
            move_work=1 + 2 * values * min(terms.arity, _USUAL_ARITY) // len(terms.sizes),
            gains=self._state,
            reset=_reset.address,
            sweep=_sweep.address,
        )

    def losses(self) -> np.ndarray:
        """What the best change of each variable would lose, where the walk ended."""
        sums, slots = self._state.sums.copy(), self._state.slots[:-1]
        current = sums[slots + self.walk.x]
        sums[slots + self.walk.x] = -np.inf
        return current - np.maximum.reduceat(sums, slots)


@helper
def _contribute(state: _Potentials, t: int, weight: float) -> None:
    """Add factor t, with this weight, to the sums of its variables."""
    factors, x, slots = state.factors, state.walk.x, state.slots
    for entry in range(factors.starts[t], factors.starts[t + 1]):
        v = factors.variables[entry]
        without = state.rows[t] - step(factors, entry, x[v])
        for value in range(slots[v + 1] - slots[v] if factors.strides[entry] else 0):
            row = without + step(factors, entry, value)
            state.sums[slots[v] + value] += weight * factors.tables[row]


@kernel
def _reset(state: _Potentials, lane: Lane) -> int:
    factors, first = state.factors, lane.cursor
    for slot in range(len(state.sums) if first == 0 else 0):
        state.sums[slot] = 0
    lane.cursor = min(first + RESET_STEP, len(state.rows))
    for t in range(first, lane.cursor):
        state.rows[t], least = row_at(factors, t, state.walk.x), factors.weights[t]
        if state.weights[t] != least:
            state.weights[t] = least * (state.weights[t] / least) ** _KEPT
        _contribute(state, t, state.weights[t])
    return lane.cursor == len(state.rows)


@helper
def _move(state: _Potentials, v: Any, value: Any) -> None:
    factors, walk, terms = state.factors, state.walk, state.factors.terms
    x, tables, rows, slots, sums = walk.x, factors.tables, state.rows, state.slots, state.sums
    # A conjunction that lacks two matches or more contributes nothing to any sum.
    relevant = len(tables) - 2 if terms.kind == CONJUNCTIONS else 0
    for use in range(np.uint64(terms.use_starts[v]), np.uint64(terms.use_starts[v + 1])):
        t, own = terms.uses[use], terms.use_entries[use]
        old = rows[t]
        rows[t] = new = old + step(factors, own, value) - step(factors, own, x[v])
        if max(old, new) < relevant or old == new:
            continue
        weight, change = state.weights[t], tables[np.uint64(new)] - tables[np.uint64(old)]
        if t < terms.soft:
            walk.value += weight * change
        else:
            walk.feasibility -= change
        for entry in range(np.uint64(factors.starts[t]), np.uint64(factors.starts[t + 1])):
            u = factors.variables[entry]
            if u == v:
                continue
            here, slot = step(factors, entry, x[u]), slots[u]
            for other in range(slots[u + np.uint32(1)] - slot):
                shift = step(factors, entry, other) - here
                change = tables[np.uint64(new + shift)] - tables[np.uint64(old + shift)]
                sums[np.uint64(slot + other)] += weight * change
    x[v] = value


@kernel
def _sweep(state: _Potentials, lane: Lane) -> int:
    walk, factors, slots, sums = state.walk, state.factors, state.slots, state.sums
    x, noise, draw, temperature = walk.x, walk.noise, walk.draw, walk.temperature
    if walk.first == 0 and walk.feasibility < 0:
        for t in range(factors.terms.soft, len(state.rows)):
            if factors.tables[state.rows[t]] and state.weights[t] > 1e6 * factors.weights[t]:
                _contribute(state, t, state.weights[t] * (_RAISE - 1))
                state.weights[t] *= _RAISE
    for v in range(np.uint64(walk.first), np.uint64(walk.last)):
        slot, current = slots[v], np.int64(x[v])
        chosen, size = current, slots[v + np.uint64(1)] - slot
        best = sums[np.uint64(slot + current)]
        for ahead in range(1, size):
            value = current + ahead - size * (current + ahead >= size)
            luck = noise[np.uint64((draw + np.int64(v) + 61 * ahead) & (NOISE - 1))]
            offer = sums[np.uint64(slot + value)] + temperature * luck
            if offer > best:
                chosen, best = value, offer
        if chosen != current:
            _move(state, np.int64(v), chosen)
            moved(walk, lane, np.int64(v))
    return 0
