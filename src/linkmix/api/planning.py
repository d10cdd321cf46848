"""From a problem and the user's keywords to a plan: what evaluates the trials, and where."""

import math
import secrets
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from linkmix.api.data import read_data, with_constraints
from linkmix.api.options import Options
from linkmix.compiled import Struct
from linkmix.engine.ledger import NO_LIMIT, Limits
from linkmix.engine.plan import Plan, RunnerName
from linkmix.engine.runners import threaded
from linkmix.errors import InputError
from linkmix.objective import Objective, show
from linkmix.problems import BlackBox, MaxSat, Problem, Sum
from linkmix.problems.numba_calls import objective_adapter
from linkmix.problems.problem import CompiledProblem
from linkmix.problems.trial import Evaluator
from linkmix.space.moves import count_other_values
from linkmix.tolerance import least_reaching
from linkmix.workers import worker_count

# The stall rule's least wait, in evaluations, and its factors.
_LEAST_PATIENCE = 10_000
_PATIENCE_PER_VALUE = 2_000
_WITH_PARTIAL_EVALUATION = 100  # trials are that much cheaper
_SHORT_OF_THE_GOAL = 20  # a better value is known to exist, or is wanted


def plan_asking(problem: Problem, options: Options) -> Plan:
    """The plan of a run whose trials the caller evaluates."""
    starts = _listed(options.x0)
    space = problem.space.pinning(starts) if starts else problem.space
    require = () if options.require is None else options.require
    space = space.requiring(require if isinstance(require, list | tuple) else [require])
    for x in starts:
        if space.rules and not space.rules.holds(space.encode(x)):
            raise InputError(f"a starting solution breaks a rule: {show(x)}")
    algorithm, objectives = options.build_algorithm(space), len(problem.signs)
    if objectives > 1:
        check_objectives(algorithm, problem, options.algorithm)
        _check_keywords_for_several(options)
    return Plan(
        space=space,
        sign=problem.sign,
        signs=problem.signs if objectives > 1 else (),
        algorithm=algorithm,
        seed=secrets.randbelow(2**32) if options.seed is None else options.seed,
        limits=Limits(
            min(options.max_evaluations or NO_LIMIT, NO_LIMIT),
            math.inf if options.max_seconds is None else options.max_seconds,
            _goal(problem, options.target),
        ),
        runner="asked",
        width=options.batch_size,
        cached=not options.noisy if options.cache is None else options.cache,
        noisy=options.noisy,
        starts=[*map(space.encode, starts)],
        data=read_data(options.data, space, objectives),
    )


def check_objectives(algorithm: Any, problem: Problem, name: Any) -> None:
    """Refuse an algorithm for one objective where there are several."""
    several = getattr(algorithm, "several_objectives", False)
    if len(problem.signs) > 1 and not several:
        name = name if isinstance(name, str) else type(algorithm).__name__
        raise InputError(f"{name} optimizes one objective; for several, use auto or mo-gomea")


def _check_keywords_for_several(options: Options) -> None:
    refused = {
        "target": options.target is not None,
        "noisy": options.noisy,
        "cache=False": options.cache is False,
    }
    for name in filter(refused.get, refused):
        raise InputError(f"{name} applies only to a run with one objective")


def plan_solving(problem: Problem, options: Options) -> Plan:
    """The plan of a run that evaluates its trials itself."""
    plan, workers = plan_asking(problem, options), count_or_pool(options.workers)
    function: Any = problem.function if isinstance(problem, BlackBox) else problem
    if isinstance(function, Problem) and function.length != problem.length:
        raise InputError(f"{function!r} does not fit a space of {problem.length}")
    constraint, skips = _constraint(problem, options.constraint), options.on_error == "skip"
    objective = Objective(
        function, plan.space.without_rules(), constraint, skips, options.vectorized, plan.objectives
    )
    data = with_constraints(
        list(plan.data), plan.space, _one_at_a_time(objective), problem.signs, options.noisy
    )
    evaluator = _compiled_evaluator(problem, objective, options)
    fast = evaluator is not None and not getattr(function, "calls_python", False)
    hidden = options.black_box or options.cache or options.noisy
    cached = plan.cached and bool(options.cache or not fast or (plan.data and hidden))
    rules_in_python = plan.space.rules and plan.space.rules.functions
    runner = _runner(options, workers, threadable=fast and not cached and not rules_in_python)
    structure = problem if isinstance(problem, Sum) else None
    terms = (
        structure.terms()
        if structure and evaluator and runner != "batched" and not hidden
        else None
    )
    if not terms and plan.data and plan.cached and not cached:  # data is not evaluated again
        cached, runner = True, _runner(options, workers, threadable=False)
    if (options.checkpoint and not terms) or plan.signs:
        runner = "batched"
    return replace(
        plan,
        limits=replace(
            plan.limits, patience=_patience(problem, options, plan, bool(terms and fast))
        ),
        runner=runner,
        workers=workers,
        width={"direct": 1, "threaded": threaded.WIDTH}.get(runner, options.batch_size),
        cached=cached and not terms,
        objective=objective,
        evaluator=evaluator,
        fast=fast or bool(terms),
        terms=terms,
        constrained=options.constraint is not None,
        data=data,
    )


