"""Move gains for sums over pairs of bits: each spin's local field, kept current."""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors
from linkmix.algorithms.gray_box.walk import Walk, moved, new_walk
from linkmix.compiled import Floats, Indices, Ints, Struct, helper, kernel, struct
from linkmix.engine.lane import Lane

_DENSE = 0.15  # from this share of pairs on, whole rows are added faster than their entries


@struct
class Couplings(Struct):
    """With spins s = 2x - 1, a flip of v gains -s[v] * (biases[v] + (matrix @ s)[v])."""

    biases: Floats
    starts: Ints
    neighbours: Indices
    strengths: Floats


def is_pairwise(factors: Factors) -> bool:
    terms = factors.terms
    unconstrained = terms.soft == len(terms.weights) and len(terms.variables) > 0
    return bool(unconstrained and (terms.sizes == 2).all() and np.diff(terms.starts).max() <= 2)


def couplings_of(factors: Factors) -> Couplings:
    from scipy import sparse

    length, arities = len(factors.terms.sizes), np.diff(factors.starts)
    used = np.flatnonzero(arities)
    ends = factors.starts[used], factors.starts[used + 1] - 1
    marked, strides = factors.marked, factors.strides
    at_zero, up = strides * (marked == 0), np.where(marked == 0, -strides, strides)
    pair = arities[used] == 2
    row = factors.offsets[used] + at_zero[ends[0]] + pair * at_zero[ends[1]]
    first, second = up[ends[0]], pair * up[ends[1]]
    f00, f10, f01, f11 = (factors.tables[row + s] for s in (0, first, second, first + second))
    half, (i, j) = factors.weights[used] / 2, (factors.variables[end] for end in ends)
    biases = np.bincount(i, half * ((f11 - f01) + (f10 - f00)), length)
    biases += np.bincount(j, half * ((f11 - f10) + (f01 - f00)), length)
    matrix: Any = sparse.csr_array((half * ((f11 - f01) - (f10 - f00)), (i, j)), (length, length))
    matrix = matrix + matrix.T
    if matrix.nnz > _DENSE * length**2:
        starts, strengths = length * np.arange(length + 1), matrix.toarray(order="C").ravel()
        return Couplings(
            biases=biases, starts=starts, neighbours=np.empty(0, np.uint32), strengths=strengths
        )
    starts, neighbours = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
    return Couplings(biases=biases, starts=starts, neighbours=neighbours, strengths=matrix.data)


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
