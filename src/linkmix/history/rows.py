"""The history as models read it."""

from typing import NamedTuple

import numpy as np


class Rows(NamedTuple):
    """Each array has an entry for each row. They are the history's own, and not to be changed."""

    genes: np.ndarray  # canonical
    scores: np.ndarray  # feasibility and value; greater is better
    constraints: np.ndarray  # NaN where unknown
    facts: np.ndarray  # see `log`

    def select(self, which: np.ndarray | slice) -> "Rows":
        return Rows(*(column[which] for column in self))

    def best_distinct(self, k: int) -> np.ndarray:
        """The rows of the k best solutions, best first; of equally good ones, the earliest."""
        rows: dict[bytes, int] = {}
        for row in np.lexsort(-self.scores.T[::-1]):
            if len(rows) >= k:
                break
            rows.setdefault(self.genes[row].tobytes(), row)
        return np.array([*rows.values()], int)
