"""Linkage models against slow, obvious versions."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.stats import entropy

import linkmix
from linkmix.linkage import Family, Fixed, GraphTree, LinkageTree, Tree, family
from linkmix.linkage.information import pair_information
from linkmix.problems import NK, MaxCut, Space, Trap

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def context(length, terms=None):
    rng = np.random.default_rng(0)
    return SimpleNamespace(space=Space(length), rng=rng, terms=terms, spread=None, pause=bool)


def joint_entropy(*columns):
    return entropy(list(Counter(zip(*columns, strict=True)).values()), base=2)


@quick
@given(st.integers(1, 140), st.sampled_from([1, 2, 3, 1000]), st.booleans(), st.integers(0, 99))
def test_information_follows_its_definition(rows, values, normalized, seed):
    solutions = np.random.default_rng(seed).integers(0, values, (rows, 4)).astype(np.int16)
    variables = np.array([2, 0, 3, 1])
    matrix = pair_information(solutions, variables, normalized)
    for i, j in np.ndindex(4, 4):
        a, b = solutions[:, variables[i]], solutions[:, variables[j]]
        joint = joint_entropy(a, b)
        shared = joint_entropy(a) + joint_entropy(b) - joint
        expected = shared if not normalized else shared / joint if joint else 1
        assert matrix[i, j] == pytest.approx(expected, abs=1e-5)


@quick
@given(st.integers(2, 30), st.integers(0, 999))
def test_the_tree_is_that_of_scipy(length, seed):
    distances = np.random.default_rng(seed).random(length * (length - 1) // 2).astype(np.float32)
    tree = Tree.of_similarity(1 - squareform(distances), np.arange(length))
    _, nodes = hierarchy.to_tree(hierarchy.linkage(distances, "average"), rd=True)
    assert sorted(tree.sets) == sorted(sorted(node.pre_order()) for node in nodes[:-1])
    assert tree.sets[: length - 2] == [sorted(n.pre_order()) for n in nodes[length:-1]][::-1]


def test_filtering_keeps_only_the_union_of_variables_that_always_agree():
    solutions = np.random.default_rng(0).integers(0, 2, (200, 3)).astype(np.int16).repeat(3, 1)
    sets = LinkageTree(filtered=True).learn(solutions, context(9)).sets
    assert [each for each in sorted(sets) if len(each) <= 3] == [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


def test_too_many_variables_get_trees_on_blocks(monkeypatch):
    monkeypatch.setattr(family, "MAX_LEARNED", 16)
    solutions = np.random.default_rng(0).integers(0, 2, (20, 100)).astype(np.int16)
    sets = LinkageTree().learn(solutions, context(100)).sets
    assert max(map(len, sets)) < 16
    assert sorted(each[0] for each in sets if len(each) == 1) == list(range(100))


def test_the_graph_tree_holds_the_blocks_of_a_trap():
    problem = Trap(20_000, shuffle=True)
    sets = LinkageTree().learn(np.empty(0), context(20_000, problem.terms())).sets
    assert sorted(s for s in sets if len(s) >= 5) == sorted(map(sorted, problem.variables))


@pytest.mark.parametrize("problem", [NK(300), MaxCut.random(40)])
def test_the_graph_tree_is_a_tree(problem):
    sets = GraphTree().learn(np.empty(0), context(problem.length, problem.terms())).sets
    assert len(sets) == 2 * problem.length - 2
    clusters = [set(each) for each in sets if len(each) > 1]
    assert all(a <= b or b <= a or not a & b for a in clusters for b in clusters)


def test_presets_take_the_graph_model():
    algorithm = linkmix.preset("gomea", model="graph")
    assert linkmix.solve(Trap(500, shuffle=True), algorithm=algorithm, seed=1).fun == 100
    with pytest.raises(linkmix.InputError, match="terms are known"):
        linkmix.solve(Trap(50), algorithm=algorithm, black_box=True, seed=1)


@pytest.mark.parametrize("sets", [[], [[-1]], [[0.5]], [1, 2], "ab"])
def test_bad_families_are_refused(sets):
    with pytest.raises(linkmix.InputError, match="linkage"):
        Fixed(sets)


def test_a_family_drops_repeats_and_empty_sets():
    assert Family.of([[3, 1, 3], [], {2}]).sets == [[1, 3], [2]]
