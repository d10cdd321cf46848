"""The verdicts that go against the 2011 paper, under other readings of its text.

    python benchmarks/readings_2011.py DIR trap5|NK-S1 [--workers N]

It prints a table of each such verdict under each reading. DIR keeps the runs, so the same command
resumes. Verdicts on time are left out, since they depend on the implementation.
"""

import argparse
from dataclasses import dataclass, fields, replace
from itertools import chain

import numpy as np
from peer import header, row

from linkmix.algorithms import GOMEA, tournament
from linkmix.engine import evaluate
from linkmix.linkage import LinkageTree
from linkmix.problems import NK, TableSum
from linkmix.problems.benchmarks import _best_rows
from linkmix.studies import run_study
from linkmix.studies.paper2011.claims import CLAIMS, EVALUATIONS, N
from linkmix.studies.paper2011.experiment import PAPER, PROBLEMS, SIZES
from linkmix.studies.paper2011.variants import ALGORITHMS
from linkmix.studies.study import Generated

# Each verdict's measure, and the largest size at which all readings are affordable.
AGAINST = {
    "trap5": {"LT-GOMEA beats MPM-GOMEA": (EVALUATIONS, 200)},
    "NK-S1": {
        "GLS is no substantial gain over the GA": (EVALUATIONS, 25),
        "Where its model cannot fit, ECGA is worse than the GA": (EVALUATIONS, 25),
        "GOM-EA/LS needs no smaller population": (N, 35),
        "GOM-EA/LS is slightly worse than LT-GOMEA": (EVALUATIONS, 35),
        "For PLS, HC beats HC1": (EVALUATIONS, 25),
    },
}


@dataclass(frozen=True, kw_only=True)
class OtherGOMEA(GOMEA):
    counts_copies: bool = False  # a copy that changes nothing is evaluated too
    selects_first: bool = False  # the first model is learned after a tournament, as later ones are
    with_replacement: bool = False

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
            offspring = yield from search.improve(run, offspring, family, parents.solutions)
        if not self.with_replacement:
            return tournament(offspring, len(offspring), 2, run.rng)
        first, second = run.rng.integers(0, len(offspring), (2, len(offspring)))
        return offspring[
            np.where(offspring.fitness[first] >= offspring.fitness[second], first, second)
        ]


def gomea_with(**settings):
    def change(algorithm):
        if not isinstance(algorithm, GOMEA):
            return algorithm
        own = {field.name: getattr(algorithm, field.name) for field in fields(algorithm)}
        return OtherGOMEA(**own, **settings)

    return change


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
    "all runs share one instance": {"source": Generated("nk", {"seed": 0}), "only": "NK-S1"},
    "all windows share one table": {"source": one_table, "only": "NK-S1"},
}


def verdict(claim, options, change=None, measure=EVALUATIONS, source=None, only=None):
    """The claim's verdict under a reading, or nothing if the reading does not bear on it."""
    problem, largest = options.problem, AGAINST[options.problem][claim.text][1]
    algorithms = as_is = {name: ALGORITHMS[name] for name in chain(*claim.pairs)}
    if change and (algorithms := {name: change(as_is[name]) for name in as_is}) == as_is:
        return ""
    if only not in (None, problem) or (measure != EVALUATIONS and claim.measure == N):
        return ""
    problems = {problem: source or PROBLEMS[problem]}
    sizes = [size for size in SIZES if size <= largest]
    study = replace(PAPER, algorithms=algorithms, problems=problems, sizes=sizes)
    results = run_study(study, options.folder, workers=options.workers)
    measured = claim._replace(measure=claim.measure.replace(EVALUATIONS, measure))
    found = measured.judge(results, problem)
    return f"{found.word}: {found.ratios}" if found.ratios else found.word


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("problem", choices=AGAINST)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    against = AGAINST[options.problem]
    claims = [c for c in chain(*CLAIMS.values()) if c.measure in against.get(c.text, ())]
    header("Reading", *(f"{c.text} ({c.expected}; l ≤ {against[c.text][1]})" for c in claims))
    for name, reading in READINGS.items():
        if any(cells := [verdict(claim, options, **reading) for claim in claims]):
            row(name, *cells)


if __name__ == "__main__":
    main()
