"""One algorithm on one problem at one size, and the runs that a worker makes of it."""

import copy
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from linkmix.api import ParetoResult, solve
from linkmix.api.concluding import NOT_FEASIBLE
from linkmix.engine import Run, Search
from linkmix.problems import Problem
from linkmix.tolerance import least_reaching
from linkmix.workers import portable

AS_GIVEN = 0  # in place of a population size
# An instance and a run that drew from one seed would share their random numbers.
_SEED_OFFSET = 10**9
_PROBES = 3


class RunRecord(NamedTuple):
    """A finished run."""

    instance: int
    seed: int
    solved: bool | None  # None where no optimum or target is known
    limited: bool  # it was stopped by max_evaluations or max_seconds
    value: float
    evaluations: int
    best_at: int  # the evaluation that first gave the value
    seconds: float
    cpu_seconds: float
    message: str

    @property
    def feasible(self) -> bool:
        return NOT_FEASIBLE not in self.message


@dataclass(frozen=True, eq=False)
class Setup:
    """All that shapes a run but its seed and population size. Runs are stored under `key`."""

    key: str
    algorithm: Any
    instances: Callable[[int, int], Problem]  # of a size and a seed
    size: int
    options: dict[str, Any]  # keywords of `solve`
    whole_generations: bool = False
    opaque: bool = False  # the problem calls Python, which may read what no key covers

    def portable(self, name: object = None) -> Callable[..., list[RunRecord]]:
        """`perform`, for a pool. The name is for error messages."""
        return portable(self.perform, name)

    def perform(
        self, population: int, instances: Sequence[int], tolerated: float = math.inf
    ) -> list[RunRecord]:
        """Run on each instance, until more have failed than are tolerated."""
        records = []
        for instance in instances:
            records.append(self._run(population, instance))
            tolerated -= not records[-1].solved
            if tolerated < 0:
                break
        return records

    def first_values(self, instance: int) -> str | None:
        """What the problem gives for a few fixed solutions, or None if that varies."""
        problem = self.instances(self.size, instance)
        keywords = {"algorithm": "mo-gomea", "max_evaluations": _PROBES, "black_box": True}
        results = (solve(problem, seed=0, progress=False, **keywords) for _ in range(2))
        first, second = (str(result._evaluations.values().tolist()) for result in results)
        return first if first == second else None

    def _run(self, population: int, instance: int) -> RunRecord:
        problem, seed = self.instances(self.size, instance), instance + _SEED_OFFSET
        algorithm = copy.deepcopy(self.algorithm)  # no run may see the state of another
        if population != AS_GIVEN:
            object.__setattr__(algorithm, "population_size", population)
        options, goal = self.options, goal_of(problem, self.options.get("target"))
        if self.whole_generations and goal is not None:
            problem, options = copy.copy(problem), options | {"target": None}
            problem.optimum, algorithm = None, _ToGenerationEnd(algorithm, goal)
        if several := len(problem.signs) > 1:
            options = options | {"target": None, "cache": True, "callback": _until(goal, problem)}
        start = time.thread_time()
        result = solve(problem, algorithm=algorithm, seed=seed, progress=False, **options)
        cpu_seconds = time.thread_time() - start
        value = cast(ParetoResult, result).hypervolume(problem.reference) if several else result.fun
        reached = goal is not None and result.success and _sign(problem) * value >= goal
        return RunRecord(
            instance,
            seed,
            solved=None if goal is None else bool(reached),
            limited=result.nfev >= options["max_evaluations"]
            or result.seconds >= options.get("max_seconds", math.inf),
            value=value,
            evaluations=result.nfev,
            best_at=result.history[-1].evaluations if result.history else 0,
            seconds=result.seconds,
            cpu_seconds=min(cpu_seconds, result.seconds),  # the latter omits compilation
            message=result.message,
        )


def goal_of(problem: Problem, target: float | None) -> float | None:
    """The least score that counts as solved."""
    if target is not None:
        return _sign(problem) * target
    if problem.optimum is None or problem.optimum_is_bound:
        return None
    return least_reaching(_sign(problem) * problem.optimum)


def _sign(problem: Problem) -> float:
    """A hypervolume is maximized, whatever the directions of its objectives."""
    return problem.sign if len(problem.signs) == 1 else 1.0


def _until(goal: float | None, problem: Problem) -> Callable[[Any], bool] | None:
    """A callback that ends a run at this hypervolume."""
    return None if goal is None else lambda result: result.hypervolume(problem.reference) >= goal


@dataclass
class _ToGenerationEnd:
    """Runs an algorithm as in the 2011 paper, looking for the goal only between generations."""

    algorithm: Any
    goal: float

    def search(self, run: Run) -> Search[str]:
        deme = yield from self.algorithm.start(run, self.algorithm.population_size)
        while run.best.score < (0, self.goal):
            if deme.ended:
                return "the population has converged"
            yield from self.algorithm.step(run, deme)
        return "ended the generation that reached the goal"
