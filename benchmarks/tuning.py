"""Tuning scikit-learn's models in Optuna: `LinkmixSampler` beside `TPESampler`.

It prints the trials that each sampler's median curve takes to the loss that TPE's has at the end.
"""

import argparse
import warnings

import numpy as np
import optuna
from peer import header, row
from real_tasks import dataset
from sklearn import kernel_ridge, linear_model, metrics, neighbors, svm, tree
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

from linkmix.integrations.optuna import LinkmixSampler


def support_vectors(trial):
    settings = {"C": trial.suggest_float("C", 1e-3, 1e3, log=True)}
    settings["epsilon"] = trial.suggest_float("epsilon", 1e-3, 2, log=True)
    settings["kernel"] = trial.suggest_categorical("kernel", ["rbf", "poly", "sigmoid"])
    settings["gamma"] = trial.suggest_float("gamma", 1e-5, 1, log=True)
    if settings["kernel"] == "poly":
        settings["degree"] = trial.suggest_int("degree", 1, 4)
    if settings["kernel"] != "rbf":
        settings["coef0"] = trial.suggest_float("coef0", -1, 2)
    return svm.SVR(max_iter=5000, **settings)


def three_models(trial):
    model = trial.suggest_categorical("model", ["neighbours", "tree", "ridge"])
    if model == "neighbours":
        weights = trial.suggest_categorical("weights", ["uniform", "distance"])
        count = trial.suggest_int("neighbours", 1, 100, log=True)
        return neighbors.KNeighborsRegressor(count, weights=weights)
    if model == "tree":
        depth, leaf = trial.suggest_int("depth", 1, 20), trial.suggest_int("leaf", 1, 50, log=True)
        return tree.DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf, random_state=0)
    penalty = trial.suggest_float("penalty", 1e-6, 100, log=True)
    gamma = trial.suggest_float("gamma", 1e-6, 10, log=True)
    return kernel_ridge.KernelRidge(penalty, kernel="rbf", gamma=gamma)


def elastic_net(trial):
    penalty = trial.suggest_float("penalty", 1e-4, 10, log=True)
    settings = {"l1_ratio": trial.suggest_float("l1_ratio", 0.01, 1), "max_iter": 100}
    settings["positive"] = trial.suggest_categorical("positive", [False, True])
    kept = SelectKBest(k=trial.suggest_int("features", 1, 104))
    return make_pipeline(kept, linear_model.ElasticNet(penalty, **settings))


TASKS = {
    "Support vectors, diabetes": (support_vectors, ("diabetes", 400)),
    "Three kinds of model, breast cancer": (three_models, ("breast_cancer", 400)),
    "Selection and elastic net, wine": (elastic_net, ("wine", 400, True)),
}


def curve(build, data, targets, sampler, trials):
    """The least loss so far: the squared error on every other row, after a fit to the others."""

    def loss(trial):
        model = build(trial).fit(data[::2], targets[::2])
        return metrics.mean_squared_error(targets[1::2], model.predict(data[1::2]))

    study = optuna.create_study(sampler=sampler)
    study.optimize(loss, trials)
    return np.minimum.accumulate([trial.value for trial in study.trials])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=21)
    parser.add_argument("--trials", type=int, default=60)
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")  # many settings do not converge
    header("Task", "TPE's loss", "Ours", "TPE's trials to its loss", "Ours", "Share")
    for name, (build, source) in TASKS.items():
        data, targets = dataset(*source)
        task, seeds = (
            (build, data, (targets - targets.mean()) / targets.std()),
            range(options.seeds),
        )
        theirs, ours = (
            np.median([curve(*task, sampler(seed=seed), options.trials) for seed in seeds], axis=0)
            for sampler in (optuna.samplers.TPESampler, LinkmixSampler)
        )
        needed = [1 + np.count_nonzero(each > theirs[-1]) for each in (theirs, ours)]
        share = f"{needed[1] / needed[0]:.2f}" if ours[-1] <= theirs[-1] else "not reached"
        row(name, f"{theirs[-1]:.4f}", f"{ours[-1]:.4f}", *needed, share)


if __name__ == "__main__":
    main()
