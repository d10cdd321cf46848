"""A scikit-learn feature selector that searches subsets by their cross-validated score."""

import inspect
import warnings
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from linkmix.errors import InputError, require, whole_number

require("sklearn", "sklearn")

from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from linkmix.integrations.feature_rankings import Rankings
from linkmix.integrations.feature_scores import CrossValidation, Scores, column_transformer
from linkmix.integrations.feature_search import SubsetSearch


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
        max_evaluations: int | None = None,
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

    def fit(self, X: Any, y: Any = None, groups: Any = None, **params: Any) -> Self:
        """Search the subsets. `groups` goes to the splitter, and `params` to the estimator."""
        validation = self._cross_validation(self._checked(X), y, groups, params)
        search, found = self._search(validation)
        errors = [each.error for each in search.scores.values() if each.error]
        if found is None:
            raise errors[0] if errors else InputError("the score of every subset tried was NaN")
        if errors:
            count = f"{len(errors)} of {len(search.scores)}"
            message = f"{count} subsets could not be fitted, and rank last: {errors[0]!r:.300}"
            warnings.warn(message, FitFailedWarning, stacklevel=2)
        self.support_ = np.isin(np.arange(search.features), found[0])
        self.best_score_, self.n_evaluations_ = found[1], len(search.scores)
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns. Where their names or types matter, they stay a DataFrame."""
        if not self._needs_frame(X):
            return super().transform(X)
        support = self.get_support()
        return validate_data(self, X, skip_check_array=True, reset=False).loc[:, support]

    def _needs_frame(self, X: Any) -> bool:
        if not isinstance(X, pd.DataFrame):
            return False
        numeric = all(map(pd.api.types.is_numeric_dtype, X.dtypes))
        return not numeric or column_transformer(self.estimator) is not None

    def _checked(self, X: Any) -> Any:
        if self._needs_frame(X):
            return validate_data(self, X, skip_check_array=True)
        return validate_data(
            self,
            X,
            accept_sparse="csc",
            dtype=None if isinstance(self.estimator, Pipeline) else "numeric",
            ensure_all_finite=not get_tags(self).input_tags.allow_nan,
        )

    def _cross_validation(self, X: Any, y: Any, groups: Any, params: dict) -> CrossValidation:
        _, y = indexable(X, y)
        scorer, grouped = self._scorer(), {} if groups is None else {"groups": groups}
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params, **grouped)
            to_fit, to_score = routed.estimator.fit, routed.scorer.score
            grouped = routed.splitter.split
        else:  # as in GridSearchCV, the weights also go to a scorer that takes them
            weighted = "sample_weight" in params and _takes_weights(scorer)
            to_fit, to_score = (
                params,
                {"sample_weight": params["sample_weight"]} if weighted else {},
            )
        # Split once, so that every subset meets the same folds.
        folds = list(self._splitter(y).split(X, y, **grouped))
        return CrossValidation(self.estimator, X, y, folds, scorer, dict(to_fit), dict(to_score))

    def _search(self, validation: CrossValidation) -> tuple[SubsetSearch, Any]:
        rows, features = validation.X.shape
        limit, budget = (
            None if (given := getattr(self, name)) is None else whole_number(name, given, 1)
            for name in ("max_features", "max_evaluations")
        )
        width = whole_number("batch_size", self.batch_size, 1)
        # Not NumPy's global generator, which scikit-learn would use for None.
        state = np.random.RandomState() if self.random_state is None else self.random_state
        seed = int(check_random_state(state).randint(2**31 - 1))
        weights = (validation.fit_params | validation.score_params).get("sample_weight")
        classes = is_classifier(self.estimator)
        rankings = Rankings(validation.X, validation.y, weights, classes, seed)

        def score(candidates: list) -> list[Scores]:
            batches = (candidates[i : i + width] for i in range(0, len(candidates), width))
            return [*chain(*(parallel(map(delayed(validation), batch)) for batch in batches))]

        training = [train for train, _ in validation.folds]
        search = SubsetSearch(score, training, features, min(limit or features, features), budget)
        with Parallel(self.n_jobs) as parallel:
            options = {"algorithm": self.algorithm, "batch_size": width, "seed": seed}
            return search, search.run(rankings, rows, **options)

    def _scorer(self) -> Any:
        return check_scoring(self.estimator, self.scoring)

    def _splitter(self, y: Any = None) -> Any:
        return check_cv(self.cv, y, classifier=is_classifier(self.estimator))

    def get_metadata_routing(self) -> MetadataRouter:
        """`fit` passes metadata on to the estimator, the scorer and the splitter."""
        router = MetadataRouter(owner=type(self).__name__)
        for name, part, method in (
            ("estimator", self.estimator, "fit"),
            ("scorer", self._scorer(), "score"),
            ("splitter", self._splitter(), "split"),
        ):
            mapping = MethodMapping().add(caller="fit", callee=method)
            router.add(method_mapping=mapping, **{name: part})
        return router

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        # A pipeline may impute, which its own tags do not say.
        imputes = isinstance(self.estimator, Pipeline)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan or imputes
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags


def _takes_weights(scorer: Any) -> bool:
    if hasattr(scorer, "_accept_sample_weight"):  # scikit-learn's own, from 1.7 on
        return scorer._accept_sample_weight()
    return "sample_weight" in inspect.signature(scorer).parameters
