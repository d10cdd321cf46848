"""A grid of algorithms, problems, sizes and seeds."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from linkmix.algorithms import Generational
from linkmix.api.options import Options
from linkmix.api.planning import check_objectives
from linkmix.engine.ledger import NO_LIMIT
from linkmix.engine.run import max_population
from linkmix.errors import InputError, one_of, whole_number
from linkmix.fingerprint import fingerprint, release
from linkmix.problems import GENERATORS, Problem, generate
from linkmix.problems.foreign import as_problem
from linkmix.problems.problem import CompiledProblem
from linkmix.studies.cells import MAX_RUNS, Bisection, Cell
from linkmix.studies.setups import Setup, goal_of

PAPER_LIMIT = 10**8


@dataclass(frozen=True)
class Generated:
    """Instances of a built-in kind. With a `seed` among the settings, all runs share one."""

    kind: str
    settings: dict[str, Any] = field(default_factory=dict)

    def __call__(self, size: int, seed: int) -> Problem:
        return generate(self.kind, size, **{"seed": seed} | self.settings)


@contextmanager
def within(place: object) -> Iterator[None]:
    """Put the place before the message of any InputError that is raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def _made(make: Callable[[int, int], Any], size: int, seed: int) -> Problem:
    return as_problem(make(size, seed))


def _given(problem: Problem, size: int, seed: int) -> Problem:
    return problem


