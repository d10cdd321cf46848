"""What is cheaply known about features: three orders of them, each with the most useful first."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.preprocessing import OneHotEncoder, normalize

_SCREENED = 2000  # columns that the joint rankings look at; the others follow by their own merit
_GREEDY_STEPS = 64
_TREES = 60
_FOREST_ROWS = 2000  # for each tree
_LAST_FOREST = 30  # columns, below which a forest needs no screening by another
_FOLDS = 5  # in which categories are turned into numbers
_TINY = 1e-9


class Rankings:
    """Ranks the features on some of the rows, so that the other rows can judge the ranking."""

    def __init__(self, X: Any, y: Any, weights: Any, classes: bool, seed: int | None) -> None:
        rows, self._seed = X.shape[0], seed
        self._weights = np.ones(rows) if weights is None else np.asarray(weights, float)
        self._targets = None if y is None else _targets(y, classes)
        self._columns, self._owners = _numbers(X, self._targets)

    def on(self, rows: np.ndarray, thorough: bool = True) -> list[np.ndarray]:
        """The order by each feature alone and, if `thorough`, a linear and a nonlinear one."""
        if self._targets is None:
            return [np.arange(self._owners.max() + 1)] * (3 if thorough else 1)
        X, Y, weights = self._columns[rows], self._targets[rows], self._weights[rows]
        weights = weights / (weights.sum() or 1)
        Y = Y - weights @ Y
        orders = [alone := _by_correlation(X, Y, weights)]
        if thorough:
            screened = X[:, alone[:_SCREENED]]
            screened = screened.toarray() if sparse.issparse(screened) else screened
            joint = _by_least_squares(screened, Y, weights), self._by_forest(screened, Y, weights)
            orders += [np.append(alone[order], alone) for order in joint]
        return [pd.unique(self._owners[order]) for order in orders]

    def _by_forest(self, X: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Importance in extra trees, which see interactions once few useless columns are left."""
        order, left = np.arange(X.shape[1]), X.shape[1]
        rows = np.random.default_rng(self._seed).permutation(len(X))[:_FOREST_ROWS]
        while True:
            share = 0.5 if left <= _LAST_FOREST else min(_LAST_FOREST / left, 0.5)
            forest = ExtraTreesRegressor(
                _TREES, max_features=share, min_samples_leaf=3, random_state=self._seed
            )
            forest.fit(X[np.ix_(rows, order[:left])], Y[rows].squeeze(), weights[rows] + _TINY)
            order[:left] = order[np.argsort(-forest.feature_importances_, kind="stable")]
            if left <= _LAST_FOREST:
                return order
            left = max(left // 8, _LAST_FOREST)


def _by_correlation(X: Any, Y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The order of the F-test, for weighted rows and for sparse columns too."""
    if not sparse.issparse(X):
        X = X - weights @ X
    squares = X.multiply(X) if sparse.issparse(X) else X * X
    variances = squares.T @ weights - (X.T @ weights) ** 2
    explained = ((X.T @ (Y * weights[:, None])) ** 2).sum(1)
    varies = variances > _TINY * (squares.T @ weights)
    return np.argsort(-explained * varies / np.where(varies, variances, 1), kind="stable")


def _by_least_squares(X: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Forward selection: each column explains most of what the earlier ones leave."""
    root, order = np.sqrt(weights)[:, None], []
    X, Y = normalize((X - weights @ X) * root, axis=0), Y * root
    for _ in range(min(_GREEDY_STEPS, X.shape[1], len(X) // 3)):
        # The constant keeps a near copy of an earlier column from being taken for its noise.
        lengths = np.einsum("ij,ij->j", X, X)
        gains = ((X.T @ Y) ** 2).sum(1) / (lengths + 0.01)
        if not lengths[best := int(gains.argmax())] > _TINY:
            break
        order.append(best)
        X = X - np.outer(X[:, best], X[:, best] @ X / lengths[best])
    return np.array(order, int)


def _targets(y: Any, classes: bool) -> np.ndarray:
    """A column for each output or class, scaled so that each counts alike."""
    y = y.toarray() if sparse.issparse(y) else np.asarray(y)
    y = y.reshape(len(y), -1)
    if not classes and y.dtype.kind in "biuf":
        return y / np.where(y.std(0) > 0, y.std(0), 1)
    indicators = OneHotEncoder(drop="if_binary", sparse_output=False).fit_transform(y.astype(str))
    return indicators / np.sqrt(indicators.mean(0))


def _numbers(X: Any, targets: np.ndarray | None) -> tuple[Any, np.ndarray]:
    """The features as finite numbers, and the feature that each column of those stands for."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=float, copy=True)
        X.data[~np.isfinite(X.data)] = 0
        return X, np.arange(X.shape[1])
    frame = pd.DataFrame(X).infer_objects()
    numeric = np.array([pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes])
    numbers = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
    known = np.isfinite(numbers)
    means = np.where(known, numbers, 0).sum(0) / np.maximum(known.sum(0), 1)
    columns, owners = [np.where(known, numbers, means)], [np.flatnonzero(numeric)]
    text = np.flatnonzero(~numeric)
    for target in np.zeros((1, len(frame))) if targets is None else targets.T:
        columns += [_mean_targets(frame.iloc[:, i], target) for i in text]
        owners.append(text)
    return np.column_stack(columns), np.concatenate(owners)


def _mean_targets(categories: pd.Series, target: np.ndarray) -> np.ndarray:
    """For each row, its category's mean target in other folds, so that no row reveals its own."""
    codes, distinct = pd.factorize(categories, use_na_sentinel=False)
    means, folds = np.empty(len(codes)), np.arange(len(codes)) % _FOLDS
    for fold in range(_FOLDS):
        own, others = folds == fold, folds != fold
        sums = np.bincount(codes[others], (target - target.mean())[others], len(distinct))
        means[own] = (sums / (np.bincount(codes[others], None, len(distinct)) + 1))[codes[own]]
    return means
