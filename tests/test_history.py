"""The table of evaluations, the best few, and earlier data."""

import math
import pickle

import numba
import numpy as np
import pandas as pd
import pytest
from objectives import Recorded, rugged

import linkmix
from linkmix import InputError, Optimizer, Real

pytestmark = pytest.mark.filterwarnings("ignore:an evaluation failed")
SPACE = {"kind": ["a", "=b", None], "n": range(4), "rate": Real(0, 1, when={"kind": ["a"]})}


def loss(x):
    if x["n"] == 3:
        raise RuntimeError("out of memory")
    return x["n"] + x.get("rate", 2)


@pytest.mark.parametrize("way", [{}, {"batch_size": 4}, {"vectorized": True}], ids=str)
def test_the_table_and_the_top_are_those_of_the_calls(preset, way):
    f = Recorded()
    result = linkmix.maximize(f, 12, algorithm=preset, seed=1, max_evaluations=120, **way)
    table = result.table()
    assert table[[f"x{i}" for i in range(12)]].to_numpy().tolist() == f.solutions
    assert table["value"].tolist() == f.values
    assert (table["seconds"] >= 0).all()
    assert [value for _, value in result.top(7)] == sorted(f.values, reverse=True)[:7]
    assert all(rugged(x) == value for x, value in result.top(7))


def test_a_row_has_each_constraint_and_the_reason_for_a_failure():
    keywords = {"constraint": lambda x: [x["n"] - 1, -5], "on_error": "skip", "seed": 1}
    result = linkmix.minimize(loss, SPACE, max_evaluations=60, algorithm="sga", **keywords)
    table = pickle.loads(pickle.dumps(result)).table()
    assert table["status"].tolist() == [["ok", "ok", "infeasible", "failed"][n] for n in table["n"]]
    failed = table["status"] == "failed"
    assert set(table["reason"][failed]) == {"RuntimeError('out of memory')"}
    assert (table["constraint_0"] == table["n"] - 1)[~failed].all()
    assert (table["rate"].notna() == (table["kind"] == "a")).all()
    assert all(x["n"] <= 1 for x, _ in result.top(60))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_fast_run_says_which_rows_it_kept(workers):
    weights = np.random.default_rng(0).random(200)
    f = numba.njit(lambda x: (x * weights).sum())
    result = linkmix.maximize(f, 200, algorithm="sga", max_evaluations=50_000, workers=workers)
    with pytest.warns(UserWarning, match="the first 4,096 and the best 100 of the rest"):
        table = result.table()
    assert (len(table), table["value"].max()) == (4196, result.fun)
    assert len({str(x) for x, _ in result.top(50)}) == 50


def forms(result, folder):
    table = result.table()
    table.to_csv(folder / "rows.csv", index=False)
    table.to_excel(folder / "rows.xlsx", index=False)
    rows = table[["x0", "x1", "x2"]].to_numpy()
    return [result, table, (rows, table["value"]), folder / "rows.csv", folder / "rows.xlsx"]


def test_data_counts_toward_the_best_and_is_not_evaluated_again(preset, tmp_path):
    journal, earlier = tmp_path / "run.sqlite", Recorded()
    first = linkmix.maximize(earlier, [4, 3, 5], max_evaluations=45, seed=1, checkpoint=journal)
    for data in [*forms(first, tmp_path), journal]:
        f = Recorded()
        result = linkmix.maximize(f, [4, 3, 5], data=data, algorithm=preset, seed=2)
        assert (result.nfev, len(result.table())) == (15, 60)
        assert not set(map(tuple, f.solutions)) & set(map(tuple, earlier.solutions))
        assert result.fun == pytest.approx(max(f.values + earlier.values))


def test_a_named_table_comes_back_as_data(tmp_path):
    keywords = {"on_error": "skip", "algorithm": "sga", "seed": 1}
    first = linkmix.minimize(loss, SPACE, max_evaluations=30, **keywords)
    first.table().to_csv(tmp_path / "rows.csv")
    for data in first.table(), tmp_path / "rows.csv":
        again = Optimizer(SPACE, "min", data=data).result
        assert (again.top(30), again.nfev) == (first.top(30), 0)
        assert again.table()["reason"].tolist() == first.table()["reason"].tolist()


def test_data_without_its_constraint_is_not_taken_for_feasible():
    data = [[1, 1, 1]], [3]
    result = linkmix.maximize(sum, 3, data=data, constraint=lambda x: x.sum() - 2)
    assert (result.fun, result.success) == (2, True)


def test_data_and_a_checkpoint_resume_together(tmp_path):
    f, data = Recorded(), ([[1] * 10], [-1])
    for budget in 20, 50:
        keywords = {"data": data, "checkpoint": tmp_path / "run", "max_evaluations": budget}
        result = linkmix.maximize(f, 10, **keywords)
    assert (result.nfev, f.distinct, len(result.table())) == (50, 50, 51)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (([[0, 1]], [1, 2]), "a value for each"),
        (([[0, 1], [0, 2]], [1, 2]), "row 1: variable 1 takes 0 to 1"),
        (([[0, 1]], ["high"]), "not a number"),
        (pd.DataFrame({"x0": [0], "x1": [1], "score": [1]}), "no column named 'value'"),
        ("missing.csv", "missing.csv"),
        (7, "data must be"),
    ],
)
def test_mistakes_in_data(data, cause):
    with pytest.raises(InputError, match=cause):
        linkmix.maximize(sum, 2, data=data)


@pytest.mark.parametrize(
    ("target", "ending"),
    [
        (None, "stalls, after 140,00"),
        (1, "reaches the target or the known optimum, or else stalls"),
    ],
)
def test_a_slow_run_without_a_budget_says_when_it_stops(capsys, monkeypatch, target, ending):
    calls = []
    monkeypatch.setattr("linkmix.engine.ledger.clock", lambda: float(len(calls)))
    keywords = {"target": target, "callback": lambda _: len(calls) > 1}
    linkmix.maximize(lambda x: calls.append(x) or 0, 70, **keywords)
    assert f"until it {ending}" in capsys.readouterr().err


def test_a_missing_value_in_a_frame_is_a_failure():
    result = Optimizer(1, data=pd.DataFrame({"x0": [0, 1], "value": [math.nan, 2]})).result
    assert result.table()["status"].tolist() == ["failed", "ok"]


def test_data_from_under_a_looser_constraint_is_refused():
    loose = linkmix.maximize(np.sum, 6, constraint=lambda x: x.sum() - 5)
    with pytest.raises(linkmix.InputError, match="violates this one by 3"):
        linkmix.maximize(np.sum, 6, constraint=lambda x: x.sum() - 2, data=loose)
