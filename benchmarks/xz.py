"""Tuning xz's options for the smallest output, beside Optuna's TPE and random search.

    python benchmarks/xz.py [--seeds 10] [--evaluations 100] [FILE ...]

Without files it takes three of its own: source code, JSON and a compiled library. Options that
xz refuses (lc + lp > 4, or a `nice` too short for the match finder) count as evaluations.
"""

import argparse
import decimal
import json
import math
import tempfile
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import optuna

import linkmix
from linkmix.integrations.command import Command

OPTIONS = "lc={lc},lp={lp},pb={pb},mf={mf},mode={mode},nice={nice},depth={depth}"
SPACE = {
    "lc": linkmix.Integer(0, 4),
    "lp": linkmix.Integer(0, 4),
    "pb": linkmix.Integer(0, 4),
    "mf": ["hc3", "hc4", "bt2", "bt3", "bt4"],
    "mode": ["fast", "normal"],
    "nice": linkmix.Integer(2, 273, log=True),
    "depth": linkmix.Integer(1, 512, log=True),
}
BYTES = 60_000  # of each default file, so that a call takes milliseconds
MARKS = 25, 50


def default_files(folder):
    rng = np.random.default_rng(0)
    rows = [{"id": i, "price": round(rng.lognormal(3), 2), "shop": i % 7} for i in range(2000)]
    contents = {
        "source": Path(decimal.__file__).with_name("_pydecimal.py").read_bytes(),
        "JSON": json.dumps(rows).encode(),
        "library": Path(np.random.mtrand.__file__).read_bytes()[BYTES:],
    }
    for name, content in contents.items():
        Path(folder, name).write_bytes(content[:BYTES])
        yield Path(folder, name)


def with_linkmix(size, evaluations, seed):
    sizes = []
    settings = {"max_evaluations": evaluations, "seed": seed, "progress": False}
    linkmix.minimize(lambda x: sizes.append(size(**x)) or sizes[-1], SPACE, **settings)
    return sizes


def with_optuna(sampler):
    def run(size, evaluations, seed):
        def suggest(trial, name, given):
            if isinstance(given, list):
                return trial.suggest_categorical(name, given)
            return trial.suggest_int(name, given.low, given.high, log=given.log)

        # TPE ignores failed trials, so it does better if they are reported as the worst value.
        def objective(trial):
            value = size(**{name: suggest(trial, name, given) for name, given in SPACE.items()})
            return math.inf if math.isnan(value) else value

        study = optuna.create_study(sampler=sampler(seed=seed))
        study.optimize(objective, evaluations)
        return [trial.value for trial in study.trials]

    return run


METHODS = {
    "linkmix": with_linkmix,
    "TPE": with_optuna(optuna.samplers.TPESampler),
    "random": with_optuna(optuna.samplers.RandomSampler),
}


def compare(file, seeds, evaluations):
    words = ["xz", "-c", "-T1", f"--lzma2=dict=1MiB,{OPTIONS}", file]
    with Command(words, measure="bytes", space=SPACE) as xz:
        size = cache(lambda **x: xz(x))
        runs = {name: [run(size, evaluations, s) for s in seeds] for name, run in METHODS.items()}
    best = {name: np.fmin.accumulate(sizes, axis=1) for name, sizes in runs.items()}
    least = min(each[:, -1].min() for each in best.values())
    for name, each in best.items():
        excess = " | ".join(
            f"{each[:, :n][:, -1].mean() - least:.1f}" for n in (*MARKS, evaluations)
        )
        ahead, behind = (
            int(order(best["linkmix"], each)[:, -1].sum()) for order in (np.less, np.greater)
        )
        duel = "" if name == "linkmix" else f"{ahead} to {behind}"
        print(f"| {file.name} ({least:,.0f} bytes) | {name} | {excess} | {duel} |", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--evaluations", type=int, default=100)
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.filterwarnings("ignore", "an evaluation failed")
    marks = " | ".join(map(str, (*MARKS, options.evaluations)))
    print(f"| File (least size found) | Method | Bytes more after {marks} | Seeds won by linkmix |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for file in options.files or default_files(folder):
            compare(file, range(options.seeds), options.evaluations)


if __name__ == "__main__":
    main()
