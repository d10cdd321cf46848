import signal
import sqlite3
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import linkmix
from linkmix import InputError, learn_linkage
from linkmix.problems import NK, Ising, MaxCut, OneMax, Trap

SMALL = {"max_evaluations": 200_000, "seed": 1, "runs": 20}


def untimed(learned):
    return replace(learned, seconds=0)


def test_it_learns_the_blocks_of_a_shuffled_trap(tmp_path):
    problem = Trap(20, shuffle=True)
    learned = learn_linkage(problem, max_evaluations=8e6, seed=1)
    assert all(sorted(block.tolist()) in learned.sets for block in problem.variables)
    assert all(each in learned.tree for each in learned.sets)
    assert learned.gain > 1.3
    assert learned.nfev < 1.1 * 8e6
    assert "repaid after" in str(learned)

    learned.save(tmp_path / "sets.txt")
    keywords = {"algorithm": "ltga-2015", "black_box": True, "linkage": tmp_path / "sets.txt"}
    spent = [linkmix.solve(problem, seed=seed, **keywords).nfev for seed in range(100)]
    assert np.mean(spent) == pytest.approx(learned.gains[0].pruned.mean, rel=0.25)


def test_an_objective_of_ones_own_with_named_choices():
    calls = []

    def cost(x):
        calls.append(x)
        return (x["a"] != x["b"]) + abs(x["c"] - 2) + x["d"]

    space = {"a": ["x", "z"], "b": ["x", "z"], "c": range(4), "d": [0, 1]}
    learned = learn_linkage(cost, space, direction="min", target=0, max_evaluations=20_000, seed=1)
    assert learned.nfev == len(calls)
    assert set().union(*learned.sets) == {0, 1, 2, 3}
    assert linkmix.minimize(cost, space, algorithm="ltga-2015", linkage=learned, target=0).success


@pytest.mark.parametrize("problem", [MaxCut.random(6), Ising.random(9)], ids=repr)
def test_without_an_optimum_it_aims_at_a_value_that_runs_reach(problem):
    solutions = np.arange(2**problem.length)[:, None] >> np.arange(problem.length) & 1
    values = sorted(set(map(problem, solutions)), reverse=problem.direction == "max")
    [gain] = learn_linkage(problem, **SMALL).gains
    assert gain.target in values[:2]
    assert gain.online.unsolved == gain.pruned.unsolved == 0


def test_several_instances_and_a_held_out_one():
    first, second, third = (NK(8, seed=seed) for seed in range(3))
    learned = learn_linkage([first, second], held_out=third, **SMALL)
    assert [gain.target for gain in learned.gains] == [first.optimum, second.optimum]
    assert learned.gain == pytest.approx(learned.held_out[0].factor)
    assert "NK (held out)" in str(learned)


@pytest.mark.parametrize(("method", "budget"), [("staged", 3e5), ("paper", 2e6)])
def test_the_papers_stages_prune_onemax(method, budget):
    learned = learn_linkage(OneMax(4), method=method, max_evaluations=budget, seed=1, runs=200)
    assert len(learned.sets) < len(learned.tree) == 6
    assert learned.gains[0].pruned.mean < 1.1 * learned.gains[0].online.mean


def test_two_variables_exhaust_the_models_and_end_early():
    learned = learn_linkage(OneMax(2), max_evaluations=1e9, seed=1, runs=8)
    assert learned.sets == [[0], [1]]
    assert learned.nfev < 1e6


def test_a_long_problem_is_only_pruned():
    learned = learn_linkage(OneMax(201), target=115, **SMALL)
    assert set().union(*learned.sets) == set(range(201))


def test_workers_and_a_cluster_change_nothing(cluster):
    alone = untimed(learn_linkage(NK(8), **SMALL))
    assert untimed(learn_linkage(NK(8), workers=2, **SMALL)) == alone
    assert untimed(learn_linkage(NK(8), scheduler=cluster.address, **SMALL)) == alone


KILLED = """
import os, signal, sys
from linkmix.problems import NK
from linkmix.offline import experiments, learning

charge = experiments.Experimenter._charge

def die_in(self, *cost):
    charge(self, *cost)
    if self.activity == sys.argv[2] and self.used > float(sys.argv[3]):
        os.kill(os.getpid(), signal.SIGKILL)

experiments.Experimenter._charge = die_in
learning.learn_linkage(NK(8), max_evaluations=1e6, runs=20, checkpoint=sys.argv[1])
"""


def test_both_stages_resume_after_a_kill(tmp_path):
    path, stored = tmp_path / "checkpoint", []
    for moment in (("searching trees", "0.5"), ("pruning", "0.7")):
        killed = subprocess.run([sys.executable, "-c", KILLED, path, *moment])
        assert killed.returncode == -signal.SIGKILL
        database = sqlite3.connect(path)
        stored.append(set(database.execute("SELECT * FROM results")))
        database.close()
    assert stored[0] < stored[1]  # a result that was made again would have other seconds
    keywords = {"max_evaluations": 1e6, "runs": 20}
    resumed = learn_linkage(NK(8), checkpoint=path, **keywords)
    assert untimed(resumed) == untimed(learn_linkage(NK(8), seed=resumed.seed, **keywords))


def test_a_checkpoint_replays_a_timed_run_and_serves_no_other_problem(tmp_path):
    path = tmp_path / "checkpoint"
    first = learn_linkage(NK(6), max_seconds=3, runs=8, checkpoint=path, target=1)
    assert learn_linkage(NK(6), max_seconds=3, runs=8, checkpoint=path, target=1) == first
    other = NK(6, seed=1)
    reused = learn_linkage(other, checkpoint=path, **SMALL)
    assert untimed(reused) == untimed(learn_linkage(other, **SMALL))


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (([],), {}, "at least one problem"),
        (("nk.txt",), {}, "read_problem reads a file"),
        ((sum,), {}, "needs a space"),
        (([OneMax(4), OneMax(5)],), {}, "the same variables"),
        ((OneMax(1001),), {}, "from 2 to 1,000"),
        ((OneMax(101),), {"method": "paper"}, "from 2 to 100,"),
        ((OneMax(4),), {"direction": "min"}, "has its own"),
        ((OneMax(4),), {"target": [1, 2]}, "one for each"),
        ((OneMax(4),), {"target": float("nan")}, "finite number"),
        ((OneMax(4),), {"method": "papers"}, "did you mean 'paper'"),
        ((OneMax(4),), {"max_seconds": 0}, "positive number"),
        ((OneMax(4),), {"target": 5, "max_evaluations": 1000}, "got to 4 in 100 evaluations"),
    ],
)
def test_mistakes_are_named(arguments, keywords, message):
    with pytest.raises(InputError, match=message):
        learn_linkage(*arguments, **keywords)
