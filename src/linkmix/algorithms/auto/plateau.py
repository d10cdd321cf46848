"""Crossing plateaus in long strides."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Search, together

_PATIENCE = 32  # steps without a gain that end its opening
_LEAST_WEIGHT, _WEIGHT = 0.005, 0.3  # the second applies where every change is neutral


class Plateau:
    """Makes half of the neutral changes at once. After a loss, it bisects to find the culprit."""

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent = incumbent
        self.weight = 0.0

    def start(self) -> Search[None]:
        """Where most changes are neutral, no model can learn much: go on while there are gains."""
        failures = (
            0
            if 2 * len(self._neutral()) > len(self.incumbent.changes(self.incumbent.x))
            else _PATIENCE
        )
        while failures < _PATIENCE:
            gains = yield from together(self.step() for _ in range(self.incumbent.run.width))
            failures = 0 if any(gains) else failures + len(gains)

    def _neutral(self) -> np.ndarray:
        incumbent = self.incumbent
        changes = incumbent.changes(incumbent.x)
        neutral = changes[~incumbent.loss[changes].any(axis=1)]
        self.weight = _LEAST_WEIGHT + _WEIGHT * len(neutral) / max(len(changes), 1)
        return neutral

    def step(self) -> Search[bool]:
        incumbent = self.incumbent
        x, before, neutral = incumbent.x, incumbent.score, self._neutral()
        changes = neutral[: incumbent.run.rng.binomial(len(neutral), 0.5)]
        _, firsts = np.unique(incumbent.variable[changes], return_index=True)
        changes = changes[np.sort(firsts)]
        undo = incumbent.first[incumbent.variable[changes]] + x[incumbent.variable[changes]]
        harmless, harmful, count, lost = 0, len(changes) + 1, len(changes), before
        while count > harmless:
            y = incumbent.changed(x, changes[:count])
            score = yield from incumbent.evaluate(y)
            if score >= before:
                incumbent.consider(y, score, ties=True)
                incumbent.loss[undo[:count]] = 0.0
                if score > before:
                    return True
                harmless = count
            else:
                harmful, lost = count, score
            count = (harmless + harmful) // 2
        if lost < before:
            incumbent.record(changes[harmless], before, lost)
        return False
