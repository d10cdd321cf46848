"""Searching a learned model, which costs no evaluations."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.polynomial import Term
from linkmix.algorithms.gray_box import search_model
from linkmix.problems.sums import Conjunctions, flatten

_MAX_WORK = 2**28  # visits to terms in one search, which nothing can interrupt


def model_optimum(incumbent: Incumbent, terms: dict[Term, float], sweeps: int) -> np.ndarray:
    """The best solution found for a sum of terms, starting from the incumbent."""
    starts, changes = flatten(terms)
    weights = np.fromiter(terms.values(), float)
    if not terms or not np.isfinite(weights).all():
        return incumbent.x
    run = incumbent.run
    model = Conjunctions(
        starts, incumbent.variable[changes], incumbent.value[changes], weights, run.space
    )
    sweeps = min(sweeps, 1 + _MAX_WORK // (len(changes) + len(incumbent.value)))
    return search_model(model, incumbent.x, sweeps, run.next_seed())[0]
