"""The fixed solution that probes start from."""

import math

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.probing.polynomial import Term
from linkmix.engine import Search, together

_MAX_REMEMBERED = 2**18
_SMALL = 8  # changes; a larger set is seldom measured twice


class Origin:
    """Remembers the values of small sets of changes, also where the run has no cache."""

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.x, self.value = incumbent, incumbent.x, incumbent.score[1]
        self.spent = 0
        self._measured: dict[Term | None, float] = {(): self.value}

    def measure(self, changes: np.ndarray) -> Search[float]:
        """The objective with these changes made; NaN where that is infeasible."""
        term = tuple(sorted(changes.tolist())) if len(changes) <= _SMALL else None
        if term in self._measured:
            return self._measured[term]
        self.spent += 1
        x = self.incumbent.changed(self.x, changes)
        feasibility, value = yield from self.incumbent.evaluate(x)
        value = value if feasibility == 0 else math.nan
        if term and len(self._measured) < _MAX_REMEMBERED:
            self._measured[term] = value
        return value

    def cube(self, groups: list[np.ndarray]) -> Search[np.ndarray]:
        """The values with each choice of these groups of changes made; bit i stands for group i."""
        members = np.concatenate(groups)
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        chosen = (members[corner >> owners & 1 == 1] for corner in range(2 ** len(groups)))
        return np.array((yield from together(map(self.measure, chosen))))
