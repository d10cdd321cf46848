"""Move gains for sums over pairs of bits: each spin's local field, kept current."""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.couplings import Couplings
from linkmix.algorithms.gray_box.walk import RESET_STEP, Walk, moved, new_walk
from linkmix.compiled import Floats, Struct, helper, kernel, struct
from linkmix.engine.lane import Lane


@struct
class _Fields(Struct):
    walk: Walk
    couplings: Couplings
    spins: Floats
    fields: Floats


class Spins:
    """A walk, and the gains that steer it."""

    def __init__(self, couplings: Couplings) -> None:
        spins, fields = np.empty((2, len(couplings.biases)))
        self._state = _Fields(couplings=couplings, spins=spins, fields=fields)
        self.walk = self._state.walk = new_walk(
            couplings.terms,
            move_work=1 + couplings.starts[-1] // len(spins),
            gains=self._state,
            reset=_reset.address,
            sweep=_sweep.address,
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
def _reset(state: _Fields, lane: Lane) -> int:
    first, length = lane.cursor, len(state.spins)
    for v in range(length if first == 0 else 0):
        state.spins[v], state.fields[v] = 2 * state.walk.x[v] - 1, state.couplings.biases[v]
    lane.cursor = min(first + RESET_STEP, length)
    for v in range(first, lane.cursor):
        _spread(state.couplings, state.fields, np.uint64(v), state.spins[v])
    return lane.cursor == length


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
