"""Searching a learned model, which costs no evaluations."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.gray_box import search_model
from linkmix.problems import Sum

_SWEEPS = 64
_SEARCHES = 8  # of a complete model, each three times as long as the last
_MAX_WORK = 2**28  # visits to terms in one search, which nothing can interrupt


class ModelSearch:
    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent = incumbent
        self.searches = 0

    @property
    def exhausted(self) -> bool:
        """Whether the model as it is has been searched enough."""
        return self.searches >= _SEARCHES

    def restart(self) -> None:
        self.searches = 0

    def optimum(self, model: Sum, complete: bool, effort: float = 1) -> np.ndarray:
        """The best solution that a search from the incumbent finds."""
        incumbent = self.incumbent
        self.searches += complete
        most = 1 + _MAX_WORK // (len(model.members) + len(incumbent.value))
        sweeps = min(int(effort * _SWEEPS * 3**self.searches), most)
        x, proved = search_model(model, incumbent.x, sweeps, incumbent.run.next_seed())
        if complete and proved:
            self.searches = _SEARCHES
        return x
