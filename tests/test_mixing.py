"""Optimal mixing trial by trial, the cache's bound, and lanes on threads."""

from dataclasses import dataclass

import numba
import numpy as np
import pytest

import linkmix
from linkmix.api import PRESETS
from linkmix.engine import Mixing, Population, evaluate
from linkmix.history import cache
from linkmix.linkage import Family
from linkmix.problems import HIFF, NK, Trap

SETS = Family.of([[0, 1, 2], [3, 4], [5], [0], [2, 3]])


@dataclass
class Script:
    search: object


def mix(objective, mixing, x, donors, elitist=None):
    """The offspring, and the trials that led to it."""
    trials, offspring = [], []

    def script(run):
        parent = yield from evaluate([x])
        elitists = (yield from evaluate([elitist])) if elitist else None
        trials.clear()
        mixed = yield from mixing.mix(parent, np.array(donors, np.int16), SETS, elitists)
        offspring.extend(mixed.solutions[0].tolist())

    def logged(x):
        trials.append(x.tolist())
        return objective(x)

    linkmix.maximize(logged, 6, algorithm=Script(script), cache=False, seed=1)
    return offspring, trials


@pytest.mark.parametrize("ties", ["accept", "reject"])
def test_mixing_is_the_obvious_loop(ties):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        table, (x, donor) = rng.integers(0, 3, [2] * 6), rng.integers(0, 2, (2, 6)).tolist()
        current, expected = x, []
        for chosen in SETS:
            trial = [donor[v] if v in chosen else current[v] for v in range(6)]
            if trial != current:
                expected.append(trial)
                gain = table[*trial] - table[*current]
                current = trial if gain > 0 or (gain == 0 and ties == "accept") else current
        outcome = mix(lambda x, t=table: t[*x], Mixing("model", ties), x, [donor])
        assert outcome == (current, expected)


def test_donor_search_finds_the_one_donor_that_differs():
    donors = [[0] * 6] * 50 + [[1] * 6]
    assert len(mix(lambda x: -x.sum(), Mixing(donor_search=True), [0] * 6, donors)[1]) == len(SETS)
    assert len(mix(lambda x: -x.sum(), Mixing(), [0] * 6, donors)[1]) < 2


def test_forced_improvement_stops_at_a_gain_or_copies_the_elitist():
    forcing, zeros, ones = Mixing("model", forced_improvement=True), [0] * 6, [1] * 6
    assert mix(sum, forcing, zeros, [zeros], ones)[0] == [1, 1, 1, 0, 0, 0]
    offspring, trials = mix(lambda x: float(x.all()), forcing, zeros, [zeros], ones)
    assert (offspring, len(trials)) == (ones, len(SETS))


def test_the_elitist_alone_refuses_ties():
    mixing, zeros, ones = Mixing(ties="except-elitist"), [0] * 6, [1] * 6
    assert mix(lambda x: 0, mixing, zeros, [ones], zeros)[0] == zeros
    assert mix(lambda x: 0, mixing, zeros, [ones], ones)[0] == ones


def test_feasibility_ranks_before_value():
    scores = np.array([[-1.0, 9.0], [0.0, 1.0], [0.0, 2.0], [-np.inf, -np.inf]])
    assert Population(np.eye(4, dtype=np.int16), scores).best().score == (0, 2)


def test_the_cache_stays_within_its_bound(monkeypatch):
    monkeypatch.setattr(cache, "MAX_SLOTS", 2**12)
    gates, problem = [], NK(60)

    def script(run):
        gates.append(run.history)
        return linkmix.preset("gomea").search(run)

    result = linkmix.maximize(
        problem, 60, algorithm=Script(script), cache=True, max_evaluations=20_000, seed=1
    )
    assert (result.nfev, len(gates[0].cache.keys)) == (20_000, 2**12)
    assert result.fun == problem(result.x)


@pytest.mark.parametrize("name", ["gomea", "p3"])
@pytest.mark.parametrize("problem", [Trap(60, shuffle=True), NK(40), HIFF(64)], ids=repr)
def test_linkage_learning_solves_the_benchmarks(name, problem):
    result = linkmix.solve(problem, algorithm=name, black_box=True, seed=1, max_evaluations=1e6)
    assert result.fun == pytest.approx(problem.optimum)


@pytest.mark.parametrize("black_box", [True, False])
@pytest.mark.parametrize("name", PRESETS)
def test_any_number_of_threads_gives_the_same_run(name, black_box):
    problem, runs = NK(60), []
    for workers in (2, 3):
        result = linkmix.solve(
            problem,
            algorithm=name,
            black_box=black_box,
            workers=workers,
            seed=1,
            max_evaluations=5003,
        )
        assert result.fun == problem(result.x)
        assert result.nfev <= 5003
        runs.append((result.x.tolist(), result.nfev, [step[::2] for step in result.history]))
    assert runs[0] == runs[1]


def test_a_compiled_objective_takes_the_path_of_its_python_twin():
    def objective(x):
        return (x[::2] * x[1::2]).sum() - 0.3 * x.sum()

    settings = {"algorithm": "gomea", "seed": 1, "max_evaluations": 3000, "cache": False}
    plain, compiled = (
        linkmix.maximize(f, 30, **settings) for f in (objective, numba.njit(objective))
    )
    assert [step[::2] for step in plain.history] == [step[::2] for step in compiled.history]
