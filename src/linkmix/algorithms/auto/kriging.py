"""Kriging: a Gaussian process picks the first few hundred trials on a rugged landscape."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Search
from linkmix.space import GENE

_MAX_CHANGES = 2048
_POINTS = 256  # the best solutions seen, which the process is fitted to
_CANDIDATES = 128
_NUGGET = 0.06  # the share of the variance that no neighbour explains
_OPTIMISM = 2.5  # standard deviations


class Kriging:
    """Of many mutated crosses of good solutions, it tries those with the best upper bound."""

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.run = incumbent, incumbent.run
        self.hope = 12.0  # halves whenever the candidates had all been evaluated

    @property
    def weight(self) -> float:
        if len(self.incumbent.value) > _MAX_CHANGES:
            return 0.0
        return self.hope / (1 + (self.run.evaluations / 200) ** 3)

    def step(self) -> Search[bool]:
        run, rng = self.run, self.run.rng
        elite = self.incumbent.elite()[:_POINTS]
        first, second = elite[rng.integers(0, 1 + len(elite) // 10, (2, _CANDIDATES))]
        crosses = np.where(rng.integers(0, 2, first.shape, bool), first, second)
        mutated = rng.random(first.shape) < rng.uniform(0, 16 / run.length, (_CANDIDATES, 1))
        candidates = np.where(mutated, rng.integers(0, run.sizes, first.shape), crosses)
        order = np.argsort(-self._upper_bounds(elite, candidates))
        chosen = candidates[order[: min(2 + run.evaluations // 100, 16)]].astype(GENE)
        self.hope /= 2 if all(map(run.seen, chosen)) else 1
        return (yield from self.incumbent.attempt(chosen))

    def _upper_bounds(self, ranked: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """Only ranks are fitted, and similarity falls with the number of differing variables."""
        from scipy.linalg import solve_triangular

        count, solutions = len(ranked), np.vstack([ranked, candidates])
        made = np.zeros((len(solutions), len(self.incumbent.value)), np.float32)
        np.put_along_axis(made, solutions + self.incumbent.first, 1, axis=1)
        distances = 1 - (made[:count] @ made.T).astype(float) / self.run.length
        known, cross = np.split(np.exp(-2 * distances), [count], axis=1)
        shares = (np.arange(count) + 0.5) / count
        sides = np.column_stack([np.log((1 - shares) / shares), np.ones(count), cross])
        root = np.linalg.cholesky(known + _NUGGET * np.eye(count))
        whitened = solve_triangular(root, sides, lower=True, check_finite=False)
        targets, ones, cross = whitened[:, 0], whitened[:, 1], whitened[:, 2:]
        targets = targets - ones * (targets @ ones) / (ones @ ones)
        variances = np.mean(targets**2) * (1 - (cross**2).sum(axis=0)).clip(0)
        bounds = targets @ cross + _OPTIMISM * np.sqrt(variances)
        return np.where(distances[:, count:].min(axis=0) > 0, bounds, -np.inf)
