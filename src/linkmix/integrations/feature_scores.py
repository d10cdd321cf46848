"""An estimator's cross-validated scores on subsets of the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing  # public, despite its name

Subset = tuple[int, ...]


class Scores(NamedTuple):
    """The score in each fold, or NaNs and the error that a fit raised."""

    folds: np.ndarray
    error: Exception | None = None

    @property
    def mean(self) -> float:
        return float(self.folds.mean())


@dataclass(frozen=True)
class CrossValidation:
    """Unlike `cross_val_score`, it can give each fold a subset of its own."""

    estimator: Any
    X: Any
    y: Any
    folds: list[tuple[np.ndarray, np.ndarray]]
    scorer: Any
    fit_params: dict[str, Any]
    score_params: dict[str, Any]

    def __call__(self, subsets: Sequence[Subset]) -> Scores:
        try:
            pairs = zip(subsets, self.folds, strict=True)
            return Scores(np.array([self._score(subset, *fold) for subset, fold in pairs], float))
        except Exception as error:
            return Scores(np.full(len(self.folds), np.nan), error)

    def _score(self, subset: Subset, train: np.ndarray, test: np.ndarray) -> float:
        X, estimator = _safe_indexing(self.X, list(subset), axis=1), clone(self.estimator)
        if isinstance(X, pd.DataFrame):
            _forget_columns(estimator, set(self.X.columns) - set(X.columns))
        estimator.fit(*self._data(X, train), **self._params(self.fit_params, train))
        return self.scorer(estimator, *self._data(X, test), **self._params(self.score_params, test))

    def _data(self, X: Any, rows: np.ndarray) -> list:
        return [_safe_indexing(each, rows) for each in (X, self.y) if each is not None]

    def _params(self, params: dict[str, Any], rows: np.ndarray) -> dict[str, Any]:
        """Metadata with an entry for each row is split with the rows."""
        count = self.X.shape[0]
        by_row = {name for name, value in params.items() if _length(value) == count}
        return params | {name: _safe_indexing(params[name], rows) for name in by_row}


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)


def column_transformer(estimator: Any) -> ColumnTransformer | None:
    """The ColumnTransformer with which a pipeline begins, if it does."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[0][1]
    return estimator if isinstance(estimator, ColumnTransformer) else None


def _forget_columns(estimator: Any, dropped: set) -> None:
    """Let a pipeline that names its columns do without some."""

    def remaining(columns: Any) -> Any:
        if isinstance(columns, str):
            return [] if columns in dropped else columns
        named = isinstance(columns, list | tuple | pd.Index | np.ndarray)
        return [each for each in columns if each not in dropped] if named else columns

    if first := column_transformer(estimator):
        first.transformers = [(name, step, remaining(on)) for name, step, on in first.transformers]
