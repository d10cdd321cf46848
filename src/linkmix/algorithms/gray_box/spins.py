"""Move gains for sums over pairs of bits: each spin's local field, kept current."""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors, step
from linkmix.algorithms.gray_box.walk import Walk, moved, new_walk
from linkmix.compiled import Floats, Indices, Ints, Struct, helper, kernel, struct
from linkmix.engine.lane import Lane

_DENSE = 0.25  # from this share of pairs on, whole rows are added faster than their entries


@struct
class Couplings(Struct):
    """With spins s = 2x - 1, a flip of v gains -s[v] * (biases[v] + (matrix @ s)[v])."""

    biases: Floats
    starts: Ints
    neighbours: Indices  # empty where the rows are dense
    strengths: Floats
    places: Ints  # while a row is collected: where each neighbour is in it


def is_pairwise(factors: Factors) -> bool:
    terms = factors.terms
    unconstrained = terms.soft == len(terms.weights) and len(terms.variables) > 0
    return bool(unconstrained and (terms.sizes == 2).all() and np.diff(terms.starts).max() <= 2)


def couplings_of(factors: Factors) -> Couplings:
    length, uses = len(factors.terms.sizes), len(factors.variables)
    dense = uses > _DENSE * length**2
    couplings = Couplings(
        biases=np.zeros(length),
        starts=np.zeros(length + 1, np.int64),
        neighbours=np.empty(0 if dense else uses, np.uint32),
        strengths=np.zeros(length**2 if dense else uses),
        places=np.full(length, -1),
    )
    _collect.run(factors, couplings)
    return couplings


@kernel
def _collect(factors: Factors, couplings: Couplings) -> int:
    terms, tables, places = factors.terms, factors.tables, couplings.places
    length, dense, end = len(places), len(couplings.neighbours) == 0, 0
    for v in range(length):
        for use in range(terms.use_starts[v], terms.use_starts[v + 1]):
            t, own = terms.uses[use], terms.use_entries[use]
            other = factors.starts[t] + factors.starts[t + 1] - 1 - own
            low = high = factors.offsets[t]
            if other != own:
                low, high = low + step(factors, other, 0), high + step(factors, other, 1)
            off, on, half = step(factors, own, 0), step(factors, own, 1), factors.weights[t] / 2
            at_low = half * (tables[low + on] - tables[low + off])
            at_high = half * (tables[high + on] - tables[high + off])
            couplings.biases[v] += at_high + at_low
            if at_high != at_low:
                u = factors.variables[other]
                if dense:
                    places[u] = end + u
                elif places[u] < couplings.starts[v]:
                    places[u], couplings.neighbours[end] = end, u
                    end += 1
                couplings.strengths[places[u]] += at_high - at_low
        couplings.starts[v + 1] = end = end + length * dense
    return 0


@struct
class _Fields(Struct):
    walk: Walk
    couplings: Couplings
    spins: Floats
    fields: Floats


class Spins:
    """A walk, and the gains that steer it."""

    def __init__(self, couplings: Couplings, scale: float) -> None:
        spins, fields = np.empty((2, len(couplings.biases)))
        self._state = _Fields(couplings=couplings, spins=spins, fields=fields)
        self.walk = self._state.walk = new_walk(
            len(spins), scale, gains=self._state, reset=_reset.address, sweep=_sweep.address
        )

    def losses(self) -> np.ndarray:
        """What each flip would lose, where the walk ended."""
        return self._state.spins * self._state.fields


@helper
def _spread(couplings: Couplings, fields: Floats, v: Any, change: float) -> None:
    neighbours, strengths = couplings.neighbours, couplings.strengths
    start, stop = np.uint64(couplings.starts[v]), np.uint64(couplings.starts[v + np.uint64(1)])
    if len(neighbours):
        for at in range(start, stop):
            fields[neighbours[at]] += change * strengths[at]
    else:
        for u in range(stop - start):
            fields[u] += change * strengths[start + u]


@kernel
def _reset(state: _Fields, _: Lane) -> int:
    for v in range(len(state.spins)):
        state.spins[v], state.fields[v] = 2 * state.walk.x[v] - 1, state.couplings.biases[v]
    for v in range(len(state.spins)):
        _spread(state.couplings, state.fields, np.uint64(v), state.spins[v])
    return 0


@kernel
def _sweep(state: _Fields, lane: Lane) -> int:
    walk, spins, fields = state.walk, state.spins, state.fields
    x, noise, draw, temperature = walk.x, walk.noise, np.uint64(walk.draw), walk.temperature
    for v in range(np.uint64(walk.first), np.uint64(walk.last)):
        spin = spins[v]
        loss = spin * fields[v]
        if loss < temperature * noise[draw + v]:
            spins[v], x[v] = -spin, x[v] ^ 1
            _spread(state.couplings, fields, v, -2 * spin)
            walk.value -= loss
            moved(walk, lane, np.int64(v))
    return 0
