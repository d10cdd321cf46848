"""The feature selector, in real scikit-learn."""

import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.parallel import Parallel

from linkmix.integrations import sklearn as integration
from linkmix.integrations.sklearn import FeatureSelector


def data(features=8):
    """The target depends on features 1, 4 and 6."""
    X = np.random.default_rng(0).normal(size=(60, features))
    return X, 3 * X[:, 1] - 2 * X[:, 4] + X[:, 6]


def rounded_r2(estimator, X, y):
    return round(estimator.score(X, y), 6)


def selector(**keywords):
    settings = {"cv": 2, "scoring": rounded_r2, "random_state": 0} | keywords
    return FeatureSelector(LinearRegression(), **settings)


def test_check_estimator():
    check_estimator(FeatureSelector(Ridge(), max_evaluations=3, cv=2), on_skip=None)


def test_selects_the_smallest_best_subset_in_a_pipeline():
    X, y = data()
    pipeline = make_pipeline(selector(max_evaluations=256), LinearRegression()).fit(X, y)
    assert pipeline[0].get_feature_names_out().tolist() == ["x1", "x4", "x6"]
    assert pipeline.predict(X) == pytest.approx(y)


def test_finds_features_that_only_help_together():
    X = np.random.default_rng(0).integers(0, 2, (80, 10))
    tree = DecisionTreeClassifier(random_state=0)
    fitted = FeatureSelector(tree, max_features=2, cv=2, random_state=0).fit(X, X[:, 2] ^ X[:, 7])
    assert fitted.get_support(indices=True).tolist() == [2, 7]


def test_limit_budget_and_groups():
    (X, y), groups = data(200), np.arange(60) % 3
    fitted = selector(max_features=3, max_evaluations=20, cv=GroupKFold(3)).fit(X, y, groups)
    assert 1 <= fitted.support_.sum() <= 3
    assert fitted.n_evaluations_ <= 20
    scores = cross_val_score(
        LinearRegression(), fitted.transform(X), y, groups=groups, cv=GroupKFold(3)
    )
    assert fitted.best_score_ == pytest.approx(scores.mean(), abs=1e-6)


def test_n_jobs_spreads_the_work_and_leaves_the_result(monkeypatch):
    batches = []

    class Watched(Parallel):
        def __call__(self, jobs):
            jobs = list(jobs)
            batches.append((self.n_jobs, len(jobs)))
            return super().__call__(jobs)

    monkeypatch.setattr(integration, "Parallel", Watched)
    one, two = (selector(max_evaluations=30, n_jobs=n).fit(*data(20)) for n in (1, 2))
    assert (one.best_score_, one.support_.tolist()) == (two.best_score_, two.support_.tolist())
    assert max(batches) == (2, 8)


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_mistakes():
    with pytest.raises(ValueError, match="max_features"):
        selector(max_features=0).fit(*data())
    with pytest.raises(ValueError, match="NaN"):
        selector(scoring=lambda *_: np.nan, max_evaluations=3).fit(*data())
