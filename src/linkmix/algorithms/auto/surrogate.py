"""Searching a learned model, which costs no evaluations."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.gray_box import search_model
from linkmix.problems import Sum

_MAX_WORK = 2**28  # visits to terms in one search, which nothing can interrupt


def model_optimum(incumbent: Incumbent, model: Sum, sweeps: int) -> np.ndarray:
    """The best solution found for a sum of terms, starting from the incumbent."""
    sweeps = min(sweeps, 1 + _MAX_WORK // (len(model.members) + len(incumbent.value)))
    return search_model(model, incumbent.x, sweeps, incumbent.run.next_seed())[0]
