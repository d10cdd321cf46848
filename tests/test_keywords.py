"""Each keyword of `maximize`, for each kind of preset. Workers and checkpoints are elsewhere."""

import itertools
import math
import tracemalloc

import numpy as np
import pytest
from objectives import Recorded, course, rugged, trap

import linkmix

ways = pytest.mark.parametrize("way", [{}, {"batch_size": 4}], ids=["direct", "batched"])


@pytest.fixture
def maximize(preset):
    return lambda f, space, **keywords: linkmix.maximize(
        f, space, **{"algorithm": preset, "seed": 1} | keywords
    )


@pytest.fixture
def clock(monkeypatch):
    """Seconds that pass only when a test says so."""
    now = [0.0]
    monkeypatch.setattr("linkmix.engine.ledger.clock", lambda: now[0])
    return now


@ways
def test_limits_only_cut_a_run_short(maximize, way):
    whole, shorter, targeted = Recorded(), Recorded(), Recorded()
    goal = maximize(whole, 20, max_evaluations=500, **way).history[-1]
    maximize(shorter, 20, max_evaluations=123, **way)
    result = maximize(targeted, 20, target=goal.value, **way)
    assert shorter.solutions == whole.solutions[:123]
    assert targeted.solutions[:500] == whole.solutions[: result.nfev]
    assert 0 <= result.nfev - goal.evaluations < way.get("batch_size", 1)
    assert (result.success, result.message) == (True, "reached the target")


def test_a_missed_target_is_no_success(maximize):
    assert not maximize(rugged, 20, target=2, max_evaluations=50).success


@ways
def test_max_seconds(maximize, way, clock):
    def slow(x):
        clock[0] += 1
        return rugged(x)

    result = maximize(slow, 20, max_seconds=25, **way)
    assert (result.nfev, result.seconds, result.message) == (25, 25, "reached max_seconds")
    assert maximize(slow, 20, max_seconds=0, **way).nfev == 1


def test_without_a_budget_a_run_stalls(maximize):
    result = maximize(sum, 5, cache=False)
    assert (result.fun, result.message) == (5, "stalled: no recent improvement")


def test_one_trial_in_flight_is_the_direct_run(maximize, tmp_path):
    direct, journalled = Recorded(trap), Recorded(trap)
    maximize(direct, 24, max_evaluations=1000)
    maximize(journalled, 24, max_evaluations=1000, checkpoint=tmp_path / "journal")
    assert direct.solutions == journalled.solutions


