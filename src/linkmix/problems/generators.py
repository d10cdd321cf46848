"""Seeded instances by name, as the command line and study files give them."""

import inspect
from collections.abc import Callable
from typing import Any

from linkmix.errors import one_of, whole_number
from linkmix.problems.benchmarks import HIFF, NK, OneMax, Trap
from linkmix.problems.pairwise import Ising, MaxCut
from linkmix.problems.problem import Problem

GENERATORS: dict[str, Callable[..., Problem]] = {
    "onemax": OneMax,
    "trap": Trap,
    "nk": NK,
    "maxcut": MaxCut.random,
    "ising": Ising.random,
    "hiff": HIFF,
}


def generate(kind: str, length: int, /, seed: int = 0, **settings: Any) -> Problem:
    """Instance number `seed` of a kind of problem; kinds without randomness ignore it."""
    generator = GENERATORS[one_of("problem", kind, GENERATORS)]
    parameters = inspect.signature(generator).parameters.keys() - {"length"}
    for name in settings:
        one_of(f"{kind} setting", name, parameters)
    if "seed" in parameters:
        settings["seed"] = whole_number("the seed", seed, 0)
    problem = generator(whole_number("the length", length, 1), **settings)
    problem.name = f"{kind}:{length}"
    return problem
