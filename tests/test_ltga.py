"""`ltga-2015` against what de Bokx's own program needs, and against a plain version of it."""

import math

import numpy as np
import pytest

import linkmix
from linkmix.problems import NK, OneMax, Trap

BLOCKS = [range(start, start + 5) for start in range(0, 25, 5)]


def runs(problem, count, size=None, **keywords):
    algorithm = linkmix.preset("ltga-2015", population_size=size)
    return [
        linkmix.solve(problem, algorithm=algorithm, black_box=True, seed=seed, **keywords)
        for seed in range(count)
    ]


@pytest.mark.parametrize(("size", "successes"), [(32, 43), (64, 94), (128, 100)])
def test_success_rates_on_the_trap(size, successes):
    rate = np.mean([result.fun == 5 for result in runs(Trap(25), 100, size)])
    pooled = (rate + successes / 100) / 2
    assert abs(rate - successes / 100) <= 3 * math.sqrt(pooled * (1 - pooled) / 50)


@pytest.mark.parametrize(
    ("problem", "linkage", "reference"),
    [(OneMax(25), None, 639), (Trap(15), None, 2911), (Trap(25), BLOCKS, 4113)],
)
def test_size_free_costs_lack_only_the_end_of_the_last_generation(problem, linkage, reference):
    mean = np.mean([result.nfev for result in runs(problem, 200, linkage=linkage)])
    assert 0.7 * reference < mean < reference


def plain_ltga(function, length, size, sets, rng):
    """The evaluations and the final value of one population, straight from the description."""
    population = [(function(x), x) for x in rng.integers(0, 2, (size, length))]
    evaluations, stagnation = size, 0

    def mix(value, x, donor, forced):
        nonlocal evaluations
        changed = False
        for chosen in rng.permutation(len(sets)):
            trial = x.copy()
            trial[sets[chosen]] = donor()[sets[chosen]]
            if (trial == x).all():
                continue
            evaluations += 1
            if (tried := function(trial)) > value or (tried == value and not forced):
                value, x, changed = tried, trial, True
                if forced:
                    break
        return value, x, changed

    while len({value for value, _ in population}) > 1:
        parents, population = population, []
        best = max(parents, key=lambda member: member[0])
        for member in parents:
            *member, changed = mix(*member, lambda p=parents: p[rng.integers(size)][1], False)
            if not changed or stagnation > 1 + math.log10(size):
                *member, changed = mix(*member, lambda b=best: b[1], True)
                member = member if changed else best
            population.append(member)
        stagnation = 0 if max(value for value, _ in population) > best[0] else stagnation + 1
    return evaluations, population[0][0]


def test_a_population_behaves_as_the_plain_version_does():
    problem, rng = NK(8, seed=3), np.random.default_rng(0)
    problem.optimum = None
    table = [problem(np.arange(256)[row] >> np.arange(8) & 1) for row in range(256)]
    sets = [[0, 1, 2], [3, 4], [5, 6, 7], [0], [3], [7]]
    powers = 1 << np.arange(8)
    plain = np.array([plain_ltga(lambda x: table[x @ powers], 8, 6, sets, rng) for _ in range(500)])
    ours = np.array([(r.nfev, r.fun) for r in runs(problem, 500, 6, linkage=sets)])
    error = np.sqrt((plain.var(0) + ours.var(0)) / 500)
    assert (abs(plain.mean(0) - ours.mean(0)) < 3 * error).all()