def test_a_value_that_the_population_lacks_is_reached(maximize):
    wanted = np.array([999, 0, 417, 1, 0, 2])
    tracemalloc.start()
    result = maximize(lambda x: (x == wanted).sum(), [1000, 1000, 1000, 2, 1, 3], target=6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.x.tolist() == wanted.tolist()
    assert peak < 100e6


@pytest.mark.parametrize("seed", range(5))
def test_at_most_five_of_thirty_bits(maximize, seed):
    weights = np.random.default_rng(seed).permutation(30) + 1
    result = maximize(
        weights.dot,
        30,
        constraint=lambda x: x.sum() - 5,
        target=140,
        seed=seed,
        max_evaluations=200_000,
    )
    assert (result.fun, result.success, result.x.sum()) == (140, True, 5)


def test_objective_and_constraint_both_run_on_every_trial(maximize):
    f, g = Recorded(), Recorded(lambda x: x.sum() - 3)
    assert maximize(f, 20, constraint=g, max_evaluations=200).nfev == 200
    assert f.solutions == g.solutions


@ways
def test_x0_comes_first(maximize, way):
    needle, others = [1, 0] * 15, [[0] * 30, [1] * 30]
    for x0 in (needle, np.array([*others, needle])):
        f = Recorded(lambda x: x.tolist() == needle)
        assert maximize(f, 30, x0=x0, max_evaluations=20, **way).x.tolist() == needle
        assert f.solutions[: len(np.atleast_2d(x0))] == np.atleast_2d(x0).tolist()


def test_x0_is_searched_from(maximize):
    def near_ones(x):
        return x @ np.arange(100, 160) if x.sum() > 52 else 0

    starts = 1 - np.eye(15, dtype=int).repeat(4, 1)
    results = [maximize(near_ones, 60, x0=starts, max_evaluations=500, seed=s) for s in range(3)]
    assert max(result.fun for result in results) > near_ones(starts[0])


def test_x0_in_a_named_space(maximize):
    f, start = Recorded(lambda x: x["n"]), {"kind": "b", "n": 7}
    maximize(f, {"n": range(5, 9), "kind": ["a", "b"]}, x0=start)
    assert f.solutions[0] == start


def test_a_fixed_linkage(maximize, tmp_path):
    blocks = [list(range(i, i + 4)) for i in range(0, 24, 4)]
    linkmix.formats.write_linkage(blocks, 24, tmp_path / "blocks.txt")
    listed, read = (
        maximize(trap, 24, linkage=each, target=24, max_evaluations=20_000)
        for each in (blocks, tmp_path / "blocks.txt")
    )
    assert listed.success
    assert course(listed) == course(read)


@ways
def test_callback_sees_each_improvement_and_can_stop(maximize, way):
    seen = []
    result = maximize(rugged, 20, max_evaluations=400, callback=seen.append, **way)
    assert {each.fun for each in seen} == {step.value for step in result.history}
    assert all(rugged(each.x) == each.fun for each in seen)
    assert course(result) == course(maximize(rugged, 20, max_evaluations=400, **way))
    f = Recorded(lambda x: 0)
    stopped = maximize(f, 20, callback=lambda so_far: so_far.nfev > 50, **way)
    assert (stopped.message, stopped.nfev) == ("stopped by the callback", len(f.values))
    assert stopped.nfev < 1000


@pytest.mark.parametrize(
    "way", [{}, {"batch_size": 4}, {"vectorized": True, "batch_size": 8}], ids=str
)
def test_skipped_errors_count_as_nan(maximize, way):
    def fragile(x):
        if x[..., 0].any():
            raise ZeroDivisionError("no flow")
        return rugged(x)

    with pytest.warns(RuntimeWarning, match=r"ZeroDivisionError\('no flow'\).*x = \[1, "):
        skipped = maximize(fragile, 12, on_error="skip", max_evaluations=200, **way)
    with pytest.warns(RuntimeWarning):
        nan = maximize(
            lambda x: np.where(x[..., 0], math.nan, rugged(x)), 12, max_evaluations=200, **way
        )
    assert course(skipped) == course(nan)


def test_ctrl_c_is_never_skipped(maximize):
    def interrupted(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        maximize(interrupted, 5, on_error="skip")


def test_vectorized_batches_are_large(maximize):
    f = Recorded(trap)
    result = maximize(f, 60, vectorized=True, max_evaluations=8000)
    assert result.nfev == sum(f.batches) == 8000
    assert np.mean(f.batches) >= 50


def test_vectorized_is_the_run_of_its_batch_size(maximize):
    rows, single = Recorded(trap), Recorded(trap)
    limit = {"constraint": lambda x: np.stack([x.sum(-1) - 20, -x[..., 0]], -1)}
    maximize(rows, 24, vectorized=True, batch_size=32, max_evaluations=1000, **limit)
    maximize(single, 24, batch_size=32, max_evaluations=1000, **limit)
    assert rows.solutions == single.solutions
    assert max(rows.batches) == 32


def test_what_a_vectorized_function_may_return():
    def run(f):
        return course(linkmix.maximize(f, 8, vectorized=True, max_evaluations=50, seed=1))

    for form in (list, tuple, lambda values: values[:, None], lambda values: values.astype("f4")):
        assert run(lambda x, form=form: form(x.sum(1))) == run(lambda x: x.sum(1))
    for wrong in (np.sum, lambda x: x.sum(0), lambda x: x, lambda x: dict(enumerate(x.sum(1)))):
        with pytest.raises(TypeError, match="returned"):
            run(wrong)


def noisy_sum(seed=0):
    rng = np.random.default_rng(seed)
    return Recorded(lambda x: x.sum() + rng.normal())


@ways
@pytest.mark.parametrize("budget", [1, 5, 100, 3000])
def test_noisy_reports_a_mean_of_fresh_evaluations(maximize, way, budget):
    f = noisy_sum()
    result = maximize(f, 12, noisy=True, max_evaluations=budget, **way)
    assert result.nfev == len(f.values) == budget
    repeats = len([*itertools.takewhile(result.x.tolist().__eq__, reversed(f.solutions))])
    means = [np.mean(f.values[-n:]) for n in range(min(30, math.ceil(budget / 10)), repeats + 1)]
    assert any(math.isclose(mean, result.fun) for mean in means)
    assert budget < 3000 or result.x.sum() >= 11


def test_a_lucky_value_does_not_reach_a_noisy_target(maximize):
    missed = maximize(noisy_sum(), 8, noisy=True, target=9, max_evaluations=2000)
    assert (missed.success, missed.nfev) == (False, 2000)
    met = maximize(noisy_sum(), 8, noisy=True, target=7.5, max_evaluations=20_000)
    assert (met.success, met.x.sum(), met.message) == (True, 8, "reached the target")


def test_progress_appears_after_a_second(maximize, clock, capsys, monkeypatch):
    def slow(x):
        clock[0] += 0.25
        return 1.5

    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    for progress, budget, shown in [
        (True, 3, False),
        (True, 8, True),
        (False, 8, False),
        (None, 8, False),
    ]:
        maximize(slow, 20, max_evaluations=budget, progress=progress)
        out, err = capsys.readouterr()
        assert (out, "best 1.5 after" in err) == ("", shown)


def test_black_box_counts_full_evaluations(preset):
    problem, keywords = linkmix.problems.Trap(30), {"algorithm": preset, "seed": 1}
    hidden = linkmix.solve(problem, black_box=True, max_evaluations=500, **keywords)
    called = linkmix.maximize(
        lambda x: problem(x),
        30,
        cache=False,
        max_evaluations=500,
        target=problem.optimum,
        **keywords,
    )
    assert course(hidden)[:3] == course(called)[:3]


def test_noisy_without_a_feasible_solution():
    for limits, maxcv in [([2, 3], 3), (math.inf, pytest.approx(1.79e308, rel=0.01))]:
        result = linkmix.maximize(
            sum, 4, noisy=True, constraint=lambda x, g=limits: g, max_evaluations=400, seed=1
        )
        assert (result.fun, result.success, result.maxcv) == (4, False, maxcv)


def test_callback_follows_each_batch(maximize):
    counts = set()
    keywords = {"batch_size": 10, "callback": lambda so_far: counts.add(so_far.nfev)}
    maximize(lambda x: 0, 50, max_evaluations=100, **keywords)
    assert counts >= set(range(10, 101, 10))
