"""The algorithms of Bosman and Thierens (2011), against slow obvious versions."""

import math
from collections import Counter
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import linkmix
from linkmix.algorithms import tournament
from linkmix.engine import Climbing, Population
from linkmix.linkage import Family, MarginalProduct
from linkmix.problems import NK, Space, Trap
from linkmix.studies.paper2011.variants import ALGORITHMS

seeded = settings(derandomize=True, deadline=None, max_examples=40)


def solved_in(name, problem, population, seeds, **more):
    algorithm = linkmix.preset(name, population_size=population, **more)
    options = {"algorithm": algorithm, "black_box": True, "max_evaluations": 10**8}
    results = [linkmix.solve(problem, seed=seed, **options) for seed in seeds]
    return np.array([result.nfev for result in results if result.fun == problem.optimum])


# From an independent implementation of the paper's text: successes, runs and mean evaluations.
@pytest.mark.parametrize(
    ("name", "length", "population", "successes", "runs", "mean"),
    [
        ("lt-gomea", 50, 64, 72, 100, 9056),
        ("lt-gomea", 50, 128, 98, 100, 16019),
        ("lt-gomea", 100, 96, 84, 100, 31154),
        ("mpm-gomea", 50, 256, 38, 40, 16417),
        ("ecga", 50, 3072, 36, 40, 28416),
        ("sga", 15, 1024, 89, 100, 6846),
    ],
)
def test_reference_figures_on_traps(name, length, population, successes, runs, mean):
    counts = solved_in(name, Trap(length), population, range(runs))
    if "gomea" not in name:  # these were counted to the end of the generation
        counts = -(-counts // population) * population
    outcomes = [[len(counts), runs - len(counts)], [successes, runs - successes]]
    assert stats.fisher_exact(outcomes).pvalue > 0.002
    assert abs(counts.mean() - mean) < 3.5 * counts.std() * math.sqrt(2 / successes)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_variant_counts_all_evaluations_of_a_users_objective(name):
    calls = []

    def objective(x):
        calls.append(x)
        return -abs(x - [1, 0, 2, 1, 3, 0]).sum()

    options = {"algorithm": ALGORITHMS[name], "cache": False, "target": 0, "seed": 1}
    result = linkmix.maximize(objective, [2, 2, 3, 3, 4, 2], **options)
    assert (result.fun, result.nfev) == (0, len(calls))


def test_k_0_is_lt_gomea():
    plain = solved_in("lt-gomea", NK(20), 60, range(5))
    assert len(plain)
    assert list(solved_in("gom-ea-ls", NK(20), 60, range(5), k=0)) == list(plain)


def test_any_k_works_until_a_set_is_too_large():
    assert len(solved_in("gom-ea-ls", Trap(10), 60, [0], k=50)) == 1
    with pytest.raises(linkmix.InputError, match="cannot finish"):
        solved_in("gom-ea-ls", Trap(100), 60, [0], k=99)


@pytest.mark.parametrize("name", ["pls", "pbols"])
def test_exhaustive_climbing_along_the_whole_tree_is_refused(name):
    with pytest.raises(linkmix.InputError, match="cannot finish"):
        linkmix.preset(name, instances="exhaustive")


def climbed(climbing, problem, start, sets, genepool):
    """The end of one climb, and each trial."""
    ends, trials = [], []

    class Climb:
        def search(self, run):
            arguments = Family.of(sets), run.sizes, genepool.astype(np.int16)
            ends.append((yield from climbing.climb(start[None], *arguments)))

    def objective(x):
        trials.append(tuple(x))
        return problem[tuple(x)]

    linkmix.maximize(objective, list(problem.shape), algorithm=Climb(), cache=False, seed=0)
    return tuple(ends[0].solutions[0]), trials


def obvious_climb(problem, x, sets, instances_of, repeat):
    """Section 3: the best instance of each set in turn. No trial is made twice in a row."""
    x, trials, visit, end = tuple(x), [tuple(x)], 0, len(sets)
    while visit < end:
        chosen = sets[visit % len(sets)]
        changes = [dict(zip(chosen, values, strict=True)) for values in instances_of(chosen)]
        neighbours = {tuple(change.get(i, v) for i, v in enumerate(x)) for change in changes} - {x}
        trials += neighbours
        best = max([x, *neighbours], key=problem.__getitem__)
        if best != x and repeat:
            end = visit + len(sets)
        x, visit = best, visit + 1
    return x, trials


@seeded
@given(st.integers(0, 2**32), st.sampled_from(["exhaustive", "genepool"]), st.booleans())
def test_climbing_equals_the_obvious_version(seed, instances, repeat):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 4, 6)
    problem, genepool = rng.random(sizes), rng.integers(0, sizes, (rng.integers(1, 30), 6))
    sets = [sorted(rng.choice(6, rng.integers(1, 5), replace=False)) for _ in range(5)]
    start = rng.integers(0, sizes)

    def instances_of(chosen):
        every = product(*map(range, sizes[chosen]))
        return every if instances == "exhaustive" else genepool[:, chosen].tolist()

    end, trials = climbed(Climbing(instances, repeat, "model"), problem, start, sets, genepool)
    expected_end, expected = obvious_climb(problem, start, sets, instances_of, repeat)
    assert (end, Counter(trials)) == (expected_end, Counter(expected))


def test_stochastic_climbing_tries_a_few_instances_of_the_gene_pool():
    rng = np.random.default_rng(0)
    problem, genepool = rng.random([9, 9, 9]), rng.integers(1, 9, (40, 3))
    end, trials = climbed(Climbing(3), problem, np.zeros(3, int), [[0, 1, 2]], genepool)
    assert len(trials) == 1 + 3
    assert set(trials[1:]) <= {*map(tuple, genepool)}
    assert end == max(trials, key=problem.__getitem__)


def obvious_partition(solutions, sizes):
    n = len(solutions)

    def length(group):
        counts = np.unique(solutions[:, group], axis=0, return_counts=True)[1]
        return math.log2(n + 1) * (sizes[group].prod() - 1) + n * stats.entropy(counts, base=2)

    groups = [[v] for v in range(len(sizes))]
    while len(groups) > 1:
        gain, a, b = max(
            (length(a) + length(b) - length(a + b), a, b) for a, b in combinations(groups, 2)
        )
        if gain <= 0:
            break
        groups = [sorted(a + b), *(group for group in groups if group not in (a, b))]
    return sorted(groups)


@settings(seeded, max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([2, 3]))
def test_the_marginal_product_model_is_the_greedy_one(seed, values):
    rng = np.random.default_rng(seed)
    sizes, hidden = rng.integers(2, values + 1, 7), rng.integers(0, 6, (400, 3))
    noisy = rng.random((400, 7)) < rng.uniform(0.05, 0.6, 7)
    solutions = np.where(noisy, rng.integers(0, 6, (400, 7)), hidden[:, rng.integers(0, 3, 7)])
    solutions = (solutions % sizes).astype(np.int16)
    run = SimpleNamespace(space=Space(sizes), rng=rng, spread=None, pause=bool, terms=None)
    assert sorted(MarginalProduct().learn(solutions, run)) == obvious_partition(solutions, sizes)


def test_a_tournament_gives_the_best_a_copy_for_each_round():
    scores = np.c_[np.zeros(40), np.arange(40)]
    population = Population(np.arange(40)[:, None], scores)
    winners = tournament(population, 20, 4, np.random.default_rng(0)).solutions[:, 0]
    assert (len(winners), list(winners).count(39)) == (20, 2)
    assert winners.min() >= 3
