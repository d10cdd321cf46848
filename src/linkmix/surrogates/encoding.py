"""Solutions as points, between which a Gaussian process measures distances."""

import numpy as np

from linkmix.space import Space

_MANY_VALUES = 16  # in a space of bare sizes, so many are often ordered; the fit can tell
_DENSE = 32  # ordered values; more lie so close that they need no label
_MAX_FEATURES = 8  # of one variable; a few hundred rows cannot weigh more
_LABEL_SHARE = 0.3  # of a described variable's distance that its description does not explain
_ORDER_SHARE = 0.6  # of an ordered variable's; its values are more alike than unrelated ones
_DENSE_SHARE = 1.2  # of a dense one's, whose best value often lies in a narrow valley
_ARC = np.pi  # the angle that a coordinate's range is bent to


class Encoding:
    """A variable has *traits*: a label, which says only whether two values are the same, and
    coordinates, such as its position in a range.

    A label is one column of whole numbers. A coordinate is two columns, of a point on an arc of
    diameter 1; the additive part of a process can then bend along it, and is positive definite.
    So one formula serves all: along a column, the distance is the squared difference, at most 1.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        movable = np.flatnonzero(space.sizes > 1).tolist()
        coordinates = {v: _coordinates(space, v) for v in movable}
        self.dense = space.ordered & (space.sizes > _DENSE)
        labelled = [v for v in movable if not self.dense[v]]
        described = [v for v in movable for _ in coordinates[v]]
        arcs = [_on_arc(each) for v in movable for each in coordinates[v]]
        self.owner = np.array(labelled + described, np.intp)  # each trait's variable
        self.trait = np.arange(len(self.owner)).repeat([1] * len(labelled) + [2] * len(arcs))
        weights = [
            (_LABEL_SHARE if coordinates[v] else 1) / (1 - 1 / space.sizes[v]) for v in labelled
        ]
        for v, arc in zip(described, arcs, strict=True):
            share = _DENSE_SHARE if self.dense[v] else _ORDER_SHARE
            weights.append(share / len(coordinates[v]) / (2 * arc.var(axis=1).sum()))
        # With these weights of the traits, two random solutions are about 1 apart.
        self.weights = np.array(weights) / max(len(movable), 1)
        self._variable, self._labels = self.owner[self.trait], len(labelled)
        tables = [column for arc in arcs for column in arc]
        self._table = np.concatenate([np.empty(0), *tables])
        self._offsets = np.cumsum([0, *map(len, tables)])[:-1]
        # An inactive variable has a label of its own, and lies in the middle of its range.
        self._inactive = np.array([-1] * len(labelled) + [*_on_arc(np.array(0.5))] * len(arcs))

    def __call__(self, genes: np.ndarray) -> np.ndarray:
        """The points of solutions, one a row."""
        columns = genes.take(self._variable, axis=1)
        points = columns.astype(float)
        if len(self._table):
            points[:, self._labels :] = self._table[columns[:, self._labels :] + self._offsets]
        if self.space.conditional:
            np.copyto(points, self._inactive, where=~self.space.active(genes)[:, self._variable])
        return points


def _on_arc(positions: np.ndarray) -> np.ndarray:
    return np.array([np.cos(_ARC * positions), np.sin(_ARC * positions)]) / 2


def _coordinates(space: Space, variable: int) -> list[np.ndarray]:
    """What is known about a variable's values: for each property, where they lie from 0 to 1."""
    size, features = space.sizes[variable], space.features(variable)
    if size == 2:
        return []
    if space.variables is None:
        return [np.linspace(0, 1, size)] if size > _MANY_VALUES else []
    known = [space.positions(variable)] if space.ordered[variable] else []
    return known if features is None else known + _scaled(features)


def _scaled(features: np.ndarray) -> list[np.ndarray]:
    """The features that vary, or their principal components if there are many."""
    features = features / np.maximum(np.abs(features).max(axis=0), np.finfo(float).tiny)
    features = features[:, np.ptp(features, axis=0) > 0]
    if features.shape[1] > _MAX_FEATURES:
        standard = (features - features.mean(axis=0)) / features.std(axis=0)
        components, sizes, _ = np.linalg.svd(standard, full_matrices=False)
        features = components[:, sizes > sizes[0] / 10][:, :_MAX_FEATURES]
    return [(each - each.min()) / np.ptp(each) for each in features.T]
