"""A scikit-learn feature selector that searches subsets by their cross-validated score."""

from typing import Any, Self

import numpy as np

from linkmix.api import maximize
from linkmix.errors import InputError, require, whole_number

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

Subset = tuple[int, ...]


class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Selects the features with which `estimator` has the best cross-validated score.

    `batch_size` subsets are scored at a time, over `n_jobs` processes, so the selection does not
    depend on `n_jobs`. Fitting sets `support_`, `best_score_` and `n_evaluations_`.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        max_features: int | None = None,
        max_evaluations: int = 500,
        scoring: Any = None,
        cv: Any = 5,
        algorithm: Any = "auto",
        batch_size: int = 8,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.max_features = max_features
        self.max_evaluations = max_evaluations
        self.scoring = scoring
        self.cv = cv
        self.algorithm = algorithm
        self.batch_size = batch_size
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Search the subsets. `groups` goes to the cross-validation splitter."""
        allow_nan = get_tags(self).input_tags.allow_nan
        X = validate_data(self, X, accept_sparse="csc", ensure_all_finite=not allow_nan)
        # Split once, so that every subset meets the same folds.
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        scores = self._search(X, y, list(splitter.split(X, y, groups)))
        scored = [subset for subset, score in scores.items() if subset and not np.isnan(score)]
        if not scored:
            raise InputError("the score of every subset of the features was NaN")
        best = max(scored, key=lambda subset: (scores[subset], -len(subset)))
        self.support_ = np.isin(np.arange(X.shape[1]), best)
        self.best_score_, self.n_evaluations_ = scores[best], len(scores) - 1
        return self

    def _search(self, X: Any, y: Any, folds: list) -> dict[Subset, float]:
        coding = _Coding(X.shape[1], self.max_features)
        scores: dict[Subset, float] = {(): -np.inf}

        def evaluate(solutions: np.ndarray) -> list[float]:
            subsets = [coding.subset(x) for x in solutions]
            new = [subset for subset in dict.fromkeys(subsets) if subset not in scores]
            jobs = (
                delayed(_score)(self.estimator, X, y, subset, folds, self.scoring) for subset in new
            )
            scores.update(zip(new, parallel(jobs), strict=True))
            return [scores[subset] for subset in subsets]

        # Not NumPy's global generator, which scikit-learn would use for None.
        state = self.random_state
        seed = None if state is None else int(check_random_state(state).randint(2**31 - 1))
        with Parallel(self.n_jobs) as parallel:
            maximize(
                evaluate,
                coding.sizes,
                x0=coding.start,
                algorithm=self.algorithm,
                max_evaluations=self.max_evaluations,
                vectorized=True,
                batch_size=self.batch_size,
                seed=seed,
                progress=False,
            )
        return scores

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags


class _Coding:
    """A bit for each feature or, under a limit, that many slots that each hold a feature or none.

    Slots make every solution feasible. As a constraint, a limit of 5 in 1000 would spend the
    budget on subsets that are too large.
    """

    def __init__(self, features: int, limit: int | None) -> None:
        slots = features if limit is None else whole_number("max_features", limit, 1)
        self.features, self.bits = features, slots >= features
        self.sizes = [2] * features if self.bits else [features + 1] * slots
        self.start = np.ones(features, int) if self.bits else np.arange(slots)

    def subset(self, x: np.ndarray) -> Subset:
        chosen = np.flatnonzero(x) if self.bits else np.unique(x[x < self.features])
        return tuple(chosen.tolist())


def _score(estimator: Any, X: Any, y: Any, subset: Subset, folds: list, scoring: Any) -> float:
    columns = X[:, list(subset)]
    scores = cross_val_score(estimator, columns, y, cv=folds, scoring=scoring, error_score="raise")
    return float(scores.mean())
