"""Mistaken keywords and spaces."""

import math

import numpy as np
import pytest
from objectives import Recorded

import linkmix
from linkmix import InputError

MISTAKES = [
    ({"max_evaluations": 0}, "max_evaluations must be at least 1"),
    ({"max_evaluations": math.inf}, "max_evaluations must be a whole number"),
    ({"max_seconds": "5"}, "max_seconds must be a number"),
    ({"target": math.nan}, "target must be a number"),
    ({"seed": -1}, "seed must be at least 0"),
    ({"x0": [0, 1]}, "4 whole numbers"),
    ({"x0": [0, 1, 2, 0]}, "variable 2 takes 0 to 1"),
    ({"x0": [[0, 1, 1, 0], [0, [1], 1, 0]]}, "4 whole numbers"),
    ({"x0": "0110"}, "4 whole numbers"),
    ({"constraint": [sum]}, "constraint must be callable"),
    ({"workers": 0}, "workers"),
    ({"workers": "tcp://127.0.0.1:8786"}, "workers"),
    ({"batch_size": 0}, "batch_size"),
    ({"on_error": "ignore"}, "on_error"),
    ({"noisy": True, "cache": True}, "cannot be cached"),
    ({"cache": "no"}, "cache must be true or false"),
    ({"checkpoint": True}, "checkpoint must be a path"),
    ({"checkpoint": ""}, "checkpoint must be a path"),
    ({"linkage": [[0, 4]]}, "4"),
    ({"black_box": True}, "black_box"),
]


@pytest.mark.parametrize(("keywords", "cause"), MISTAKES, ids=str)
def test_mistakes_are_named_before_any_evaluation(keywords, cause):
    f = Recorded()
    with pytest.raises(InputError, match=cause):
        linkmix.maximize(f, 4, **keywords)
    assert not f.values


@pytest.mark.parametrize(
    "space",
    [
        0,
        2.5,
        [],
        [2, 0],
        [40_000],
        "4",
        {},
        {"a": "xy"},
        {"a": []},
        {"a": {1}},
        10**12,
        np.array(3.5),
    ],
    ids=str,
)
def test_mistaken_spaces(space):
    with pytest.raises(InputError):
        linkmix.maximize(sum, space)
