import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkmix.offline import analyses
from linkmix.offline.experiments import CHECKPOINT, Experimenter
from linkmix.offline.runs import SOLVED, SPENT, Instance, single_runs, stacked_runs
from linkmix.offline.scoring import RUNS, Scorer, score_block
from linkmix.offline.tabulated import Tabulated, tabulated
from linkmix.offline.trees import Encoding, Pruned
from linkmix.problems import HIFF, NK, BlackBox, Ising, MaxCut, OneMax, Quadratic, Trap
from linkmix.workers import Pool, WorkStore
from linkmix.workers.base import ThisThread


def blocks(length):
    return tuple(tuple(range(start, start + 5)) for start in range(0, length, 5))


def bits(length):
    return tuple((variable,) for variable in range(length))


@pytest.fixture
def experimenter():
    return Experimenter(Pool(ThisThread(operator.call)), WorkStore(None, CHECKPOINT))


@pytest.mark.parametrize(
    "problem",
    [
        NK(23, seed=1),
        MaxCut.random(12),
        Ising.random(16),
        Trap(10),
        OneMax(3),
        Quadratic(np.arange(49.0).reshape(7, 7)),
    ],
    ids=repr,
)
def test_tables_give_the_problems_values(problem):
    fast = tabulated(problem)
    assert isinstance(fast, Tabulated)
    for x in np.random.default_rng(0).integers(0, 2, (50, problem.length)):
        assert fast(x) == pytest.approx(problem(x), rel=1e-13)


@pytest.mark.parametrize("problem", [Trap(30, shuffle=True), HIFF(8), MaxCut.random(85)], ids=repr)
def test_other_problems_stay_as_they_are(problem):
    assert tabulated(problem) is problem


@pytest.mark.parametrize(
    ("problem", "target", "sets"),
    [(Trap(10), 2, blocks(10)), (Ising.random(9), -6, bits(9)), (OneMax(12), 12, bits(12))],
)
def test_stacked_runs_cost_what_single_ones_do(problem, target, sets):
    instance = Instance.of(problem, target)
    stacked = stacked_runs(instance, sets, 1, 4000, 10**9)[0]
    single = single_runs(instance, sets, 1, 250, {})[0]
    assert stacked[SOLVED].all()
    assert abs(stacked[SPENT].mean() - single[SPENT].mean()) < 3 * single[SPENT].std() / 250**0.5


@pytest.mark.parametrize("seed", range(5))
def test_a_run_is_charged_up_to_its_first_hit(seed):
    values = []

    def recorded(x):
        values.append(x.sum())
        return values[-1]

    instance = Instance.of(BlackBox(recorded, 10), 10)
    table, evaluations = stacked_runs(instance, bits(10), seed, 1, 10**9)
    assert (table[SPENT, 0], evaluations) == (values.index(10) + 1, len(values))
    assert stacked_runs(instance, bits(10), seed, 1, 10**9, True)[0][SPENT, 0] == evaluations


@pytest.mark.parametrize(("kept", "reference"), [(5, 4113), (4, 3665)])
def test_whole_generations_cost_what_de_bokxs_program_needs(kept, reference):
    table, _ = stacked_runs(Instance.of(Trap(25), 5), blocks(25)[:kept], 1, 1500, 10**9, True)
    assert table[SPENT].mean() == pytest.approx(reference, abs=3 * 90)


def test_the_papers_score_adds_a_penalty_to_capped_runs():
    instance = Instance.of(BlackBox(lambda x: 1.0, 4), 4)
    sums, evaluations = score_block([instance], bits(4), 0, 10, (7,), exact=True)
    assert evaluations == 10 * (1 + 2 + 4)
    assert sums[:, 0].tolist() == [evaluations * (1 + 3**2), 10]


def test_a_clear_loser_is_dropped_early_and_no_model_is_run_twice(experimenter):
    scorer = Scorer(experimenter, [Instance.of(Trap(15), 3)], [2500], 0)
    scorer.level = 3
    good, bad = blocks(15), bits(15)
    scores = scorer.scores([good, bad, good])
    assert scores[0] == scores[2] < 0.8 < 1.5 < scores[1]
    assert (scorer.tallies[good].blocks, scorer.tallies[bad].blocks) == (4, 1)
    assert scorer.tallies[good].solved == pytest.approx(RUNS[3], abs=15)
    spent = experimenter.evaluations
    assert scorer.scores([bad, good]).tolist() == [scores[1], scores[0]]
    assert experimenter.evaluations == spent


def test_the_papers_scoring_gives_every_model_1000_runs(experimenter):
    scorer = Scorer(experimenter, [Instance.of(OneMax(4), 4)], [10], 0, exact=True)
    scorer.scores([bits(4), ((0, 1, 2),)])
    assert [tally.solved for tally in scorer.tallies.values()] == [1000, 1000]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 12), st.integers(0, 2**32))
def test_any_point_is_a_tree_with_a_pruning_that_covers(length, seed):
    point = np.random.default_rng(seed).normal(size=length * (length - 1) // 2 + 2 * length)
    pruned = Encoding(length, joint=True, cover=True).decode(point)
    tree = [set(each) for each in pruned.tree]
    assert len(set(pruned.tree)) == 2 * length - 2
    assert all(a <= b or b <= a or not a & b for a in tree for b in tree)
    assert set(pruned.sets) <= set(pruned.tree)
    assert set().union(*pruned.sets) == set(range(length))


def test_the_papers_example_of_pruning():
    tree = (0,), (1,), (2,), (1, 2), (0, 1, 2)
    assert Pruned(tree, (True, False, False, True, False)).sets == ((0,), (1, 2))
    assert Pruned(tree, (False,) * 5).sets == bits(3)


@pytest.mark.parametrize("length", [2, 5, 8])
def test_maximum_cut_by_brute_force(length):
    problem = MaxCut.random(length, seed=length)
    solutions = np.arange(2**length)[:, None] >> np.arange(length) & 1
    assert analyses.maximum_cut(problem) == max(map(problem, solutions))


def test_the_hardest_instance_is_found(experimenter):
    suite = [Instance.of(OneMax(10), 10)] * 6
    suite.insert(4, Instance.of(Trap(10), 2))
    assert analyses.hardest(experimenter, suite, 0) == 4


def test_online_trees_come_to_hold_a_traps_blocks(experimenter):
    sets = (*blocks(25), (0, 24))
    present = analyses.overlap(experimenter, Instance.of(Trap(25), 5), sets, 0, 20, 128)
    assert present[:, 0, :5].mean() < 0.1
    assert np.nanmean(present[:, 2, :5]) > 0.95
    assert np.nanmean(present[:, 2, 5]) == 0
    assert np.isnan(present[:, -1]).all()
