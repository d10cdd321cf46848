"""Objectives that nobody made for an optimizer: simulations, fitted models and a compressor.

Each function returns a task to maximize. Its objective takes the list of the variables' values.
"""

import lzma
import math
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from linkmix import Choice, Integer, Real

# The variables of a table whose values are rising numbers.
ORDERED = {"storm-j": (1, 2, 3, 4, 5), "arylation": (3, 4)}


class Task(NamedTuple):
    variables: list
    objective: Callable[[list], float]
    budget: int


def labels(values, count):
    return [Choice(values, ordered=False)] * count


def dataset(name, rows=400, products=False):
    from sklearn import datasets, preprocessing

    data, targets = getattr(datasets, f"load_{name}")(return_X_y=True)
    chosen = np.random.default_rng(0).permutation(len(data))[:rows]
    data = preprocessing.scale(data[chosen])
    if products:
        data = preprocessing.PolynomialFeatures(include_bias=False).fit_transform(data)
    return preprocessing.scale(data), targets[chosen]


def left_out_error(kernel, targets, penalty):
    """The leave-one-out squared error of kernel ridge regression."""
    inverse = np.linalg.inv(kernel + penalty * np.eye(len(kernel)))
    return np.mean((inverse @ (targets - targets.mean()) / inverse.diagonal()) ** 2) / targets.var()


def cancer_features():
    """The leave-one-out error of three nearest neighbours, on a subset of 30 features."""
    data, classes = dataset("breast_cancer", 250)

    def objective(x):
        kept = data[:, np.array(x) == 1]
        apart = (kept**2).sum(axis=1) - 2 * kept @ kept.T
        np.fill_diagonal(apart, np.inf)
        votes = classes[apart.argpartition(3, axis=1)[:, :3]].mean(axis=1)
        return -np.mean((votes - classes) ** 2)

    return Task(labels((0, 1), 30), objective, 200)


def wine_products():
    """Akaike's criterion for a regression on a subset of 104 features and products."""
    data, classes = dataset("wine", products=True)
    gram, cross = data.T @ data, data.T @ (classes - classes.mean())

    def objective(x):
        kept = np.flatnonzero(x)
        fit = np.linalg.solve(gram[np.ix_(kept, kept)] + np.eye(len(kept)), cross[kept])
        return -len(data) * math.log(classes.var() - fit @ cross[kept] / len(data)) - 2 * len(kept)

    return Task(labels((0, 1), data.shape[1]), objective, 300)


def sparse_ising():
    """Baptista and Poloczek 2018: which couplings of a 3 by 4 Ising model to keep."""
    rng, sites = np.random.default_rng(0), np.arange(12).reshape(3, 4)
    edges = [*zip(sites[:, :-1].flat, sites[:, 1:].flat, strict=True)]
    edges += zip(sites[:-1].flat, sites[1:].flat, strict=True)
    spins = np.array([*product((-1, 1), repeat=12)])
    couplings = rng.uniform(0.05, 3, len(edges)) * rng.choice((-1, 1), len(edges))
    energies = couplings * spins[:, edges].prod(axis=2)
    true = energies.sum(axis=1) - np.logaddexp.reduce(energies.sum(axis=1))

    def objective(x):
        sparse = energies @ x
        divergence = np.exp(true) @ (true - sparse) + np.log(np.exp(sparse).sum())
        return -divergence - 0.1 * sum(x)

    return Task(labels((0, 1), len(edges)), objective, 100)


def filter_taps():
    """The worst ripple of a low-pass filter whose 12 taps are small integers."""
    frequencies = np.concatenate([np.linspace(0, 0.15, 20), np.linspace(0.25, 0.5, 40)])
    waves = np.cos(2 * np.pi * np.outer(frequencies, np.arange(12) + 0.5))
    wanted = 16.0 * (frequencies < 0.2)
    return Task([Integer(-15, 15)] * 12, lambda x: -np.abs(waves @ x - wanted).max(), 300)


