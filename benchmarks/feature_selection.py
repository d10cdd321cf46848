"""FeatureSelector with its defaults, beside SelectKBest and SequentialFeatureSelector.

    python benchmarks/feature_selection.py [--seeds 3] [--first-seed 10] [--keep FOLDER]

It prints each method's mean score on held-out rows, and its fits of the estimator. `--keep` stores
the two peers' results, which take most of the time.
"""

import argparse
import time
import warnings

import numpy as np
from joblib import Memory
from sklearn import datasets
from sklearn.base import is_classifier
from sklearn.feature_selection import (
    SelectKBest,
    SequentialFeatureSelector,
    f_classif,
    f_regression,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import check_scoring
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from linkmix.integrations.sklearn import FeatureSelector

ROWS = 300  # for training; the others are held out
MOST_SEQUENTIAL = 1000  # features; each of that selector's steps takes five fits for each one


def classes(features, **settings):
    return lambda seed: datasets.make_classification(3000, features, random_state=seed, **settings)


def linear(seed):
    return datasets.make_regression(3000, 500, n_informative=15, noise=100, random_state=seed)


def friedman(seed):
    return datasets.make_friedman1(3000, 50, noise=1, random_state=seed)


# fmt: off
TASKS = {
    "breast cancer, logistic": (lambda _: datasets.load_breast_cancer(return_X_y=True),
                                LogisticRegression()),
    "breast cancer, Bayes": (lambda _: datasets.load_breast_cancer(return_X_y=True), GaussianNB()),
    "Friedman 1, neighbours": (friedman, KNeighborsRegressor()),
    "digits, Bayes": (lambda _: datasets.load_digits(return_X_y=True), GaussianNB()),
    "clusters, tree": (classes(60, n_informative=5), DecisionTreeClassifier(random_state=0)),
    "clusters, neighbours": (classes(100, n_informative=8, n_redundant=4), KNeighborsClassifier()),
    "two blobs, logistic": (classes(300, n_informative=10, n_clusters_per_class=1),
                            LogisticRegression()),
    "linear, ridge": (linear, Ridge()),
    "clusters, Bayes": (classes(2000, n_informative=8, n_redundant=8), GaussianNB()),
}
# fmt: on


def measure(task, method, seed):
    """The number of features, the held-out score, the features kept, fits, and CPU seconds."""
    load, estimator = TASKS[task]
    X, X_test, y, y_test = train_test_split(*load(seed), train_size=ROWS, random_state=seed)
    scale = StandardScaler().fit(X).transform
    X, X_test, fits = scale(X), scale(X_test), []
    if method == "Sequential" and X.shape[1] > MOST_SEQUENTIAL:
        return X.shape[1], *[np.nan] * 4

    def scoring(*arguments):
        fits.append(1)
        return check_scoring(estimator)(*arguments)

    selector = {
        "SelectKBest": SelectKBest(f_classif if is_classifier(estimator) else f_regression),
        # Its default, to select half of the features, would take millions of fits.
        "Sequential": SequentialFeatureSelector(estimator, tol=1e-3, scoring=scoring),
        "linkmix": FeatureSelector(estimator, scoring=scoring, random_state=seed),
    }[method]
    start = time.process_time()
    kept = selector.fit(X, y).get_support()
    seconds = time.process_time() - start
    score = estimator.fit(X[:, kept], y).score(X_test[:, kept], y_test)
    return X.shape[1], score, kept.sum(), len(fits), seconds


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=10)  # 0 and 1 guided the design
    parser.add_argument("--keep")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # digits has constant pixels
    stored = Memory(options.keep, verbose=0).cache(measure)
    methods = {"SelectKBest": stored, "Sequential": stored, "linkmix": measure}
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print("| Data, estimator | Features | SelectKBest | Sequential | linkmix | Fits | Seconds |")
    print("|---" * 7 + "|")
    for task in TASKS:
        means = [np.mean([run(task, name, s) for s in seeds], 0) for name, run in methods.items()]
        scores = " | ".join(f"{score:.3f} ({kept:.0f})" for _, score, kept, *_ in means)
        (features, *_, peer_fits, peer_seconds), (*_, fits, seconds) = means[1:]
        costs = f"{fits:,.0f} of {peer_fits:,.0f} | {seconds:.1f} of {peer_seconds:.1f}"
        print(f"| {task} | {features:,.0f} | {scores} | {costs} |", flush=True)


if __name__ == "__main__":
    main()
