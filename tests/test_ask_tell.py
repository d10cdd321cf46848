"""`Optimizer`, for every preset."""

import math
import pickle
import threading

import numpy as np
import pytest
from objectives import Recorded, course, rugged, trap

import linkmix
from linkmix import InputError, Optimizer


def test_told_one_at_a_time_it_is_the_run_of_maximize(preset):
    keywords = {"algorithm": preset, "seed": 1, "max_evaluations": 400}
    optimizer = Optimizer(20, **keywords)
    while trials := optimizer.ask():
        optimizer.tell(trials[0], trap(trials[0].x))
    assert optimizer.done
    assert course(optimizer.result) == course(linkmix.maximize(trap, 20, **keywords))


def test_tells_in_any_order_without_a_thread(preset):
    rng, f, threads = np.random.default_rng(0), Recorded(sum), threading.active_count()
    optimizer = Optimizer(16, "min", algorithm=preset, seed=1, target=0, batch_size=8)
    waiting = optimizer.ask(20)
    assert len(waiting) == 8
    while waiting:
        trial = waiting.pop(rng.integers(len(waiting)))
        optimizer.tell(pickle.loads(pickle.dumps(trial)), f(trial.x))
        waiting += optimizer.ask(8)
        assert len(waiting) <= 8
    assert threading.active_count() <= threads
    result = optimizer.result
    assert (optimizer.done, result.fun, result.nfev) == (True, 0, f.distinct)


def test_the_batch_size_follows_what_is_asked(preset):
    optimizer = Optimizer(40, algorithm=preset, seed=1)
    assert optimizer.result.x is None
    seen = set()
    for plate in range(1, 5):
        for trial in optimizer.ask(64):
            seen.add(str(trial.x))
            optimizer.tell(trial, rugged(trial.x))
        assert len(seen) == 64 * plate


def test_a_trial_that_is_never_told_blocks_nothing(preset):
    optimizer, seen = Optimizer(20, algorithm=preset, seed=1), set()
    for turn in range(400):
        [trial] = optimizer.ask()
        seen.add(str(trial.x))
        if turn % 50:
            optimizer.tell(trial, trial.x.sum())
    assert (len(seen), len(optimizer.outstanding)) == (400, 8)
    assert optimizer.result.fun >= 16


def test_no_trials_only_while_some_are_outstanding(preset):
    optimizer = Optimizer({"n": range(5), "kind": ["a", "b"]}, algorithm=preset, seed=1)
    while not optimizer.done:
        trials = optimizer.ask(4)
        assert trials or optimizer.done
        for trial in trials:
            optimizer.tell(trial, trial.x["n"] + (trial.x["kind"] == "b"))
    assert (optimizer.result.x, optimizer.result.nfev) == ({"n": 4, "kind": "b"}, 10)


def test_a_trial_that_is_held_back_does_not_end_the_run(preset):
    optimizer = Optimizer(4, algorithm=preset, seed=1, batch_size=4)
    held, *trials = optimizer.ask(4)
    while trials:
        optimizer.tell(trial := trials.pop(), trial.x.sum())
        trials += optimizer.ask(4)
    assert not optimizer.done
    optimizer.tell(held, 99)
    assert optimizer.result.x.tolist() == held.x.tolist()


def test_solutions_that_it_never_proposed(preset):
    optimizer, own = Optimizer(20, algorithm=preset, seed=1, max_evaluations=200), [1, 0] * 10
    optimizer.tell(own, 2)
    while trials := optimizer.ask(3):
        for trial in trials:
            assert trial.x.tolist() != own
            optimizer.tell(trial, rugged(trial.x))
    assert course(optimizer.result)[:3] == (own, 2, 200)


def test_a_bare_solution_answers_its_trial():
    optimizer = Optimizer(20, seed=1, batch_size=1)
    for _ in range(50):
        [trial] = optimizer.ask()
        optimizer.tell(trial.x, rugged(trial.x))
    optimizer.tell(trial, 4)  # a replicate
    assert course(optimizer.result)[:3] == (trial.x.tolist(), (rugged(trial.x) + 4) / 2, 51)


def test_constraints_and_failures(preset):
    optimizer = Optimizer(8, algorithm=preset, seed=1, max_evaluations=256)
    with pytest.warns(RuntimeWarning, match="NaN"):  # noqa: PT031
        while trials := optimizer.ask(4):
            for trial in trials:
                value = math.nan if trial.x[7] else trial.x @ np.arange(8)
                optimizer.tell(trial, value, [trial.x.sum() - 2, -1])
    assert (optimizer.result.fun, optimizer.result.maxcv) == (11, 0)


def test_noisy_ends_with_a_fresh_mean(preset):
    rng = np.random.default_rng(0)
    f = Recorded(lambda x: x.sum() + rng.normal())
    optimizer = Optimizer(8, algorithm=preset, seed=1, noisy=True, max_evaluations=600)
    while len(f.values) < 600:
        assert not optimizer.done
        for trial in optimizer.ask(4):
            optimizer.tell(trial, f(trial.x))
    result = optimizer.result
    assert optimizer.done
    assert f.solutions[-30:] == [result.x.tolist()] * 30
    assert result.fun == pytest.approx(result.x.sum(), abs=0.6)


def test_mistakes_leave_it_usable():
    optimizer, other = Optimizer(4, seed=1), Optimizer(4, seed=1)
    [trial], [foreign] = optimizer.ask(), other.ask()
    for told, value in [(trial, None), (foreign, 1), ([0, 1], 1)]:
        with pytest.raises(InputError):
            optimizer.tell(told, value)
    optimizer.tell(trial, 1)
    with pytest.raises(InputError, match="told already"):
        optimizer.tell(trial, 1)
    assert optimizer.result.nfev == 1
    with pytest.raises(InputError, match="did you mean 'max'"):
        Optimizer(4, direction="maximize")