@dataclass(frozen=True, kw_only=True)
class Study:
    """Which algorithms to run on which problems, and how. docs/studies.md lists the settings."""

    algorithms: Mapping[str, Any] | Sequence[Any]
    problems: Mapping[str, Any] | Sequence[Any]
    sizes: Sequence[int] | Mapping[str, Sequence[int]] = ()
    runs: int = 100
    seed: int = 0
    minimal_population: bool = False
    failures: int | None = None
    precision: float = 0.05
    searches: int = 1
    max_evaluations: int | None = None
    max_seconds: float | None = None
    target: float | None = None
    whole_generations: bool = False
    black_box: bool = True
    cache: bool = False

    def __post_init__(self) -> None:
        bounds = {"runs": (1, MAX_RUNS), "seed": (0, 2**32), "searches": (1, 99)}
        for name, (least, most) in bounds.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), least, most))
        if self.max_evaluations is not None:
            limit = whole_number("max_evaluations", self.max_evaluations, 1)
            object.__setattr__(self, "max_evaluations", limit)
        if self.failures is not None:
            whole_number("failures", self.failures, 0, self.runs - 1)
        if not isinstance(self.precision, int | float) or not 0 <= self.precision <= 1:
            raise InputError(f"precision must be from 0 to 1, not {self.precision!r:.80}")
        for name in ("minimal_population", "whole_generations", "black_box", "cache"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r:.80}")
        Options(**self._options())

    def cells(self) -> list[Cell]:
        """The points of the grid. Making them checks all settings, before any run has started."""
        algorithms, problems = (
            _named("algorithms", self.algorithms),
            _named("problems", self.problems),
        )
        for name in self.sizes if isinstance(self.sizes, Mapping) else ():
            one_of("problem in sizes", name, problems)
        return [
            cell
            for problem in problems
            for cell in self._cells_of(problem, problems[problem], algorithms)
        ]

    def _cells_of(self, problem: str, source: Any, algorithms: dict[str, Any]) -> Iterator[Cell]:
        instances, sizes = self._instances(problem, source)
        options, seeds = self._options(), range(self.seed, self.seed + self.runs)
        previous: dict[str, Cell] = {}
        for size in sizes:
            with within(f"problem {problem!r} at size {size}"):
                first = instances(size, self.seed)
            self._check_goal(problem, first)
            # An instance shows a change in the data that a user's function reads.
            shared = fingerprint([release(), instances, size, first, options])
            opaque = getattr(first, "calls_python", not isinstance(first, CompiledProblem))
            for name, given in algorithms.items():
                algorithm = Options(algorithm=given).build_algorithm(first.space)
                check_objectives(algorithm, first, name)
                key = fingerprint([shared, algorithm])
                setup = Setup(key, algorithm, instances, size, options, opaque=opaque)
                bisection = self._bisection(setup, max_population(first.length))
                if self.whole_generations:  # a search only needs to know whether runs succeed
                    _check_generations(name, algorithm, bisection is not None)
                    setup = replace(setup, key=f"{setup.key}+", whole_generations=True)
                previous[name] = Cell(name, problem, setup, seeds, bisection, previous.get(name))
                yield previous[name]

    def _options(self) -> dict[str, Any]:
        """The keywords of each run. There is always a budget, which turns the stall rule off."""
        names = ("max_evaluations", "max_seconds", "target", "black_box")
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        limit = PAPER_LIMIT if self.max_seconds is None else NO_LIMIT
        return {"max_evaluations": limit, "cache": self.cache} | given

    def _instances(self, name: str, source: Any) -> tuple[Callable[[int, int], Problem], list[int]]:
        if isinstance(source, str):
            source = Generated(one_of("problem", source, GENERATORS))
        if isinstance(source, Problem) or hasattr(source, "meta_data") or not callable(source):
            return partial(_given, problem := as_problem(source)), [problem.length]
        _check_signature(name, source)
        sizes = self.sizes.get(name, ()) if isinstance(self.sizes, Mapping) else self.sizes
        if isinstance(sizes, str) or not hasattr(sizes, "__len__") or not len(sizes):
            raise InputError(f"the problem {name!r} needs a list of sizes")
        return partial(_made, source), sorted({whole_number("a size", each, 1) for each in sizes})

    def _check_goal(self, name: str, problem: Problem) -> None:
        if len(problem.signs) > 1 and np.shape(problem.reference) != (len(problem.signs),):
            raise InputError(
                f"{name} needs a reference for its hypervolume: a value for each objective"
            )
        if goal_of(problem, self.target) is None:
            if self.minimal_population:
                raise InputError(f"minimal_population needs a target: {name} has no known optimum")
            if self.max_evaluations is None and self.max_seconds is None:
                raise InputError(
                    f"{name} has no known optimum; give max_evaluations, max_seconds or a target"
                )

    def _bisection(self, setup: Setup, largest: int) -> Bisection | None:
        """The search for a population size, or None if the algorithm has one or needs none."""
        if (
            not self.minimal_population
            or getattr(setup.algorithm, "population_size", 0) is not None
        ):
            return None
        failures = self.runs // 100 if self.failures is None else self.failures
        largest = min(largest, setup.options["max_evaluations"])
        return Bisection(setup, failures, self.precision, self.searches, largest)


def _check_generations(name: str, algorithm: Any, searched: bool) -> None:
    if type(algorithm).search is not Generational.search or not (
        searched or algorithm.population_size
    ):
        raise InputError(f"whole_generations needs one population of one size, unlike {name}")


def _check_signature(name: str, make: Callable[..., Any]) -> None:
    try:
        inspect.signature(make).bind(1, 0)
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be a problem, or make one from a size and a seed; "
            "wrap an objective in problems.BlackBox"
        ) from None


def _named(what: str, things: Any) -> dict[str, Any]:
    if not isinstance(things, Mapping | list | tuple) or not things:
        raise InputError(f"{what} must be a list or a table of at least one, not {things!r:.80}")
    if isinstance(things, Mapping):
        return {str(name): thing for name, thing in things.items()}
    named = {_name(thing): thing for thing in things}
    if len(named) < len(things):
        raise InputError(f"two {what} have the same name; give a table of names and {what}")
    return named


def _name(thing: Any) -> str:
    if isinstance(thing, str):
        return thing
    return getattr(thing, "name", None) or getattr(thing, "__name__", type(thing).__name__)