def _runner(options: Options, workers: Any, threadable: bool) -> RunnerName:
    """The compiled loop calls the objective itself where it can, on one thread or on several."""
    if options.vectorized or (options.batch_size or 1) > 1 or not isinstance(workers, int):
        return "batched"
    if workers == 1:
        return "direct"
    return "threaded" if threadable and options.batch_size is None else "batched"


def _listed(solutions: Any) -> list:
    """One solution, several or none, as a list."""
    if solutions is None:
        return []
    if isinstance(solutions, Mapping) or not isinstance(solutions, Iterable):
        return [solutions]
    solutions = list(solutions)
    return [solutions] if solutions and not isinstance(solutions[0], Iterable) else solutions


def _goal(problem: Problem, target: float | None) -> float:
    """The signed value at which to stop: the target, or the optimum if that comes first."""
    goals, optimum = [] if target is None else [problem.sign * target], problem.optimum
    if optimum is not None and len(problem.signs) == 1:
        goals.append(least_reaching(problem.sign * optimum))
    return min(goals, default=math.nan)


def _patience(problem: Problem, options: Options, plan: Plan, partial: bool) -> int:
    if options.max_evaluations is not None or options.max_seconds is not None:
        return NO_LIMIT
    patience = max(_LEAST_PATIENCE, _PATIENCE_PER_VALUE * count_other_values(plan.space))
    patience *= _WITH_PARTIAL_EVALUATION if partial else 1
    only_a_bound = options.target is None and problem.optimum_is_bound
    return (
        patience if only_a_bound or math.isnan(plan.limits.goal) else _SHORT_OF_THE_GOAL * patience
    )


def _has_own_constraints(problem: Any) -> bool:
    return isinstance(problem, MaxSat) or (isinstance(problem, Sum) and problem.constrained)


def _constraint(problem: Any, given: Any) -> Any:
    if not _has_own_constraints(problem):
        return given
    if given is None:
        return problem.violation
    return lambda x: [*np.ravel(given(x)).tolist(), problem.violation(x)]


def _one_at_a_time(objective: Objective) -> Any:
    """The constraint as a function of a single solution."""
    constraint = objective.constraint
    if constraint is None or not objective.vectorized:
        return constraint
    return lambda x: np.asarray(constraint([x] if isinstance(x, dict) else x[None]))[0]


def _compiled_evaluator(
    problem: Problem, objective: Objective, options: Options
) -> Evaluator | None:
    function = objective.function
    needs_names = problem.space.variables and (function is not problem or problem.space.conditional)
    if options.vectorized or needs_names or objective.objectives > 1:
        return None
    if not isinstance(function, CompiledProblem):
        adapter = objective_adapter(function, options.constraint)
        return Evaluator(adapter, Struct()) if adapter else None
    skips_in_python = objective.skip_errors and getattr(function, "calls_python", False)
    fits = function is problem or (
        np.array_equal(function.space.sizes, problem.space.sizes)
        and not _has_own_constraints(function)
    )
    return function.evaluator() if fits and not (options.constraint or skips_in_python) else None


def count_or_pool(workers: Any) -> Any:
    if isinstance(workers, Executor) or hasattr(workers, "nthreads"):
        return workers
    return worker_count(workers)
