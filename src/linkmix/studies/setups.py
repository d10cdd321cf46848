"""One algorithm on one problem at one size, and the runs that a worker makes of it."""

import copy
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from linkmix.api import Result, solve
from linkmix.problems import Problem

AS_GIVEN = 0  # in place of a population size
# An instance and a run that drew from one seed would share their random numbers.
_SEED_OFFSET = 10**9


class Record(NamedTuple):
    """A finished run."""

    instance: int
    seed: int
    solved: bool | None  # None where no optimum or target is known
    limited: bool  # it was stopped by max_evaluations or max_seconds
    value: float
    evaluations: int
    seconds: float
    cpu_seconds: float
    message: str


@dataclass(frozen=True, eq=False)
class Setup:
    """`key` digests all that shapes the runs, so stored ones are reused only while they match."""

    key: str
    algorithm: Any
    instances: Callable[[int, int], Problem]  # of a size and a seed
    size: int
    options: dict[str, Any]  # keywords of `solve`

    def perform(self, population: int, instances: Sequence[int]) -> list[Record]:
        return [self._run(population, instance) for instance in instances]

    def _run(self, population: int, instance: int) -> Record:
        problem, seed = self.instances(self.size, instance), instance + _SEED_OFFSET
        algorithm = copy.deepcopy(self.algorithm)  # no run may see the state of another
        if population != AS_GIVEN:
            object.__setattr__(algorithm, "population_size", population)
        start = time.thread_time()
        result = solve(problem, algorithm=algorithm, seed=seed, progress=False, **self.options)
        cpu_seconds = min(time.thread_time() - start, result.seconds)  # which omits compilation
        limited = result.nfev >= self.options["max_evaluations"]
        limited |= result.seconds >= self.options.get("max_seconds", math.inf)
        solved = self._solved(problem, result)
        costs = result.nfev, result.seconds, cpu_seconds
        return Record(instance, seed, solved, limited, result.fun, *costs, result.message)

    def _solved(self, problem: Problem, result: Result) -> bool | None:
        if "target" in self.options:
            return result.success
        if problem.optimum is None:
            return None
        gap = (problem.optimum - result.fun) * (1 if problem.direction == "max" else -1)
        rounding = 1e-12 * abs(problem.optimum) if problem.optimum % 1 else 0
        return bool(result.success and gap <= rounding)
