"""A model of whole scores, which follows a growing history."""

import numpy as np
from scipy.special import log_ndtr

from linkmix.history import Rows
from linkmix.space import GENE, Space
from linkmix.surrogates.acquisition import log_expected_improvement
from linkmix.surrogates.algebra import coarse
from linkmix.surrogates.encoding import Encoding
from linkmix.surrogates.process import GaussianProcess
from linkmix.surrogates.targets import BENDS, warped, with_limit

_GROWTH = 0.2  # of the rows before the next fit; fitting more often gained nothing
_STEPS, _FIRST_STEPS = 4, 16  # of a fit that goes on from the last one, and of one that cannot
_BEST_SHARE = 0.25  # of the rows that are kept for their scores; the others are the latest
_ENOUGH_TO_BEND = 12  # rows
_MAX_CONSTRAINTS = 4  # with a process each; any further ones share the last
_OPTIMISM = 1.2  # widens the deviations, which ignore that the hyperparameters are uncertain
_WHIM = 2.5  # each search scales that by up to this factor, since no one value suits all objectives


class ScoreModel:
    """One Gaussian process for the value, and one for each constraint.

    A failure counts as the worst value. Repeats of a solution are rows like any other, so their
    spread tells the noise.
    """

    def __init__(self, space: Space, objectives: int = 1) -> None:
        self.encoding = Encoding(space)
        self.objectives = [GaussianProcess(self.encoding) for _ in range(objectives)]
        self._bends = [BENDS[0]] * objectives
        self.ranked = np.empty((0, len(space)), GENE)  # the modelled solutions, best first
        self._constraints: list[GaussianProcess] = []
        self._limits: list[float] = []
        self._chosen = np.empty(0, np.intp)  # the modelled rows
        self._read = self._fit_at = 0  # numbers of rows
        self._feasible = False  # whether some modelled solution is
        self._best = 0.0  # the value to beat, on the process's scale
        self._optimism = _OPTIMISM

    def update(self, rows: Rows, capacity: int) -> None:
        """Follow the history, of which about `capacity` rows are modelled. Beliefs are dropped."""
        count, modelled = len(rows.genes), len(self._chosen)
        new = np.arange(self._read, count)
        feasibilities = rows.scores[self._read :, 0].tolist()
        constrained = bool(self._constraints) or any(-np.inf < each < 0 for each in feasibilities)
        refit = count >= self._fit_at or constrained != bool(self._constraints)
        self._chosen = (
            self._choose(rows, capacity) if refit else np.concatenate([self._chosen, new])
        )
        own = rows.select(self._chosen)
        values = self._values(own)
        targets = [warped(*pair)[0] for pair in zip(values, self._bends, strict=True)]
        if constrained:
            excesses, limits = zip(*map(with_limit, _excesses(own)), strict=True)
            targets, self._limits = [*targets, *excesses], list(limits)
        if refit or len(targets) != len(self._processes):
            self._fit(own.genes, targets, _STEPS if count < 2 * self._read + 8 else _FIRST_STEPS)
            self._fit_at, modelled = count + int(_GROWTH * min(count, 2 * capacity)), 0
        self._read, points = count, self.encoding(own.genes[modelled:])
        for process in self._processes:
            process.count = modelled
            process.add(points)
        if refit and count >= _ENOUGH_TO_BEND:
            for k, process in enumerate(self.objectives):
                self._bends[k], targets[k] = _likeliest_warping(process, values[k])
        means = [each.observe(y) for each, y in zip(self._processes, targets, strict=True)]
        self._feasible = own.scores[:, 0].max() == 0 or not constrained
        self._set_goal(own, targets[: len(values)], means[0])

    def _choose(self, rows: Rows, capacity: int) -> np.ndarray:
        """The rows to model: the best, and then the latest."""
        priority = np.arange(len(rows.genes))
        if len(priority) <= capacity:
            return priority
        priority[self._best_rows(rows, capacity)] = len(priority)
        return np.sort(np.argsort(priority, kind="stable")[-capacity:])

    def _best_rows(self, rows: Rows, capacity: int) -> np.ndarray:
        return np.lexsort(-rows.scores.T[::-1])[: int(_BEST_SHARE * capacity)]

    def _values(self, own: Rows) -> np.ndarray:
        """Each objective's values in the modelled rows."""
        return own.scores.T[1:]

    def _set_goal(self, own: Rows, targets: list[np.ndarray], means: np.ndarray) -> None:
        """`means` are the first objective's, which leave out the noise."""
        order = np.lexsort((-coarse(means), -own.scores[:, 0]))
        self.ranked, self._best = own.genes[order], means[order[0]]

    def _raise_goal(self, means: np.ndarray) -> None:
        self._best = means.max(initial=self._best)

    def focus(self, rng: np.random.Generator) -> np.ndarray:
        """Begin a search for a trial. Return the solutions to search around, best first."""
        self._optimism = _OPTIMISM * _WHIM ** rng.uniform(-1, 1)
        return self.ranked

    @property
    def _processes(self) -> list[GaussianProcess]:
        return [*self.objectives, *self._constraints]

    def _fit(self, genes: np.ndarray, targets: list[np.ndarray], steps: int) -> None:
        more = [GaussianProcess(self.encoding) for _ in targets[len(self._processes) :]]
        self._constraints = (self._constraints + more)[: len(targets) - len(self.objectives)]
        points = self.encoding(genes)
        for process, values in zip(self._processes, targets, strict=True):
            process.fit(points, values, steps)
            process.clear(len(points) + len(points) // 2)

    def believe(self, genes: np.ndarray) -> None:
        """Suppose that these solutions score as predicted, so that later choices differ."""
        points = self.encoding(genes)
        if self._feasible:
            means = np.array([process.predict(points)[0] for process in self.objectives])
            self._raise_goal(means[:, self._log_feasibility(points) > np.log(0.5)])
        for process in self._processes:
            process.add(points)

    def worth(self, genes: np.ndarray) -> np.ndarray:
        """The logarithm of each solution's expected improvement, if it is feasible, times the
        probability of that. Until one solution is feasible, only the probability counts."""
        points = self.encoding(genes)
        if not self._feasible:
            return self._log_feasibility(points)
        worth = self._log_improvement(points)
        return worth + self._log_feasibility(points) if self._constraints else worth

    def _log_improvement(self, points: np.ndarray) -> np.ndarray:
        means, deviations = self.objectives[0].predict(points)
        return log_expected_improvement(means, self._optimism * deviations, self._best)

    def _log_feasibility(self, points: np.ndarray) -> np.ndarray:
        total = np.zeros(len(points))
        for process, limit in zip(self._constraints, self._limits, strict=True):
            means, deviations = process.predict(points)
            total += log_ndtr((limit - means) / np.hypot(deviations, process.noise))
        return total


def _likeliest_warping(process: GaussianProcess, values: np.ndarray) -> tuple[float, np.ndarray]:
    """The bend under which the process explains the values best, and their scores under it."""
    warpings = {bend: warped(values, bend) for bend in BENDS}
    fits = {bend: process.log_likelihood(y) + credit for bend, (y, credit) in warpings.items()}
    bend = max(fits, key=fits.__getitem__)
    return bend, warpings[bend][0]


def _excesses(rows: Rows) -> list[np.ndarray]:
    """The constraints' values, a column at a time. Where rows lack them, the violation serves."""
    columns = rows.constraints[:, ~np.isnan(rows.constraints).all(axis=0)]
    failed = rows.scores[:, 0] == -np.inf
    if not columns.size or np.isnan(columns[~failed]).any():
        return [-rows.scores[:, 0]]
    own, shared = np.split(columns, [min(columns.shape[1], _MAX_CONSTRAINTS) - 1], axis=1)
    return [*own.T, shared.max(axis=1)]
