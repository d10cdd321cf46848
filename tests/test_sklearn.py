"""The feature selector, in real scikit-learn."""

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("sklearn")

from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.parallel import Parallel

from linkmix.integrations import sklearn as integration
from linkmix.integrations.feature_rankings import Rankings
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


def two_populations():
    """The rows that have weight follow feature 0, and the many others feature 1."""
    X, weights = np.random.default_rng(0).normal(size=(80, 4)), np.arange(80) % 4 == 0
    return X, np.where(weights, X[:, 0], 3 * X[:, 1]), weights.astype(float)


def test_weights_reach_the_estimator_and_the_scorer():
    X, y, weights = two_populations()
    chosen = selector(scoring="r2", max_features=1)
    assert chosen.fit(X, y).get_support(indices=True).tolist() == [1]
    assert chosen.fit(X, y, sample_weight=weights).get_support(indices=True).tolist() == [0]
    assert chosen.best_score_ == pytest.approx(1)


def test_metadata_is_routed_through_a_pipeline():
    X, y, weights = two_populations()
    with config_context(enable_metadata_routing=True):
        model = LinearRegression().set_fit_request(sample_weight=True)
        model.set_score_request(sample_weight=True)
        chosen = FeatureSelector(model, max_features=1, cv=GroupKFold(2), random_state=0)
        make_pipeline(chosen, model).fit(X, y, sample_weight=weights, groups=np.arange(80) // 40)
        assert chosen.get_support(indices=True).tolist() == [0]
        assert chosen.best_score_ == pytest.approx(1)
        with pytest.raises(ValueError, match="sample_weight"):  # nothing has asked for it
            selector(scoring=None).fit(X, y, sample_weight=weights)


def test_subsets_that_cannot_be_fitted_rank_last():
    class NeedsFour(LinearRegression):
        def fit(self, X, y):
            if X.shape[1] < 4:
                raise ArithmeticError("too few")
            return super().fit(X, y)

    with pytest.warns(FitFailedWarning, match="too few"):
        fitted = selector().set_params(estimator=NeedsFour()).fit(*data())
    assert {1, 4, 6} < set(fitted.get_support(indices=True))
    with pytest.raises(ArithmeticError, match="too few"):
        selector(max_features=3).set_params(estimator=NeedsFour()).fit(*data())


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_forty_thousand_features(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 40_000)) * (rng.random((60, 40_000)) < 0.05)
    X[:, 39_999] = y = rng.normal(size=60)
    fitted = selector(max_features=3, max_evaluations=12).fit(kind(X), y)
    assert fitted.get_support(indices=True).tolist() == [39_999]


@pytest.mark.parametrize("text", [make_column_selector(dtype_exclude="number"), ["tint", "shop"]])
def test_a_data_frame_with_text_and_gaps(text):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(90, 8)), columns=[*"abcdefgh"])
    X["tint"] = rng.choice(["red", "green", "blue"], 90)
    X["shop"] = pd.Categorical(rng.choice(["x", "y", None], 90))
    y = X.c + 3 * (X.tint == "green")
    X.loc[::7, "a"] = np.nan
    encoder = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((encoder, text), remainder=SimpleImputer())
    model = make_pipeline(columns, LinearRegression())
    fitted = selector(max_features=2, max_evaluations=20).set_params(estimator=model).fit(X, y)
    assert fitted.transform(X).equals(X[["c", "tint"]])
    if callable(text):
        assert make_pipeline(fitted, model).fit(X, y).score(X, y) == pytest.approx(1)


def test_the_rankings_see_single_joint_and_nonlinear_effects():
    X, rows = np.random.default_rng(0).normal(size=(300, 40)), np.arange(300)
    labels = np.digitize(X[:, 5] + X[:, 9], [-1, 1])
    [alone] = Rankings(X, labels, None, True, 0).on(rows, thorough=False)
    assert alone.tolist() == np.argsort(-f_classif(X, labels)[0]).tolist()

    y = X[:, 3].copy()
    X[:, 3] += 3 * X[:, 7]  # feature 7 says nothing alone, but cleans feature 3
    assert set(Rankings(X, y, None, False, 0).on(rows)[1][:2]) == {3, 7}
    assert set(Rankings(X, X[:, 11] * X[:, 20], None, False, 0).on(rows)[2][:2]) == {11, 20}


def test_noise_does_not_pass_for_signal():
    X = np.random.default_rng(0).normal(size=(200, 300))
    y = X[:, :3].sum(1) + np.random.default_rng(1).normal(size=200)
    fitted = FeatureSelector(Ridge(), cv=3, random_state=0).fit(X, y)
    assert fitted.support_[:3].all()
    assert fitted.support_.sum() <= 15
