"""The first LTGA and its tree, against slow and obvious versions."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from objectives import Recorded, trap

import linkmix
from linkmix.algorithms import Deme, TwoParentLTGA
from linkmix.engine import evaluate
from linkmix.linkage import Family
from linkmix.linkage.information import pair_information
from linkmix.linkage.subset_clustering import merge_subsets
from linkmix.problems import Trap


def entropy(solutions, variables):
    shares = np.array([*Counter(map(tuple, solutions[:, variables])).values()]) / len(solutions)
    return -(shares * np.log2(shares)).sum()


def distance(solutions, a, b):
    joint = entropy(solutions, a + b)
    return 2 - (entropy(solutions, a) + entropy(solutions, b)) / joint if joint else 0


@pytest.mark.parametrize(("values", "rows"), [(2, 3), (2, 40), (3, 25), (50, 10)])
def test_each_merge_joins_the_closest_subsets(values, rows):
    rng = np.random.default_rng(rows)
    solutions = rng.integers(0, values, (rows, 9), np.int16)
    solutions[:, 1], solutions[:, 7:] = solutions[:, 0], 0
    children, levels = merge_subsets(solutions.T, pair_information(solutions, np.arange(9), True))
    clusters = {node: [node] for node in range(9)}
    for node, (a, b), level in zip(range(9, 17), children, levels, strict=True):
        least = min(distance(solutions, *pair) for pair in combinations(clusters.values(), 2))
        assert distance(solutions, clusters[a], clusters[b]) == pytest.approx(least, abs=1e-6)
        assert 1 - level == pytest.approx(least, abs=1e-6)
        clusters[node] = clusters.pop(a) + clusters.pop(b)


@pytest.mark.parametrize("seed", range(10))
def test_a_generation_crosses_two_parents_as_the_paper_says(seed):
    sets = [[0, 1, 2, 3, 4], [4, 5, 6, 7], [8, 9, 10, 11], [0, 1], [2], [9]]
    parents, got = np.random.default_rng(seed).integers(0, 2, (2, 12)), []
    pair, crossings = parents.copy(), 0
    for members in sets:
        children = pair.copy()
        children[:, members] = pair[::-1, members]
        crossings += (children != pair).any()
        if trap(children).max() > trap(pair).max():
            pair = children

    class OneGeneration:
        def search(self, run):
            deme = Deme((yield from evaluate(parents)), np.zeros(2, int))
            got.append((yield from TwoParentLTGA().generation(run, deme, Family.of(sets))))

    linkmix.maximize(f := Recorded(trap), 12, algorithm=OneGeneration(), cache=False)
    assert len(f.values) == 2 + 2 * 2 * crossings
    assert trap(got[0].solutions).tolist() == [trap(pair).max()] * 2
    assert all(x in pair.tolist() for x in got[0].solutions.tolist())


def test_it_finds_the_blocks_of_a_shuffled_trap():
    problem, algorithm = Trap(30, shuffle=True), linkmix.preset("ltga-2010", population_size=200)
    result = linkmix.solve(problem, algorithm=algorithm, black_box=True, seed=1)
    assert result.fun == problem.optimum
    assert all(sorted(block.tolist()) in result.linkage.sets for block in problem.variables)
