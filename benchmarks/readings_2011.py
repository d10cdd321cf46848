"""The verdicts that go against the 2011 paper, under other readings of its text.

    python benchmarks/readings_2011.py DIR trap5|NK-S1 [--claim TEXT] [--reading TEXT]

It prints a table of each such verdict under each reading. DIR keeps the runs, so the same command
resumes. Verdicts on time are left out, since they depend on the implementation.
"""

import argparse
from dataclasses import dataclass, fields, replace
from itertools import chain

import numpy as np

from linkmix.algorithms import GOMEA, tournament
from linkmix.engine import evaluate
from linkmix.linkage import LinkageTree
from linkmix.problems import NK, TableSum
from linkmix.problems.benchmarks import _best_rows
from linkmix.studies import run_study
from linkmix.studies.paper2011.claims import CLAIMS, EVALUATIONS, N
from linkmix.studies.paper2011.experiment import PAPER, PROBLEMS
from linkmix.studies.paper2011.variants import ALGORITHMS
from linkmix.studies.study import Generated

AGAINST = {
    "trap5": {
        "LT-GOMEA beats MPM-GOMEA": EVALUATIONS,
        "GOM-EA/LS needs a slightly smaller population than LT-GOMEA": N,
    },
    "NK-S1": {
        "GLS is no substantial gain over the GA": EVALUATIONS,
        "GLS U-E-HC1 is the best of these": EVALUATIONS,
        "Where its model cannot fit, ECGA is worse than the GA": EVALUATIONS,
        "Univariate climbing does not make ECGA scale better": "evaluations growth",
        "MPM-GOMEA's population is only a little larger than that of ECGLS MPM-G-HC1": N,
        "Along the tree, HC1 beats HC": EVALUATIONS,
        "Climbing along the tree needs a far larger population": N,
        "GOM-EA/LS needs no smaller population": N,
        "GOM-EA/LS is slightly worse than LT-GOMEA": EVALUATIONS,
        "For PLS, HC beats HC1": EVALUATIONS,
    },
}
SIZES = {"trap5": [20, 25, 35, 50, 70, 100], "NK-S1": [10, 15, 20, 25, 35]}


@dataclass(frozen=True, kw_only=True)
class OtherGOMEA(GOMEA):
    counts_copies: bool = False  # a copy that changes nothing is evaluated too
    selects_first: bool = False  # the first model is learned after a tournament, as later ones are
    with_replacement: bool = False
    climbs_offspring: bool = False  # the gene pool of local search is the mixed population

    def start(self, run, size):
        deme = yield from super().start(run, size)
        if self.selects_first:
            deme.population = tournament(deme.population, size, 2, run.rng)
        return deme

    def generation(self, run, deme, family):
        parents, search = deme.population, self.local_search
        mixed = family.select(family.sizes > ((search and search.max_size) or 0))
        before = run.evaluations
        offspring = yield from self.mixing.mix(parents, parents.solutions, mixed)
        if self.counts_copies:
            copies = len(parents) * len(mixed) - (run.evaluations - before)
            yield from evaluate(parents.solutions[np.zeros(copies, int)])
        if search:
            pool = offspring if self.climbs_offspring else parents
            offspring = yield from search.improve(run, offspring, family, pool.solutions)
        if not self.with_replacement:
            return tournament(offspring, len(offspring), 2, run.rng)
        first, second = run.rng.integers(0, len(offspring), (2, len(offspring)))
        return offspring[
            np.where(offspring.fitness[first] >= offspring.fitness[second], first, second)
        ]


def gomea_with(**settings):
    def change(algorithm):
        climbs = "climbs_offspring" not in settings or climbs_genepool(algorithm)
        if not isinstance(algorithm, GOMEA) or not climbs:
            return algorithm
        own = {field.name: getattr(algorithm, field.name) for field in fields(algorithm)}
        return OtherGOMEA(**own, **settings)

    return change


def climbs_genepool(algorithm):
    return algorithm.local_search and algorithm.local_search.climbing.instances == "genepool"


def accepting_ties(algorithm):
    mixing = getattr(algorithm, "mixing", None)
    return replace(algorithm, mixing=replace(mixing, ties="accept")) if mixing else algorithm


def plain_information(algorithm):
    tree = isinstance(algorithm.model, LinkageTree)
    return replace(algorithm, model=LinkageTree("mi")) if tree else algorithm


def one_table(size, seed):
    """The paper's formula names one subfunction for all windows."""
    nk = NK(size, seed=seed)
    tables = np.tile(np.random.default_rng(seed).random(32), (len(nk.variables), 1))
    problem = TableSum(nk.variables, tables, size)
    problem.optimum = float(tables[0, _best_rows(tables, 4)].sum())
    return problem


# A reading changes each algorithm, or the problem.
READINGS = {
    "as in the main table": {},
    "evaluations count to the first hit": {"measure": "best_at"},
    "the tree uses plain mutual information": {"change": plain_information},
    "unchanged copies are evaluated": {"change": gomea_with(counts_copies=True)},
    "GOMEA selects before its first model": {"change": gomea_with(selects_first=True)},
    "GOMEA's tournaments have replacement": {"change": gomea_with(with_replacement=True)},
    "mixing keeps ties": {"change": accepting_ties, "only": "trap5"},
    "the gene pool is the offspring": {
        "change": gomea_with(climbs_offspring=True),
        "only": "NK-S1",
    },
    "all runs share one instance": {"source": Generated("nk", {"seed": 0}), "only": "NK-S1"},
    "all windows share one table": {"source": one_table, "only": "NK-S1"},
}


def verdicts(
    claims, options, change=lambda same: same, measure=EVALUATIONS, source=None, only=None
):
    """The claims that a reading bears on, each with its verdict."""
    problem, as_is = options.problem, not source and measure == EVALUATIONS
    names = {name for claim in claims for name in chain(*claim.pairs)}
    algorithms = {name: change(ALGORITHMS[name]) for name in sorted(names)}
    changed = {name for name in names if algorithms[name] != ALGORITHMS[name]}
    if only not in (None, problem):
        return
    claims = [c for c in claims if not (as_is and changed) or changed & {*chain(*c.pairs)}]
    needed = {name: algorithms[name] for claim in claims for name in chain(*claim.pairs)}
    problems, sizes = {problem: source or PROBLEMS[problem]}, options.sizes or SIZES[problem]
    study = replace(PAPER, algorithms=needed, problems=problems, sizes=sizes)
    results = run_study(study, options.folder, workers=options.workers)
    for claim in claims:
        if measure == EVALUATIONS or claim.measure != N:
            measured = claim._replace(measure=claim.measure.replace(EVALUATIONS, measure))
            yield claim, measured.judge(results, problem)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("problem", choices=AGAINST)
    parser.add_argument("--claim", default="", help="only those that contain this text")
    parser.add_argument("--reading", default="", help="only those that contain this text")
    parser.add_argument("--sizes", type=int, nargs="+")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    against = AGAINST[options.problem]
    claims = [c for c in chain(*CLAIMS.values()) if against.get(c.text) == c.measure]
    claims = [claim for claim in claims if options.claim in claim.text]
    print("| Reading | Claim | Expected | Verdict |\n|---|---|---|---|")
    for name in (name for name in READINGS if options.reading in name):
        for claim, verdict in verdicts(claims, options, **READINGS[name]):
            print(f"| {name} | {claim.text} | {claim.expected} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
