"""The median best value after 200, 1,000 and 5,000 evaluations, beside three other libraries.

Each library runs with its defaults. A repeated solution costs an evaluation, as it would a user.
"""

import argparse
import statistics
import warnings

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.model_selection import KFold

import linkmix

BUDGETS = (200, 1000, 5000)


def feature_selection(load):
    """Five-fold error of a ridge classifier (its Brier score), plus a price for each feature."""
    data, labels = load(return_X_y=True)
    data = (data - data.mean(axis=0)) / (data.std(axis=0) + 1e-9)
    targets = np.eye(labels.max() + 1)[labels]
    targets -= targets.mean(axis=0)
    folds = KFold(5, shuffle=True, random_state=0).split(data)
    moments = [[(data[r].T @ data[r], data[r].T @ targets[r]) for r in fold] for fold in folds]
    grams, crosses = (np.array([[part[i] for part in fold] for fold in moments]) for i in (0, 1))

    def loss(x):
        chosen = np.flatnonzero(x)
        gram, cross = grams[..., chosen[:, None], chosen], crosses[:, :, chosen]
        weights = np.linalg.solve(gram[:, 0] + np.eye(len(chosen)), cross[:, 0])
        explained = (weights * (2 * cross[:, 1] - gram[:, 1] @ weights)).sum()
        return 100 * (1 - explained / (targets**2).sum()) + 0.1 * len(chosen)

    return lambda _seed: ([2] * data.shape[1], loss)


def nearest_neighbour(_seed):
    """The error rate in percent of 1-NN on the breast cancer data, over two folds: a rugged one."""
    data, labels = load_breast_cancer(return_X_y=True)
    data = ((data - data.mean(axis=0)) / data.std(axis=0)).astype(np.float32).T
    squares = (data[:, ::2, None] - data[:, None, 1::2]) ** 2
    even, odd = labels[::2], labels[1::2]

    def error(x):
        distances = np.tensordot(x.astype(np.float32), squares, 1)
        wrong = np.append(
            odd[distances.argmin(axis=1)] != even, even[distances.argmin(axis=0)] != odd
        )
        return 100 * wrong.mean()

    return [2] * len(data), error


def settings(seed):
    """A made-up running time: 30 settings of 2 to 8 choices, which act on five stages.

    Settings and pairs of them scale a stage's time. They add up; the slowest counts twice.
    """
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 9, 30)
    pairs = np.array([rng.choice(30, 2, replace=False) for _ in range(25)])
    alone = rng.normal(size=(30, 8)) * rng.exponential(0.15, (30, 1))
    joint = rng.normal(size=(25, 8, 8)) * rng.exponential(0.1, (25, 1, 1))
    stage = rng.integers(0, 5, 55)

    def seconds(x):
        effects = np.append(alone[np.arange(30), x], joint[np.arange(25), *x[pairs].T])
        stages = np.exp(np.bincount(stage, effects, 5))
        return stages.sum() + stages.max()

    return sizes.tolist(), seconds


def run_auto(loss, sizes, budget, seed):
    linkmix.minimize(loss, sizes, max_evaluations=budget, seed=seed)


def run_tpe(loss, sizes, budget, seed):
    import optuna

    def objective(trial):
        return loss([trial.suggest_categorical(str(i), range(n)) for i, n in enumerate(sizes)])

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=budget)


def run_nevergrad(loss, sizes, budget, seed):
    import nevergrad as ng

    if len(set(sizes)) == 1:
        space = ng.p.Choice(range(sizes[0]), repetitions=len(sizes))
    else:
        space = ng.p.Tuple(*(ng.p.Choice(range(n)) for n in sizes))
    space.random_state = np.random.RandomState(seed)
    ng.optimizers.NGOpt(space, budget=budget).minimize(loss)


def run_pymoo(loss, sizes, budget, seed):
    from pymoo.core.mixed import MixedVariableGA
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.core.variable import Binary, Choice
    from pymoo.optimize import minimize

    class Problem(ElementwiseProblem):
        def _evaluate(self, x, out):
            out["F"] = loss([x[name] for name in kinds])

    kinds = {str(i): Binary() if n == 2 else Choice(options=range(n)) for i, n in enumerate(sizes)}
    minimize(Problem(vars=kinds), MixedVariableGA(), ("n_eval", budget), seed=seed)


OPTIMIZERS = {"auto": run_auto, "tpe": run_tpe, "nevergrad": run_nevergrad, "pymoo": run_pymoo}
TASKS = {
    "cancer-1nn": nearest_neighbour,
    "cancer-ridge": feature_selection(load_breast_cancer),
    "digits-ridge": feature_selection(load_digits),
    "settings": settings,
}


def best_values(optimizer, task, budgets, seed):
    """Only nevergrad plans by its budget; one long run of the others serves for all budgets."""
    sizes, loss = task(seed)

    def trace(budget):
        values = []

        def recorded(x):
            values.append(float(loss(np.array(x, int))))
            return values[-1]

        OPTIMIZERS[optimizer](recorded, sizes, budget, seed)
        return values

    if optimizer == "nevergrad":
        return [min(trace(budget)[:budget]) for budget in budgets]
    values = trace(max(budgets))
    return [min(values[:budget]) for budget in budgets]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--optimizers", nargs="+", choices=OPTIMIZERS, default=list(OPTIMIZERS))
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--budgets", nargs="+", type=int, default=BUDGETS)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print(" " * 25, *(f"{budget:9}" for budget in args.budgets))
    for optimizer in args.optimizers:
        for name in args.tasks:
            task = TASKS[name]
            runs = [best_values(optimizer, task, args.budgets, seed) for seed in range(args.runs)]
            medians = (f"{statistics.median(values):9.4f}" for values in zip(*runs, strict=True))
            print(f"{optimizer:10}{name:15}", *medians, flush=True)


if __name__ == "__main__":
    main()
