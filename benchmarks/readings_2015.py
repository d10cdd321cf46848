"""The verdicts that go against the 2015 paper, under other readings of its text.

    python benchmarks/readings_2015.py DIR

DIR holds the results of `linkmix reproduce 2015`. For each model of 25 variables, this prints its
gain over online trees under three ways to count.
"""

import json
import sys
from pathlib import Path

import numpy as np
from ltga_reference import online_costs
from peer import header, row

from linkmix.offline.runs import SPENT, stacked_runs
from linkmix.offline.scoring import score_block
from linkmix.studies.paper2015.cases import NAMES, important_sets, instance_of

LENGTH, RUNS, SEED = 25, 1000, 1


def models(case):
    if case["joint"]:
        return {"pruned": case["staged"]["sets"], "pruned jointly": case["joint"]["sets"]}
    terms = important_sets(case["kind"], LENGTH)
    return {"all its terms": terms, "all but one": terms[1:]}


def compare(case):
    instance = instance_of(case["kind"], LENGTH, case["instance"])
    whole, first_hit = online_costs(instance, RUNS).mean(axis=1)
    for name, sets in models(case).items():
        sets = tuple(map(tuple, sets))
        fixed = [
            stacked_runs(instance, sets, SEED, RUNS, np.inf, generations)[0][SPENT].mean()
            for generations in (False, True)
        ]
        [cost], _ = score_block([instance], sets, SEED, RUNS, (whole,), exact=True)[0]
        gains = first_hit / fixed[0], whole / fixed[1], whole / (cost / RUNS)
        row(f"{NAMES[case['kind']]}, {name}", *(f"{gain:.2f}x" for gain in gains))


if __name__ == "__main__":
    header("Model", "To the first hit", "Whole generations", "The authors' score")
    for case in json.loads(Path(sys.argv[1], "results.json").read_bytes())["outcomes"]:
        if case["length"] == LENGTH:
            compare(case)
