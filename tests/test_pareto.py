"""Several objectives."""

import json
import math
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import moocore
import numpy as np
import pytest
from objectives import Recorded, rugged

import linkmix
from linkmix import Choice, Count, InputError, Optimizer, Real
from linkmix.plots.progress import front_figure
from linkmix.problems import BlackBox

pytestmark = pytest.mark.filterwarnings("ignore:an evaluation failed")
BOTH = "max", "max"


@pytest.fixture(params=["auto", "mo-gomea"])
def algorithm(request):
    return request.param


def zeromax_onemax(x):
    return len(x) - x.sum(), x.sum()


def trap_and_inverse(x):
    ones = x.reshape(-1, 5).sum(axis=1)
    return np.where(ones == 5, 5, 4 - ones).sum(), np.where(ones == 0, 5, ones - 1).sum()


def leading_ones_trailing_zeros(x):
    return np.cumprod(x).sum(), np.cumprod(1 - x[::-1]).sum()


def three(x):
    return np.stack([rugged(x), x.sum(-1), rugged(x[..., ::-1]).round(1)], axis=-1)


def undominated(solutions, values, signs):
    points = np.array(values) * signs
    beaten = [((points >= p).all(1) & (points > p).any(1)).any() for p in points]
    return {str(x) for x, out in zip(solutions, beaten, strict=True) if not out}


@pytest.mark.parametrize(
    ("f", "length", "front"),
    [
        (zeromax_onemax, 14, {(k, 14 - k) for k in range(15)}),
        (trap_and_inverse, 25, {(20 + k, 25 - k) for k in range(6)}),
        (leading_ones_trailing_zeros, 15, {(k, 15 - k) for k in range(16)}),
    ],
)
def test_known_fronts_are_found_whole(algorithm, f, length, front):
    def whole(result):
        return set(map(tuple, result.fun)) == front

    keywords = {"algorithm": algorithm, "seed": 1, "max_evaluations": 40_000, "callback": whole}
    assert whole(linkmix.pareto(f, length, BOTH, **keywords))


@pytest.mark.parametrize(
    ("space", "way"), [([3, 2, 4, 5], {"batch_size": 5}), (14, {}), (14, {"vectorized": True})]
)
def test_the_result_is_what_brute_force_keeps_of_the_calls(algorithm, way, space):
    f, keywords = (
        Recorded(three),
        {"algorithm": algorithm, "seed": 1, "max_evaluations": 150, **way},
    )
    result = linkmix.pareto(f, space, ("max", "min", "min"), **keywords)
    assert result.nfev == f.distinct == len(f.values) == (150 if space == 14 else 120)
    assert set(map(str, result.x.tolist())) == undominated(f.solutions, f.values, [1, -1, -1])
    assert result.fun.tolist() == three(result.x).tolist()
    table = pickle.loads(pickle.dumps(result)).table()
    assert (
        table[["value_0", "value_1", "value_2"]].to_numpy().tolist() == np.array(f.values).tolist()
    )
    assert table["front"].sum() == len(result.front()) == len(result.x)


def test_rules_constraints_and_failures(algorithm):
    f = Recorded(lambda x: (rugged(x), math.nan if x[0] and x[1] else x @ np.arange(12)))
    keywords = {"require": Count(1, equals=4), "constraint": lambda x: x[11] - x[2], "seed": 1}
    result = linkmix.pareto(f, 12, BOTH, algorithm=algorithm, max_evaluations=150, **keywords)
    assert {sum(x) for x in f.solutions} == {4}
    pairs = zip(f.solutions, f.values, strict=True)
    valid = [(x, values) for x, values in pairs if x[11] <= x[2] and not (x[0] and x[1])]
    assert set(map(str, result.x.tolist())) == undominated(*zip(*valid, strict=True), [1, 1])
    assert result.failures == sum(x[0] and x[1] for x in f.solutions)


SPACE = {"kind": ["a", "b"], "size": Real(0, 1), "extra": Choice([1, 2], when={"kind": ["b"]})}


def costs(x):
    return x["size"] + x.get("extra", 0), (1 - x["size"]) ** 2


def test_workers_checkpoints_and_data(algorithm, tmp_path):
    def run(budget, **keywords):
        keywords |= {"algorithm": algorithm, "seed": 1, "batch_size": 4, "max_evaluations": budget}
        return linkmix.pareto(costs, SPACE, ("min", "min"), **keywords)

    whole = run(60)
    with ThreadPoolExecutor(2) as threads:
        run(25, checkpoint=tmp_path / "run")
        assert run(60, checkpoint=tmp_path / "run", workers=threads).x == whole.x
    assert linkmix.read_journal(tmp_path / "run").x == whole.x
    linkmix.export_journal(tmp_path / "run", tmp_path / "rows.csv")
    for data in whole, whole.table(), tmp_path / "rows.csv", (whole.x, whole.fun):
        assert Optimizer(SPACE, ("min", "min"), data=data).result.x == whole.x
        assert run(10, data=data).hypervolume([3, 1]) >= whole.hypervolume([3, 1])


def test_ask_and_tell(algorithm, tmp_path):
    Optimizer(SPACE, ("min", "min"), algorithm=algorithm, seed=1, checkpoint=tmp_path / "c")
    for _ in range(3):
        optimizer = Optimizer(checkpoint=tmp_path / "c")
        for trial in optimizer.ask(10):
            optimizer.tell(trial, costs(trial.x))
    result = optimizer.result
    assert (result.nfev, result.fun.tolist()) == (30, [list(costs(x)) for x in result.x])


