"""Probing for several objectives: their terms are found together, in their blend."""

import numpy as np

from linkmix.algorithms.auto.diagnosis.cubes import Diagnosis
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.algorithms.auto.pareto.sums import Sums
from linkmix.algorithms.auto.probing.move import Probing
from linkmix.algorithms.auto.probing.polynomial import Polynomial
from linkmix.engine import Search, together
from linkmix.history.front import Front

_FEW = 3  # weightings and trials for a model that is not complete
_WEIGHTINGS = 8  # of a complete model, times the number of its search
_SWEEPS = 32  # for one weighting, times the same
_EXPANSIONS = 100  # of Pareto local search, times the same
_MAX_TRIALS = 1000  # from one search


class FrontProbing(Probing):
    """The front is searched on the models, and each miss leads to a missing term."""

    def __init__(self, origin: Origin, diagnosis: Diagnosis, front: Front) -> None:
        super().__init__(origin, diagnosis)
        self._front = front
        self._origin_point = self.run.history.point_of(origin.x)
        self._models = [Polynomial(len(self.incumbent.value), 0.0) for _ in self._origin_point]
        self._copied = 0  # terms
        self._searching = False

    def step(self) -> Search[bool]:
        before = self._front.changed_at
        yield from super().step()
        return self._front.changed_at != before

    def _sums(self) -> Sums | None:
        """Each objective in the blend's terms. The probe that anchors a term measured them all."""
        incumbent, terms = self.incumbent, self.learner.model.terms()
        for term in terms[self._copied :]:
            point = self.run.history.point_of(incumbent.changed(self.origin.x, list(term)))
            for model, value in zip(self._models, point - self._origin_point, strict=True):
                model.add(term, value)
        self._copied = len(terms)
        coefficients = [dict(model.items()) for model in self._models]
        weights = np.array([[own.get(term, 0.0) for own in coefficients] for term in terms])
        if not terms or not np.isfinite(weights).all():
            return None
        return Sums(incumbent, terms, weights, self._origin_point)

    def _search_is_due(self) -> bool:
        return not self._searching and super()._search_is_due()

    def _search(self) -> Search[None]:
        learner, front, run = self.learner, self._front, self.run
        self.searched_at, self.searched_size = self.origin.spent, len(learner.model)
        self.searched_checks = learner.fit.checks
        if (sums := self._sums()) is None or not front.size:
            learner.trust = 0.0
            return
        self.searcher.searches += self.complete
        effort = self.searcher.searches if self.complete else 0
        known = np.array([*map(front.solution_at, range(len(front.points)))])
        weightings, expansions = _WEIGHTINGS * effort or _FEW, _EXPANSIONS * effort
        found = sums.front(known, weightings, _SWEEPS * max(effort, 1), expansions)
        new = [x for x in found if not run.seen(x)][: _MAX_TRIALS if effort else _FEW]
        self._searching = True
        for start in range(0, len(new), run.width):
            batch = [*map(self._changes, new[start : start + run.width])]
            if True in (missed := (yield from together(map(learner.check, batch)))):
                yield from learner.hunt(batch[missed.index(True)])
                break
        self._searching = False
