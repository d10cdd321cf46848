"""`auto` keeps the engine's promises on awkward objectives and spaces."""

import math
import pickle

import numpy as np
import pytest

import linkmix
from linkmix.algorithms.auto import Auto
from linkmix.errors import InputError


def maximize(objective, space, **keywords):
    return linkmix.maximize(objective, space, **{"algorithm": Auto(), "seed": 1} | keywords)


def trap(x):
    ones = x.reshape(-1, 5).sum(axis=1)
    return float(np.where(ones == 5, 5, 4 - ones).sum())


def hashed(x):
    return hash(tuple(x.tolist())) % 1009


AWKWARD = {
    "constant": lambda x: 1.0,
    "zero": lambda x: 0,
    "infinite": lambda x: math.inf if x[0] and x[1] else -math.inf if x[2] else float(x.sum()),
    "always lowest": lambda x: -math.inf,
    "failing": lambda x: math.nan if hashed(x) % 5 == 0 else trap(x),
    "always failing": lambda x: math.nan,
    "huge": lambda x: 8e306 * (2 * trap(x) - 20),
    "tiny": lambda x: 1e-310 * trap(x),
    "random": hashed,
}


@pytest.mark.filterwarnings("ignore:an evaluation failed")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("batch_size", "budget"), [(1, 1500), (8, 400)])
@pytest.mark.parametrize("name", AWKWARD)
def test_spends_its_budget_and_returns_the_best(name, batch_size, budget):
    values = []

    def objective(x):
        values.append(AWKWARD[name](x))
        return values[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("linkmix.engine.ledger.Ledger._warn", lambda _: None)
        result = maximize(objective, 20, max_evaluations=budget, batch_size=batch_size)
    assert result.nfev == len(values) == budget
    np.testing.assert_equal(result.fun, np.fmax.reduce(values))
    assert repr(pickle.loads(pickle.dumps(result.linkage))) == repr(result.linkage)


@pytest.mark.parametrize("batch_size", [1, 4])
@pytest.mark.parametrize("sizes", [[1], [2], [1, 1], [1000], [3, 1, 5], [1, 2] * 10])
def test_exhausts_a_small_space(sizes, batch_size):
    result = maximize(hashed, sizes, max_evaluations=10**6, batch_size=batch_size)
    assert result.nfev == math.prod(sizes)
    assert "every solution" in result.message


@pytest.mark.parametrize("sizes", [[1], [2], [1, 1, 1], [2] * 9])
def test_spends_its_budget_without_a_cache(sizes):
    assert maximize(hashed, sizes, max_evaluations=1500, cache=False).nfev == 1500


@pytest.mark.parametrize(
    ("objective", "batch_size"), [(trap, 16), (lambda x: trap(x) + hashed(x) / 500, 1)]
)
def test_a_seed_gives_one_run_and_a_budget_only_cuts_it(objective, batch_size):
    def trials(budget):
        seen = []
        record = lambda x: seen.append(x.tobytes()) or objective(x)  # noqa: E731
        maximize(record, 30, max_evaluations=budget, batch_size=batch_size)
        return seen

    assert trials(3000)[:2000] == trials(2000)


def test_builds_on_x0():
    def lock(x):
        return float(x[30:].sum() if x[:30].all() else -1)

    assert maximize(lock, 60, x0=[1] * 30 + [0] * 30, max_evaluations=400).fun == 30


def test_builds_on_a_told_solution():
    def lock(x):
        return float(x[30:].sum() if x[:30].all() else -1)

    optimizer = linkmix.Optimizer(60, algorithm=Auto(), seed=1)
    for step in range(900):
        if step == 400:
            optimizer.tell([1] * 30 + [0] * 30, 0.0)
        for trial in optimizer.ask():
            optimizer.tell(trial, lock(trial.x))
    assert optimizer.result.fun == 30


@pytest.mark.parametrize("seed", range(20))
def test_at_most_five_of_thirty_bits(seed):
    weights = np.random.default_rng(seed).random(30)
    best = np.sort(weights)[-5:].sum() - 1e-9
    keywords = {"constraint": lambda x: x.sum() - 5, "max_evaluations": 3000, "seed": seed}
    assert maximize(lambda x: weights @ x, 30, target=best, **keywords).success


def test_a_thousand_values():
    rng = np.random.default_rng(0)
    table, centre = rng.random((4, 1000)), rng.integers(0, 1000, 10)
    unordered = maximize(lambda x: table[range(4), x].sum(), [1000] * 4, max_evaluations=4500)
    assert unordered.x.tolist() == table.argmax(axis=1).tolist()
    ordered = maximize(lambda x: -((x - centre) ** 2).sum(), [1000] * 10, max_evaluations=600)
    assert ordered.fun == 0


def test_an_unknown_move_is_named():
    with pytest.raises(InputError, match="did you mean 'probing'"):
        Auto(without=("probe",))
