"""What always holds, for every preset: called directly, in batches, and vectorized."""

import functools
import math
import pickle
import random
import signal
import warnings

import numba
import numpy as np
import pytest
from objectives import CodedError, Recorded, course, rugged, trap

import linkmix
from linkmix import InputError
from linkmix.api import PRESETS

WAYS = {
    "direct": {},
    "batched": {"batch_size": 5},
    "vectorized": {"vectorized": True, "batch_size": 16},
}


@pytest.fixture(params=PRESETS)
def preset(request):
    return request.param


@pytest.fixture(params=WAYS)
def way(request):
    return WAYS[request.param]


@pytest.fixture
def run(preset, way):
    """`maximize` with a function of one solution, which a vectorized run applies to each row."""

    def run(function, space, optimize=linkmix.maximize, **keywords):
        def fitted(each):
            return (lambda rows: [each(x) for x in rows]) if "vectorized" in way else each

        if "constraint" in keywords:
            keywords["constraint"] = fitted(keywords["constraint"])
        keywords = {"algorithm": preset, "seed": 1, "max_evaluations": 300} | way | keywords
        return optimize(fitted(function), space, **keywords)

    return run


@pytest.mark.parametrize(("optimize", "best"), [(linkmix.maximize, max), (linkmix.minimize, min)])
def test_the_result_is_the_best_solution_evaluated(run, optimize, best):
    f = Recorded()
    result = run(f, [2] * 12 + [3, 5], optimize)
    assert rugged(result.x) == result.fun == best(f.values)
    assert result.success
    records = [i for i, value in enumerate(f.values) if value == best(f.values[: i + 1])]
    firsts = [i for i in records if f.values.index(f.values[i]) == i]
    assert course(result)[-1] == [(i + 1, f.values[i]) for i in firsts]


def test_no_feasible_solution_was_better(run):
    f = Recorded()
    result = run(f, 14, constraint=lambda x: [x.sum() - 6, 1 - x[0]])
    pairs = zip(f.solutions, f.values, strict=True)
    assert result.fun == max(value for x, value in pairs if sum(x) <= 6 and x[0])
    assert (rugged(result.x), result.maxcv, result.success) == (result.fun, 0, True)


@pytest.mark.parametrize("cache", [True, False])
def test_nfev_counts_the_calls_and_the_budget_is_spent(run, cache):
    for budget in (1, 2, 37, 400):
        f = Recorded()
        result = run(f, 20, max_evaluations=budget, cache=cache)
        assert result.nfev == len(f.values) == budget
        assert result.message == "spent max_evaluations"
        assert f.distinct == budget or not cache


def test_a_seed_gives_one_run_and_no_global_state_is_used(run):
    def meddler(x):
        np.random.seed(random.randrange(1000))
        return trap(x)

    first, second, other = Recorded(trap), Recorded(meddler), Recorded(trap)
    before = random.getstate(), str(np.random.get_state())
    result = run(first, 24, seed=None)
    assert (random.getstate(), str(np.random.get_state())) == before
    assert course(run(second, 24, seed=result.seed)) == course(result)
    run(other, 24, seed=result.seed + 1)
    assert first.solutions == second.solutions != other.solutions


def test_the_clock_steers_nothing(run, monkeypatch):
    steady, erratic, ticks = Recorded(trap), Recorded(trap), np.random.default_rng(0)
    run(steady, 24)
    readings = iter(np.cumsum(ticks.exponential(0.03, 100_000)).tolist())
    monkeypatch.setattr("linkmix.engine.ledger.clock", lambda: next(readings))
    run(erratic, 24, max_seconds=1e6)
    assert steady.solutions == erratic.solutions


def test_the_objective_owns_its_argument(run):
    kept = []

    def vandal(x):
        assert x.dtype == np.int64
        assert set(2 * x - 1) <= {-1, 1}
        total = sum(x)
        x[:] = 7
        kept.append(x)
        return total

    result = run(vandal, 300, x0=np.ones(300), max_evaluations=50)
    assert result.fun == 300 == result.x.sum()
    assert result.x.dtype == np.int64
    assert all((x == 7).all() for x in kept)


def test_a_named_space_hands_over_the_users_own_objects(run):
    choices = [object(), [1], np.zeros(2), None]

    def f(x):
        value = (x["thing"] is choices[2]) + x["n"] + (x["flag"] is True)
        x.clear()
        return value

    result = run(f, {"thing": choices, "n": range(-2, 3), "flag": [0, True]})
    assert result.fun == 4
    assert result.x["thing"] is choices[2]


@numba.njit
def compiled_sum(x):
    return x.sum()


class Counter:
    def count(self, x):
        return x.sum()

    def __call__(self, x):
        return np.float32(x.sum())


def test_any_callable_serves(preset):
    callables = [sum, lambda x: x.sum(), functools.partial(np.dot, np.ones(10)), Counter().count]
    for f in [*callables, Counter(), compiled_sum, linkmix.problems.OneMax(10)]:
        assert linkmix.maximize(f, 10, algorithm=preset, target=10, seed=1).fun == 10


def test_an_ioh_problem_serves(preset, way):
    ioh = pytest.importorskip("ioh")
    problem = ioh.get_problem("OneMax", dimension=10, problem_class=ioh.ProblemClass.PBO)
    result = linkmix.maximize(problem, 10, algorithm=preset, target=10, seed=1, **way)
    assert (result.fun, result.nfev) == (10, problem.state.evaluations)


