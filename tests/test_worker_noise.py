"""A noisy objective draws other noise in each worker, and keeps its fixed random data."""

import random
from functools import cache, partial

import cloudpickle
import numpy as np
import pytest
from objectives import lines, log

import linkmix
from linkmix.problems import BlackBox
from linkmix.studies import Study, run_study
from linkmix.workers.generators import WithOwnNoise


def in_two_workers(function, calls=3):
    copies = [cloudpickle.loads(cloudpickle.dumps(WithOwnNoise(function))) for _ in range(2)]
    return [[copy(0) for _ in range(calls)] for copy in copies]


def in_a_closure(rng):
    return lambda x: rng.random()


def in_a_default(rng):
    return lambda x, source=rng: source.random()


def in_a_partial(rng):
    return partial(lambda x, source: source.random(), source=rng)


def in_an_attribute(rng):
    class Simulator:
        def __init__(self):
            self.rng = rng

        def run(self, x):
            return self.rng.random()

    return Simulator().run


GENERATORS = [np.random.default_rng, np.random.RandomState, random.Random]


@pytest.mark.parametrize("hold", [in_a_closure, in_a_default, in_a_partial, in_an_attribute])
@pytest.mark.parametrize("make", GENERATORS)
def test_no_noise_repeats(hold, make):
    first, second = in_two_workers(hold(make(0)))
    assert len({*first, *second}) == 6


def test_a_generator_that_is_used_in_any_other_way_is_reseeded_after_its_first_draw():
    held = {"sources": [np.random.default_rng(0)]}
    first, second = in_two_workers(lambda x: held["sources"][0].random())
    assert len({*first[1:], *second[1:]}) == 4


def test_fixed_random_data_stays_the_same_in_every_worker():
    rng, tables = np.random.default_rng(0), {}

    def built_on_first_use(x):
        if not tables:
            tables["weights"] = rng.random()
        return tables["weights"]

    def seeded_inside(x):
        return np.random.default_rng(5).random()

    for function in (built_on_first_use, seeded_inside):
        first, second = in_two_workers(function)
        assert {*first, *second} == {function(0)}


def test_the_callers_own_generator_is_left_alone():
    function = WithOwnNoise(cache(in_a_closure(np.random.default_rng(0))))
    assert [function(1), function(2)] == np.random.default_rng(0).random(2).tolist()


def noisy(path):
    rng = np.random.default_rng(0)

    def objective(x):
        log(path, noise := rng.normal())
        return x.sum() + noise

    return objective


def test_a_run_on_processes(tmp_path):
    linkmix.maximize(noisy(tmp_path / "noise"), 8, noisy=True, workers=2, max_evaluations=60)
    assert len(set(lines(tmp_path / "noise"))) == 60


def test_a_study_on_processes(tmp_path):
    problem = BlackBox(noisy(tmp_path / "noise"), 8)
    study = Study(algorithms=["sga", "p3"], problems=[problem], runs=4, max_evaluations=5)
    run_study(study, tmp_path, workers=2)
    assert len(set(lines(tmp_path / "noise"))) == 40 + 6  # the check for changed data makes six
