"""Soft changes: those that lose least on their own may gain together."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Search

_WEIGHT = 0.1  # small, since its gains earn it more where it helps
_LEAST_BATCH = 4  # trials of a step, which spreads the cost of ranking
_SAME = 1e-9  # relative difference of two losses that is only rounding


class Soft:
    """Makes a few changes, drawn from the lowest levels of loss. Both numbers are heavy-tailed."""

    weight = _WEIGHT

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.rng = incumbent, incumbent.run.rng

    def _ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """The changes from the least loss up, and where each level of loss ends."""
        incumbent = self.incumbent
        changes = incumbent.changes(incumbent.x)
        loss = incumbent.loss[changes]
        order = np.lexsort(loss.T[::-1])
        with np.errstate(over="ignore"):
            steps = ~np.isclose(loss[order[1:]], loss[order[:-1]], rtol=_SAME, atol=0).all(axis=1)
        return changes[order], np.append(np.flatnonzero(steps) + 1, len(changes))

    def step(self) -> Search[bool]:
        incumbent, rng = self.incumbent, self.rng
        ranked, ends = self._ranked()
        trials = np.tile(incumbent.x, (max(incumbent.batch, _LEAST_BATCH), 1))
        levels = ((len(ends) + 1) ** rng.random(len(trials))).astype(int) - 1
        counts = (2 / (1 - rng.random(len(trials)))).astype(int)
        for trial, end, count in zip(trials, ends[levels].tolist(), counts.tolist(), strict=True):
            changes = rng.permutation(ranked[: max(end, 2)])[:count]
            trial[incumbent.variable[changes]] = incumbent.value[changes]
        return (yield from incumbent.attempt(trials))