def test_a_compiled_function_is_called_without_python(preset, monkeypatch):
    monkeypatch.setattr("linkmix.engine.session.python_call", None)
    monkeypatch.setattr("linkmix.engine.execution.BatchedRunner", None)
    assert linkmix.maximize(compiled_sum, 10, algorithm=preset, target=10, seed=1).fun == 10


@pytest.mark.parametrize("optimize", [linkmix.maximize, linkmix.minimize])
def test_nan_ranks_last_and_is_reported_once(run, optimize):
    worst = -math.inf if optimize is linkmix.maximize else math.inf
    f = Recorded(lambda x: math.nan if x[0] or x[1] else worst)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = run(f, 12, optimize)
    failed = [x for x in f.solutions if x[0] or x[1]]
    assert (result.fun, result.success, result.failures) == (worst, True, len(failed))
    [warning] = caught
    assert warning.filename == __file__
    assert str(failed[0]) in str(warning.message)
    assert f"{len(failed)} of {result.nfev}" in result.message


@pytest.mark.filterwarnings("ignore:an evaluation failed")
def test_only_nan(run):
    result = run(lambda x: math.nan, 12)
    assert math.isnan(result.fun)
    assert (result.success, result.nfev, result.failures) == (False, 300, 300)


def test_infinities_are_ordinary_values(run):
    f = Recorded(lambda x: [-math.inf, rugged(x), math.inf][x[0] + x[1]])
    result = run(f, 12)
    assert (result.fun, result.nfev, result.failures) == (math.inf, 300, 0)


def test_a_value_that_is_no_number_is_shown_with_its_solution(run):
    for returned in (None, "3", [1, 2], 1j, np.ones(2), np.array("3")):
        f = Recorded(lambda x, returned=returned: returned)
        with pytest.raises(TypeError) as caught:
            run(f, 6, on_error="skip" if returned is None else "raise")
        assert repr(returned) in str(caught.value)
        assert str(f.solutions[0]) in str(caught.value)


@pytest.mark.parametrize(
    "error", [CodedError(3, "no licence"), StopIteration(), "ctrl-c"], ids=repr
)
def test_an_exception_arrives_as_itself_with_the_result(run, way, error):
    def failing(x):
        if len(f.solutions) == 100:
            if error != "ctrl-c":
                raise error
            signal.raise_signal(signal.SIGINT)
        return rugged(x)

    f = Recorded(failing)
    with pytest.raises(KeyboardInterrupt if error == "ctrl-c" else type(error)) as caught:
        run(f, 20)
    assert error in (caught.value, "ctrl-c")
    result = caught.value.linkmix_result
    assert len(f.solutions) == 100
    if "vectorized" in way:  # the values of the last call never came back
        assert max(f.values[:83]) <= result.fun == rugged(result.x)
    else:
        assert (result.nfev, result.fun, rugged(result.x)) == (100, max(f.values), result.fun)


@pytest.mark.parametrize("space", [1, 2, [1], [1, 1], [1, 2, 1], [3, 2], [200], 6], ids=str)
def test_an_exhausted_space_ends_the_run(run, space):
    f = Recorded()
    result = run(f, space, max_evaluations=5000)
    volume = 2**space if isinstance(space, int) else math.prod(space)
    assert (result.nfev, f.distinct, result.fun) == (volume, volume, max(f.values))
    assert result.message == "evaluated every solution"


@pytest.mark.parametrize("space", [1, [1], [1, 1000], 20], ids=str)
@pytest.mark.parametrize("cache", [True, False])
def test_a_constant_objective(run, space, cache):
    result = run(lambda x: 0, space, cache=cache)
    assert (result.fun, result.success) == (0, True)
    assert result.nfev == 300 or (cache and result.nfev <= 2)


def test_a_search_of_cached_solutions_never_spins(way):
    class Stuck:
        def search(self, run):
            while True:
                yield from linkmix.engine.evaluate(np.zeros((5000, run.length)))

    result = linkmix.maximize(rugged, 20, algorithm=Stuck(), max_evaluations=9, **way)
    assert result.nfev == 1
    assert "evaluated before" in result.message


def test_without_a_feasible_solution_the_least_violating_one_is_reported(run):
    f = Recorded(sum)
    result = run(f, 8, constraint=lambda x: [1 + x.sum(), 0.5])
    assert (result.success, result.fun) == (False, min(f.values))
    assert result.maxcv == 1 + result.x.sum() == 1 + result.fun
    assert "no feasible solution" in result.message


def test_a_misspelling_is_answered_with_the_nearest_name(preset):
    with pytest.raises(TypeError, match="did you mean 'max_evaluations'"):
        linkmix.maximize(sum, 4, algorithm=preset, max_evals=10)
    with pytest.raises(InputError, match=f"did you mean '{preset}'"):
        linkmix.maximize(sum, 4, algorithm=preset.upper())
    with pytest.raises(InputError, match=r"did you mean|there are none"):
        linkmix.preset(preset, popsize=10)


def test_problems_and_algorithms_can_be_reused_and_pickled(preset):
    objects = linkmix.problems.Trap(20), linkmix.preset(preset)

    def solve(problem, algorithm, black_box):
        keywords = {"black_box": black_box, "seed": 1, "max_evaluations": 500}
        return course(linkmix.solve(problem, algorithm=algorithm, **keywords))

    for black_box in (True, False):
        first = solve(*objects, black_box)
        assert first == solve(*objects, black_box)
        assert first == solve(*pickle.loads(pickle.dumps(objects)), black_box)
