"""Least squares: a dense polynomial, for rules that leave no room for probes or uniform samples."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.model_search import ModelSearch
from linkmix.engine import Population, Search, evaluate
from linkmix.problems.sums import Conjunctions

_WEIGHT = 8.0  # its samples are few, and no other model is exact under rules
_MAX_TERMS = 1300  # all pairs of 50 bits; a fit takes their cube, and nothing can interrupt it
_SPARE = 1.15  # samples for each term; those left over show whether the fit is exact
_RIDGE = 1e-9  # the rules make terms depend on each other
_EXACT = 1e-4  # the greatest miss of an exact fit, as a share of the values' range
_DIGITS = 7  # of a coefficient that count, so that the rounding of BLAS makes no difference


class LeastSquares:
    """Fits single changes to random valid solutions and then, if that misses, pairs as well.

    The fit's optimum under the rules is evaluated.
    """

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.run, self.searcher = incumbent, incumbent.run, ModelSearch(incumbent)
        self.terms = np.flatnonzero(incumbent.value)[:, None]  # of changes
        self.samples: list[Population] = []
        self.exact: Conjunctions | None = None
        self.given_up = len(self.terms) > _MAX_TERMS

    @property
    def weight(self) -> float:
        return 0.0 if self.given_up or self.searcher.exhausted else _WEIGHT

    def step(self) -> Search[bool]:
        model, incumbent = self.exact, self.incumbent
        if not model and len(self.samples) < _SPARE * (1 + len(self.terms)):
            before = incumbent.score
            self.samples.append(sample := (yield from evaluate(self.run.sample(1))))
            incumbent.consider(*sample.best())
            return incumbent.score > before
        if not (model := model or self._fit()):
            return False
        return (yield from incumbent.attempt(self.searcher.optimum(model, bool(self.exact))[None]))

    def _fit(self) -> Conjunctions | None:
        variables, wanted = self.incumbent.variable[self.terms], self.incumbent.value[self.terms]
        solutions = np.vstack([sample.solutions for sample in self.samples])
        values = np.array([sample.scores[0, 1] for sample in self.samples])
        with np.errstate(all="ignore"):
            values = (values - values.min()) / np.ptp(values)
        if not np.isfinite(values).all():
            self.given_up = True
            return None
        design = (solutions[:, variables] == wanted).all(axis=2).astype(float)
        design, values = design - design.mean(axis=0), values - values.mean()
        gram = design.T @ design + _RIDGE * len(design) * np.eye(len(self.terms))
        weights = np.linalg.solve(gram, design.T @ values)
        own = np.diff(self.terms, prepend=-1) > 0  # a term names each variable once
        starts, space = np.cumsum([0, *own.sum(axis=1)]), self.run.space
        model = Conjunctions(starts, variables[own], wanted[own], weights.round(_DIGITS), space)
        if np.abs(design @ weights - values).max() < _EXACT:
            self.exact = model
        else:
            self._raise_degree()
        return model

    def _raise_degree(self) -> None:
        """A change that is paired with itself stands for itself."""
        changes = self.terms[:, 0]
        variable = self.incumbent.variable[changes]
        pairs = np.argwhere((variable[:, None] < variable) | np.eye(len(changes), dtype=bool))
        self.given_up = self.terms.shape[1] == 2 or len(pairs) > _MAX_TERMS
        self.terms = changes[pairs]
