"""A functional ANOVA model: an effect for each variable, and for the pairs that need one."""

import math
from itertools import pairwise

import numpy as np

Term = tuple[int, ...]  # one variable or two

_ROUNDS = 6  # of adding pairs and weighing the terms anew
_MAX_SCREENED = 600  # columns of the variables whose pairs are tested
_MAX_PAIR_COLUMNS = 1000
_PENALTIES = np.geomspace(1e-7, 1e2, 28)  # relative to the mean eigenvalue
_LEAST_SCALE = 1e-3  # of a term, relative to the largest; a term at 0 could never return
_NEGLIGIBLE = 1e-3  # of the values' spread


class Anova:
    """Ridge regression in which terms with large effects are shrunk less, round by round.

    Each variable comes as a basis: a matrix with a row for each evaluation, and centred columns.
    """

    def __init__(self, bases: list[np.ndarray], values: np.ndarray) -> None:
        self._bases, self._values = bases, values - values.mean()
        self.coefficients: dict[Term, np.ndarray] = {}
        self.explained = 0.0  # the share of the variance, by generalized cross-validation
        scales: dict[Term, float] = {(v,): 1.0 for v, basis in enumerate(bases) if basis.any()}
        for done in range(_ROUNDS if scales and self._values.any() else 0):
            residuals, sizes = self._fit(scales)
            largest = max(sizes.values()) or 1
            scales = {t: math.sqrt(max(sizes[t] / largest, _LEAST_SCALE)) for t in scales}
            if done < _ROUNDS - 2 and residuals.std() > _NEGLIGIBLE * self._values.std():
                scales |= dict.fromkeys(self._needed_pairs(residuals, sizes), 0.7)

    def _columns(self, term: Term) -> np.ndarray:
        columns = self._bases[term[0]]
        if len(term) == 2:
            columns = (columns[:, :, None] * self._bases[term[1]][:, None]).reshape(
                len(columns), -1
            )
        return columns - columns.mean(axis=0)

    def _fit(self, scales: dict[Term, float]) -> tuple[np.ndarray, dict[Term, float]]:
        """The residuals, and the spread of each term's effect."""
        blocks = [scale * self._columns(term) for term, scale in scales.items()]
        design = np.hstack(blocks)
        weights, self.explained = _ridge(design, self._values)
        bounds, sizes = pairwise(np.cumsum([0, *(block.shape[1] for block in blocks)])), {}
        for (term, scale), block, ends in zip(scales.items(), blocks, bounds, strict=True):
            own = weights[slice(*ends)]
            self.coefficients[term] = scale * own.reshape([self._bases[v].shape[1] for v in term])
            sizes[term] = float((block @ own).std())
        return self._values - design @ weights, sizes

    def _needed_pairs(self, residuals: np.ndarray, sizes: dict[Term, float]) -> list[Term]:
        """The pairs whose products explain more of the residuals than chance would."""
        ranked = sorted((t for t in sizes if len(t) == 1), key=sizes.__getitem__, reverse=True)
        widths = np.array([self._bases[v].shape[1] for (v,) in ranked])
        variables = [v for (v,) in ranked[: np.cumsum(widths).searchsorted(_MAX_SCREENED, "right")]]
        if len(variables) < 2:
            return []
        # With orthonormal columns, each pair's sum of squares is nearly chi-squared by chance.
        bases = [_orthonormal(self._bases[v]) for v in variables]
        columns, freedom = np.hstack(bases), np.array([each.shape[1] for each in bases])
        squares = columns**2
        products = columns.T @ (residuals[:, None] * columns)
        scores = products**2 / (squares.T @ squares * residuals.var()).clip(1e-300)
        starts = np.cumsum(freedom) - freedom
        scores = np.add.reduceat(np.add.reduceat(scores, starts, axis=0), starts, axis=1)
        # Laurent and Massart's bound on the tail, at a level that allows for the number of pairs.
        degrees, level = np.outer(freedom, freedom), math.log(2 * len(variables) ** 2)
        margins = np.triu(scores - degrees - 2 * np.sqrt(degrees * level) - level, 1)
        room = _MAX_PAIR_COLUMNS - sum(c.size for t, c in self.coefficients.items() if len(t) == 2)
        pairs: list[Term] = []
        for i, j in sorted(np.argwhere(margins > 0).tolist(), key=lambda at: -margins[*at]):
            pair = tuple(sorted((variables[i], variables[j])))
            if pair not in sizes and (room := room - int(widths[i] * widths[j])) >= 0:
                pairs.append(pair)
        return pairs


def _orthonormal(basis: np.ndarray) -> np.ndarray:
    vectors, lengths, _ = np.linalg.svd(basis, full_matrices=False)
    return vectors[:, lengths > 1e-9 * lengths[0]]


def _ridge(design: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights under the penalty that cross-validates best, and the share that they explain."""
    rows, wide = len(values), design.shape[1] > len(values)
    squares, vectors = np.linalg.eigh(design @ design.T if wide else design.T @ design)
    kept = squares > 1e-12 * squares[-1]
    squares, vectors = squares[kept], vectors[:, kept]
    along = vectors.T @ values if wide else vectors.T @ (design.T @ values) / np.sqrt(squares)
    penalties = _PENALTIES * squares.mean()
    shrunk = penalties[:, None] / (squares + penalties[:, None])
    errors = max(values @ values - along @ along, 0) + ((shrunk * along) ** 2).sum(axis=1)
    # Counting each degree of freedom as 1.4 guards against interpolation (Kim and Gu 2004).
    left = 1 - (1 + 1.4 * (1 - shrunk).sum(axis=1)) / rows
    errors = np.where(left > 0, errors / left.clip(1e-9) ** 2, np.inf)
    best = errors.argmin() if np.isfinite(errors).any() else -1
    along = along / (squares + penalties[best])
    weights = design.T @ (vectors @ along) if wide else vectors @ (along * np.sqrt(squares))
    return weights, max(1 - float(errors[best] / (values @ values)), 0.0)