def machine_loads():
    """The spread of the loads when 20 jobs go to 4 unequal machines, and the longest load."""
    times = np.random.default_rng(0).lognormal(0, 0.6, (20, 4))

    def objective(x):
        loads = np.bincount(x, times[range(20), x], 4)
        return -loads.max() - 0.1 * loads.std()

    return Task(labels(range(4), 20), objective, 300)


def rna_hairpins():
    """A sequence that folds into two hairpins: minus ViennaRNA's ensemble defect."""
    import RNA

    structure = ".((((....))))..((((...))))"

    def objective(x):
        molecule = RNA.fold_compound("".join(x))
        molecule.pf()
        return -molecule.ensemble_defect(structure)

    return Task(labels([*"ACGU"], len(structure)), objective, 300)


def xz_options():
    """The size of some source code under xz's options. A quarter of the settings fail."""
    text = Path(lzma.__file__).read_bytes()
    finders = [lzma.MF_HC3, lzma.MF_HC4, lzma.MF_BT2, lzma.MF_BT3, lzma.MF_BT4]
    options = {
        "lc": Integer(0, 4),
        "lp": Integer(0, 3),
        "pb": Integer(0, 4),
        "mf": Choice(finders, ordered=False),
        "mode": Choice([lzma.MODE_FAST, lzma.MODE_NORMAL]),
        "nice_len": Integer(4, 273),
        "depth": Integer(1, 200, log=True),
    }

    def objective(x):
        settings = {
            "id": lzma.FILTER_LZMA2,
            "dict_size": 2**14,
            **dict(zip(options, x, strict=True)),
        }
        if settings["lc"] + settings["lp"] > 4:
            return math.nan
        return -len(lzma.compress(text, lzma.FORMAT_RAW, filters=[settings]))

    return Task([*options.values()], objective, 100)


def kernel_widths():
    """Kernel ridge regression, with a width for each of 6 features and a penalty."""
    data, targets = dataset("diabetes", 120)
    squares = (data[:, None, [0, 1, 2, 3, 6, 8]] - data[:, [0, 1, 2, 3, 6, 8]]) ** 2

    def objective(x):
        return -left_out_error(np.exp(-squares @ x[1:]), targets, x[0])

    return Task([Real(1e-3, 1e2, log=True)] + [Real(1e-4, 10, log=True)] * 6, objective, 100)


def table(path):
    """Measured values: the array `values` has an axis for each variable, and one of objectives."""
    values = np.load(path)["values"][..., 0].astype(float)
    values[np.isnan(values)] = np.nanmin(values)
    ordered = ORDERED.get(path.stem, ())
    variables = [Choice(range(n), ordered=v in ordered) for v, n in enumerate(values.shape)]
    return Task(variables, lambda x: values[tuple(x)], 100 if values.size > 10_000 else 50)


def smooth(function, count, low, high):
    return lambda: Task([Real(low, high)] * count, lambda x: -function(np.array(x)), 100)


def branin(x):
    first, second = x[0], x[1] + 5
    valley = second - 5.1 / (4 * np.pi**2) * first**2 + 5 / np.pi * first - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(first) + 10


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def ackley(x):
    return -20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) - np.exp(np.mean(np.cos(2 * np.pi * x)))


def turned_ellipsoid(x):
    return np.sum(np.cumsum(x - np.linspace(-2, 3, len(x))) ** 2)


GROUPS = {
    "real": {
        each.__name__.replace("_", "-"): each
        for each in (
            cancer_features,
            wine_products,
            sparse_ising,
            filter_taps,
            machine_loads,
            rna_hairpins,
            xz_options,
            kernel_widths,
        )
    },
    "smooth": {
        "branin-2": smooth(branin, 2, -5, 10),
        "rosenbrock-4": smooth(rosenbrock, 4, -2, 3),
        "ackley-6": smooth(ackley, 6, -10, 20),
        "ellipsoid-10": smooth(turned_ellipsoid, 10, -5, 5),
    },
}
