"""The calls with which linkmix 0.1.0 wrote the stores in `data`.

To write them again, run this file with that version of linkmix.
"""

import shutil
import tempfile
from pathlib import Path

import linkmix
from linkmix.problems import NK, BlackBox
from linkmix.studies import Study, run_study

DATA = Path(__file__).with_name("data")


def changes(x):
    return int((x[1:] != x[:-1]).sum())


def alternating(size, seed):
    return BlackBox(changes, size, optimum=size - 1)


def mismatch(x):
    return (x["a"] != x["b"]) + abs(x["c"] - 2) + x["d"]


STUDY = {
    "algorithms": ["lt-gomea", "ltga-2015"],
    "problems": ["nk", alternating],
    "sizes": [8, 12],
    "runs": 5,
    "precision": 0.5,
    "minimal_population": True,
}
NAMED = {"a": ["x", "z"], "b": ["x", "z"], "c": range(4), "d": [0, 1]}


def learn_nk(checkpoint):
    return linkmix.learn_linkage(NK(8), max_evaluations=60_000, runs=8, checkpoint=checkpoint)


def learn_named(checkpoint):
    settings = {"direction": "min", "target": 0, "max_evaluations": 4_000, "runs": 8}
    return linkmix.learn_linkage(mismatch, NAMED, checkpoint=checkpoint, **settings)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run_study(Study(**STUDY), folder)
        shutil.copy(Path(folder, "runs.sqlite"), DATA / "study-0.1.0.sqlite")
        shutil.copy(Path(folder, "summary.csv"), DATA / "study-0.1.0.csv")
    for learn in (learn_nk, learn_named):
        print(learn(DATA / "learn-linkage-0.1.0.sqlite"))