def test_picking_and_hypervolume():
    result = Optimizer(
        [4], ("max", "min"), data=([[0], [1], [2], [3]], [[1, 1], [4, 2], [5, 6], [3, 5]])
    ).result
    assert result.fun.tolist() == [[5, 6], [4, 2], [1, 1]]
    assert result.hypervolume([0, 7]) == 1 * 6 + 3 * 5 + 1 * 1
    assert result.pick().x == [1]
    assert result.pick(weights=[1, 0]).x == [2]
    assert result.pick(limits=[None, 1.5]).x == [0]
    assert result.pick(limits=[2, None]).x == [1]
    with pytest.raises(InputError, match="within the limits"):
        result.pick(limits=[6, None])


def test_a_full_front_keeps_its_ends(monkeypatch):
    monkeypatch.setattr("linkmix.history.front.MAX_FRONT", 12)
    result = linkmix.pareto(lambda x: (x[0], -x[0]), [50, 2], BOTH, algorithm="mo-gomea", seed=1)
    assert (len(result.x), len(set(result.fun[:, 0])), *result.fun[[0, -1], 0]) == (12, 12, 49, 0)


def test_the_command_line(command, tmp_path):
    (tmp_path / "two.py").write_text("import json\nx = json.loads(input())\nprint(sum(x), x[0])")
    (tmp_path / "two").write_text(f"#!/bin/sh\n{sys.executable} -S two.py")
    (tmp_path / "two").chmod(0o755)
    line = "solve --command ./two --variables 2 --directions max,min"
    status, out, _ = command(f"{line} --json --plot front.html")
    assert (status, json.loads(out)["fun"]) == (0, [[2, 1], [1, 0]])
    assert "2 solutions" in command(f"{line} --plot front.png")[1]


def test_a_study_measures_hypervolume(tmp_path):
    def study(algorithms, reference=(7, 7)):
        problem = BlackBox(zeromax_onemax, 6, ("min", "min"), 28, reference)
        return linkmix.Study(algorithms=algorithms, problems={"zeromax": problem}, runs=3)

    for row in linkmix.run_study(study(["auto", "mo-gomea"]), tmp_path).rows:
        assert (row.solved, row.value.value, row.evaluations.value < 64) == (3, 28, True)
    with pytest.raises(InputError, match="p3 optimizes one objective"):
        study(["p3"]).cells()
    with pytest.raises(InputError, match="needs a reference"):
        study(["auto"], None).cells()


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"algorithm": "p3"}, "p3 optimizes one objective"),
        ({"target": 3}, "target applies only"),
        ({"noisy": True}, "noisy applies only"),
        ({"direction": "max"}, "direction must be like"),
        ({"direction": ("max", "minimise")}, "did you mean 'min'"),
        ({"direction": ("max",) * 3}, "not 3 numbers"),
        ({"objective": sum}, "not 2 numbers"),
        ({"objective": lambda x: (10**17 + 1, 0)}, "cannot tell"),
    ],
)
def test_mistakes(keywords, cause):
    with pytest.raises(InputError, match=cause):
        linkmix.pareto(**{"objective": zeromax_onemax, "space": 4, "direction": BOTH} | keywords)


def test_the_front_of_two_sums_is_found_on_their_models():
    first, second = (linkmix.problems.NK(15, seed=seed) for seed in (1, 2))
    windows = np.arange(2**15)[:, None] >> np.arange(11)[::-1] & 31
    sums = (np.array(each.tables)[np.arange(11), windows].sum(axis=1) for each in (first, second))
    points = np.transpose([*sums])
    algorithm = linkmix.preset("auto", without="kriging")
    result = linkmix.pareto(
        lambda x: (first(x), second(x)), 15, BOTH, algorithm=algorithm, max_evaluations=600, seed=1
    )
    front = points[moocore.is_nondominated(points, maximise=True)]
    np.testing.assert_allclose(sorted(result.fun.tolist()), sorted(front.tolist()))


def test_kriging_finds_a_smooth_front():
    def distances(x):
        return [sum((value - centre) ** 2 for value in x.values()) / 4 for centre in (0, 1)]

    space = dict.fromkeys(range(4), Real(-2, 3))
    result = linkmix.pareto(distances, space, ("min", "min"), max_evaluations=80, seed=1)
    assert result.hypervolume([1, 1]) > 0.85 * 5 / 6  # that of the whole front


@pytest.mark.parametrize(("objectives", "panels"), [(3, 3), (4, 6), (5, 1), (16, 1)])
@pytest.mark.parametrize("excess", [0, 1])
def test_the_figure_stays_small_for_many_objectives(objectives, panels, excess):
    values = np.random.default_rng(0).random((8, objectives))
    data = [*map(list, np.ndindex(2, 2, 2))], values, [excess] * 8
    result = Optimizer(3, ["max"] * objectives, data=data).result
    assert len(front_figure(result).axes) == panels


@pytest.mark.parametrize(("objectives", "error"), [(3, 1e-12), (16, 0.01)])
def test_the_hypervolume_of_objectives_on_different_scales(objectives, error):
    scales = (-10.0) ** np.arange(objectives)
    gains = np.random.default_rng(0).uniform(0.5, 1, (8, objectives))
    data = [*map(list, np.ndindex(2, 2, 2))], gains * scales
    result = Optimizer(3, np.where(scales > 0, "max", "min").tolist(), data=data).result
    exact = moocore.hypervolume(gains, ref=0, maximise=True) * np.abs(scales).prod()
    assert result.hypervolume(np.zeros(objectives)) == pytest.approx(exact, rel=error)


def test_a_whole_front_from_under_a_looser_constraint_is_checked():
    def f(x):
        return x.sum(), -x.sum()

    loose = linkmix.pareto(f, 3, BOTH, constraint=lambda x: -1)
    with pytest.raises(InputError, match="another constraint"):
        linkmix.pareto(f, 3, BOTH, constraint=lambda x: 1 - x.sum(), data=loose)
