"""The moves that work on a front."""

import numpy as np

from linkmix.algorithms.auto.diagnosis.cubes import diagnose
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.kriging import Kriging
from linkmix.algorithms.auto.pareto.probing import FrontProbing
from linkmix.algorithms.auto.policy import Move
from linkmix.algorithms.auto.portfolio import Portfolio
from linkmix.algorithms.mo_gomea import MOGOMEA
from linkmix.engine import Run, Search, evaluate
from linkmix.history.front import Front
from linkmix.linkage import Model
from linkmix.space.moves import mutate
from linkmix.surrogates import FrontModel

_CROSSED = 0.3  # the share of the variations that begin as a cross of two neighbours on the front
_NEIGHBOURS = 3  # that a point has there, itself included
_LAST_CHANGE = 0.5  # the probability that a variation makes no further change


class FrontPortfolio(Portfolio):
    """As for one objective, kriging leads unless the objectives seem to be exact sums."""

    @property
    def _front(self) -> Front:
        assert self.run.history.front is not None
        return self.run.history.front

    def _kriging(self) -> Kriging:
        return FrontKriging(self.run, self._front)

    def _moves(self, incumbent: Incumbent) -> Search[list[Move]]:
        run, front = self.run, self._front
        if self._uses("probing") and not run.space.rules:
            diagnosis = yield from diagnose(origin := Origin(incumbent))
            if diagnosis and diagnosis.link.exponent == 1:  # a link holds for the blend alone
                probing = FrontProbing(origin, diagnosis, front)
                yield from probing.start()
                self.policy.add_model(probing)
        return [Variation(run, front), ClusterMixing(run, front, self.model)]


class FrontKriging(Kriging):
    """Kriging with a process for each objective. Each new point of the front is a gain."""

    def __init__(self, run: Run, front: Front) -> None:
        super().__init__(run)
        self.model, self._front = FrontModel(run.space, run.history.points), front

    def _record(self) -> tuple:
        return (self._front.changed_at,)


class Variation:
    """Changes a few variables of a solution on the front, as GSEMO does."""

    weight = 1.0

    def __init__(self, run: Run, front: Front) -> None:
        self._run, self._front = run, front

    def step(self) -> Search[bool]:
        before = self._front.changed_at
        yield from evaluate(self._varied() if self._front.size else self._run.sample(1))
        return self._front.changed_at != before

    def _varied(self) -> np.ndarray:
        run, front, rng = self._run, self._front, self._run.rng
        point = int(rng.integers(len(front.points)))
        x = parent = front.solution_at(point)
        if crossed := rng.random() < _CROSSED:
            other = front.solution_at(rng.choice(front.nearest(point, _NEIGHBOURS)))
            x = np.where(rng.random(len(x)) < 0.5, x, other)
        x = mutate(run.space, x, int(rng.geometric(_LAST_CHANGE)) - crossed, rng)
        return run.repair(x[None], parent)


class ClusterMixing:
    """MO-GOMEA, a generation at a time. It finds groups of variables that no model has."""

    def __init__(self, run: Run, front: Front, model: Model) -> None:
        self._run, self._front = run, front
        self._generations = MOGOMEA(model=model).generations(run, front)
        self.weight, self.cost = 1.0, float(run.length)

    def step(self) -> Search[bool]:
        before, self.weight = self._front.changed_at, 0.0  # generations cannot overlap
        self._run.linkage.mixed = yield from next(self._generations)
        self.weight = 1.0
        return self._front.changed_at != before
