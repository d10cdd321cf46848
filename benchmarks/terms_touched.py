"""Count the terms that GOMEA, GLS and ECGLS compute when all may evaluate partially.

Usage: python benchmarks/terms_touched.py DIR/summary.csv [--sizes L ...]

The population sizes come from `linkmix reproduce 2011 --out DIR`. A partial evaluation computes
each term that it touches twice, before and after the change, and both count.
"""

import argparse
import csv

import numpy as np

from linkmix.compiled import Floats2D, Struct, kernel, struct
from linkmix.problems import Sum, generate
from linkmix.problems.terms import FUNCTIONS
from linkmix.problems.trial import Trial
from linkmix.studies.paper2011.experiment import PROBLEMS
from linkmix.studies.paper2011.variants import ALGORITHMS, PARTIAL
from linkmix.studies.setups import Setup


@struct
class Counter(Struct):
    tables: Floats2D
    calls: int


@kernel
def counted_term(counter: Counter, trial: Trial) -> int:
    counter.calls += 1
    row = 0
    for i in range(trial.arity):
        row = 2 * row + trial.argument[i]
    trial.value = counter.tables[trial.term, row]
    return 0


class Counted(Sum):
    """A sum of tables over five bits, each look-up of which is counted."""

    def __init__(self, problem, counter):
        super().__init__(problem.starts, problem.members, problem.length, "max", problem.optimum)
        fields = problem.term_fields()
        counter.tables = fields["tables"].reshape(-1, 32)
        self.fields = {
            "kind": FUNCTIONS,
            "offsets": np.full(len(problem.starts) - 1, counted_term.address),
            "context": counter,
            "scale": fields["scale"],
            "rounding": fields["rounding"],
        }

    def term_fields(self):
        return self.fields


def terms_per_success(row, black_box, runs):
    counter = Counter()

    def instances(size, seed):
        return Counted(generate(PROBLEMS[row["problem"]], size, seed=seed), counter)

    options = {"black_box": black_box, "max_evaluations": 10**8}
    setup = Setup("", ALGORITHMS[row["algorithm"]], instances, int(row["size"]), options, True)
    records = setup.perform(int(row["population_size"]), range(runs))
    return counter.calls / sum(record.solved for record in records)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("summary")
    parser.add_argument("--sizes", nargs="+", default=["20", "50", "100"])
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    print("problem, size, algorithm: thousands of terms per success, in full and partially")
    with open(arguments.summary, newline="") as file:
        for row in csv.DictReader(file):
            if row["algorithm"] in PARTIAL and row["size"] in arguments.sizes and row["solved"]:
                counts = (terms_per_success(row, full, arguments.runs) for full in (True, False))
                shown = (f"{count / 1000:,.0f}" for count in counts)
                print(f"{row['problem']}, {row['size']}, {row['algorithm']}:", *shown, flush=True)
