"""The experiments that workers carry out: runs of LTGA on one instance, treated as a black box."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.extending import is_jitted

from linkmix.algorithms import LTGA
from linkmix.api import Result, solve
from linkmix.engine import Run, Search
from linkmix.engine.ledger import NO_LIMIT
from linkmix.fingerprint import fingerprint
from linkmix.linkage import Family, Fixed
from linkmix.linkage.information import pair_information
from linkmix.offline.stacked import StackedRuns
from linkmix.offline.tabulated import tabulated
from linkmix.problems import Problem
from linkmix.problems.problem import CompiledProblem
from linkmix.space import Choice
from linkmix.tolerance import least_reaching

Sets = tuple[tuple[int, ...], ...]
SPENT, SOLVED, BEST = range(3)  # the rows of a table of runs; BEST is signed, so greater is better
Measured = tuple[np.ndarray, int]  # what an experiment found, and the evaluations that it took

_GENERATIONS = 6  # of which the mutual information is kept


@dataclass(frozen=True)
class Instance:
    """A problem in its fastest form, with the value that runs on it must reach."""

    problem: Problem
    target: float
    identity: str  # taken before any run, since running may change the problem's attributes

    @classmethod
    def of(cls, problem: Problem, target: float) -> "Instance":
        fast = copy.copy(tabulated(problem))
        fast.optimum = None  # it would end stacked runs when the first of them finds it
        return cls(fast, target, _identity(fast, target))

    @property
    def sign(self) -> float:
        return self.problem.sign

    @property
    def goal(self) -> float:
        """The signed value that counts as reaching the target."""
        return least_reaching(self.sign * self.target)

    @property
    def stackable(self) -> bool:
        """Whether many runs can share the engine's jobs and still cost what single runs do.

        That is not so for Python code, whose single runs have a cache, or beyond bits, where they
        try the values that a population lacks.
        """
        problem = self.problem
        function = getattr(problem, "function", problem)
        compiled = isinstance(function, CompiledProblem) or is_jitted(function)
        return compiled and problem.space.binary and not getattr(function, "calls_python", False)

    def solve(self, **keywords: Any) -> Result:
        settings = {"algorithm": LTGA(), "max_evaluations": NO_LIMIT} | keywords
        return solve(self.problem, black_box=True, progress=False, **settings)


def _identity(problem: Problem, target: float) -> str:
    """The digest under which a checkpoint holds an instance's results.

    Format 1 digests a space of choices as an object named Space, with just these two attributes.
    """
    space, variables = problem.space, problem.space.variables or {}
    choices = {name: each.values for name, each in variables.items() if isinstance(each, Choice)}
    if len(choices) == len(variables) and not space.conditional:
        problem = copy.copy(problem)
        problem.space = type("Space", (), {"__module__": __name__})()
        vars(problem.space).update(choices=choices or None, sizes=space.sizes)
    return fingerprint((problem, target))


def seed_of(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1, np.uint64)[0])


def single_runs(
    instance: Instance, sets: Sets | None, seed: int, runs: int, keywords: dict[str, Any]
) -> Measured:
    """Ordinary runs, as a user would make them. Without sets, the trees are learned online."""
    table, sign = np.empty((3, runs)), instance.sign
    keywords = keywords | {"target": sign * instance.goal, "linkage": sets and Fixed(sets)}
    for run in range(runs):
        result = instance.solve(seed=seed + run, **keywords)
        valid = result.maxcv == 0 and not np.isnan(result.fun)
        table[:, run] = result.nfev, result.success, sign * result.fun if valid else -np.inf
    return table, int(table[SPENT].sum())


def stacked_runs(
    instance: Instance, sets: Sets, seed: int, runs: int, cap: int, whole_generations: bool = False
) -> Measured:
    stack = StackedRuns(Family.of(sets), instance.goal, runs, cap, whole_generations)
    evaluations = instance.solve(algorithm=stack, seed=seed, cache=False).nfev
    return np.array([stack.spent, stack.solved, stack.best]), evaluations


def online_information(instance: Instance, size: int, seed: int) -> Measured:
    """The mutual information of all pairs after each of the first generations of one population."""
    watched = _Watched(size, [])
    evaluations = instance.solve(algorithm=watched, seed=seed, cache=False).nfev
    return np.array(watched.pairs), evaluations


@dataclass
class _Watched:
    size: int
    pairs: list[np.ndarray]

    def search(self, run: Run) -> Search[None]:
        ltga, variables = LTGA(), np.arange(run.length)
        deme = yield from ltga.start(run, min(self.size, run.max_population))
        for _ in range(_GENERATIONS):
            if not deme.ended:
                yield from ltga.step(run, deme)
            matrix = pair_information(deme.population.solutions, variables, normalized=False)
            self.pairs.append(matrix[np.triu_indices(run.length, 1)])
