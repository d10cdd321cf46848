"""How the gain of a pruned offline tree varies among hardest instances.

    python benchmarks/hardest_2015.py CHECKPOINT [--suites 7] [--budget 1e9] [--workers N]

Each suite is 100 further NK-S1 instances, whose hardest is chosen as `linkmix reproduce 2015`
chooses it. The same command resumes.
"""

import argparse
from contextlib import closing
from dataclasses import replace

from peer import header, row

from linkmix.offline.analyses import hardest
from linkmix.offline.experiments import CHECKPOINT, Experimenter
from linkmix.offline.measuring import ratio
from linkmix.offline.runs import Instance
from linkmix.offline.search import learn
from linkmix.problems import NK
from linkmix.workers import WorkStore, open_pool

SUITE, SEED, RUNS = 100, 2015, 2000


def measure(experimenter, seeds, length, budget):
    suite = [Instance.of(problem := NK(length, seed=seed), problem.optimum) for seed in seeds]
    place = hardest(experimenter, suite, SEED)
    own = replace(experimenter, max_evaluations=budget, evaluations=0, seconds=0.0)
    [gain] = learn(own, [suite[place]], [], "joint", cover=False, seed=SEED, runs=RUNS).gains
    factor = "{:.2f}x ± {:.2f}".format(*ratio(gain.online, gain.pruned))
    return f"{seeds[0]} to {seeds[-1]}", seeds[place], gain.online, gain.pruned, factor


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("checkpoint")
    parser.add_argument("--suites", type=int, default=7)
    parser.add_argument("--length", type=int, default=25)
    parser.add_argument("--budget", type=float, default=1e9)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    header("Seeds", "Hardest", "Online", "Pruned jointly", "Gain")
    with (
        closing(WorkStore(options.checkpoint, CHECKPOINT)) as store,
        open_pool(options.workers, None) as pool,
    ):
        for suite in range(1, options.suites + 1):
            seeds = range(SUITE * suite, SUITE * (suite + 1))
            row(*measure(Experimenter(pool, store), seeds, options.length, options.budget))
