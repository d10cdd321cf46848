"""A model of several objectives, which values a trial by how far it may push the front."""

from collections.abc import Callable

import numpy as np

from linkmix.compiled import jit
from linkmix.history import Rows
from linkmix.space import Space
from linkmix.surrogates.acquisition import log_expected_improvement
from linkmix.surrogates.score_model import ScoreModel
from linkmix.surrogates.targets import unwarping

_NEAR = 16  # points of the front whose corners one search aims at
_MARGIN = 1.0  # of the front's range, by which the reference point lies beyond its worst values
_FRONT_SHARE = 0.4  # of the modelled rows that are kept for their rank; the others are the latest
_CONCENTRATION = 0.5  # of the random weights; below 1, they favour the ends of the front


class FrontModel(ScoreModel):
    """A Gaussian process for each objective.

    What the front leaves undominated is a union of boxes, each open upward from a corner. A trial
    is worth the greatest volume that it is expected to claim of one box.
    """

    def __init__(self, space: Space, points: Callable[[], np.ndarray]) -> None:
        """`points` gives the values of each row, signed so that greater is better."""
        super().__init__(space, points().shape[1])
        self._points = points

    def _best_rows(self, rows: Rows, capacity: int) -> np.ndarray:
        layers = _layers(self._points()[: len(rows.genes)], rows.scores[:, 0])
        return np.lexsort((-np.arange(len(layers)), layers))[: int(_FRONT_SHARE * capacity)]

    def _values(self, own: Rows) -> np.ndarray:
        return self._points()[self._chosen].T

    def _set_goal(self, own: Rows, targets: list[np.ndarray], means: np.ndarray) -> None:
        values = self._values(own)
        self._genes, self._layers = own.genes, _layers(values.T, own.scores[:, 0])
        self._places = np.transpose(targets)  # the points on the processes' scales
        self._unwarpings = [*map(unwarping, values, targets)]
        self._front = np.unique(self._places[self._layers == 0], axis=0)

    def focus(self, rng: np.random.Generator) -> np.ndarray:
        """Aim at the part of the front that random weights prefer; return the solutions there."""
        super().focus(rng)
        front, ranges = self._front, np.ptp(self._front, axis=0)
        weights = rng.dirichlet(np.full(len(ranges), _CONCENTRATION))
        regrets = (front.max(axis=0) - front) / np.where(ranges, ranges, 1)
        place = front[(weights * regrets).max(axis=1).argmin()]
        near = np.argsort(np.abs(front - place).sum(axis=1), kind="stable")[:_NEAR]
        reference = front.min(axis=0) - _MARGIN * ranges.clip(1)
        self._corners = np.unique(_corners(front, near, reference), axis=0)
        apart = np.abs(self._places - place).sum(axis=1)
        return self._genes[np.lexsort((rng.random(len(apart)), apart, self._layers))]

    def _raise_goal(self, means: np.ndarray) -> None:
        import moocore

        self._front = moocore.filter_dominated(np.vstack([self._front, means.T]), maximise=True)

    def _log_improvement(self, points: np.ndarray) -> np.ndarray:
        volumes = np.zeros((len(self._corners), len(points)))
        sides = zip(self.objectives, self._unwarpings, self._corners.T[:, :, None], strict=True)
        for process, unwarp, bounds in sides:
            means, deviations = process.predict(points)
            leads, spreads = means - bounds, self._optimism * np.tile(deviations, (len(bounds), 1))
            edges = log_expected_improvement(leads.ravel(), spreads.ravel(), 0.0)
            # Hypervolume is measured in the objectives' own units.
            usual = leads.clip(0) + spreads / 2
            slopes = (unwarp(bounds + usual) - unwarp(bounds)) / usual
            volumes += edges.reshape(leads.shape) + np.log(slopes.clip(np.finfo(float).tiny))
        return volumes.max(axis=0)


def _layers(points: np.ndarray, feasibilities: np.ndarray) -> np.ndarray:
    """Non-dominated sorting: 0 for the front. Those that violate more than the least come last."""
    import moocore

    leading = feasibilities == feasibilities.max()
    layers = len(points) + np.argsort(np.argsort(-feasibilities, kind="stable"))
    ranks = moocore.pareto_rank(np.nan_to_num(points[leading]), maximise=True)
    layers[leading] = ranks - ranks.min()
    return layers


@jit
def _corners(front: np.ndarray, chosen: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Slide down from each chosen point, an objective at a time, as far as nothing dominates."""
    objectives = len(reference)
    corners = np.empty((len(chosen) * objectives, objectives))
    for row in range(len(corners)):
        corner = corners[row]
        for k in range(objectives):
            corner[k] = front[chosen[row // objectives], k]
        for turn in range(row, row + objectives):
            k, lowest = turn % objectives, reference[turn % objectives]
            for point in front:
                above = True
                for other in range(objectives):
                    above &= other == k or point[other] > corner[other]
                if above:
                    lowest = max(lowest, point[k])
            corner[k] = lowest
    return corners
