"""`maximize`, `minimize` and `solve`."""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache
from typing import Any

from linkmix.api import checkpoint, progress
from linkmix.api.evaluation import Evaluation
from linkmix.api.noise import phases
from linkmix.api.options import Options
from linkmix.api.result import Result
from linkmix.api.session import Session
from linkmix.engine.journal import Journal
from linkmix.engine.runners import threaded
from linkmix.engine.runners.batched import BatchedRunner
from linkmix.engine.runners.direct import DirectRunner
from linkmix.engine.scheduler import Scheduler
from linkmix.errors import InputError
from linkmix.objective import BrokenObjectiveError
from linkmix.problems import BlackBox, Problem
from linkmix.problems.foreign import as_problem
from linkmix.space import SpaceLike


def maximize(objective: Callable[[Any], Any], space: SpaceLike, **keywords: Any) -> Result:
    """Find the solution with the greatest `objective(x)`.

    `space` is a number of bits, a list with each variable's number of values, or a dict of named
    choices. The keywords are those of `solve`, except `black_box`.
    """
    return _solve_black_box(objective, space, "max", keywords)


def minimize(objective: Callable[[Any], Any], space: SpaceLike, **keywords: Any) -> Result:
    """Find the solution with the least `objective(x)`; see `maximize`."""
    return _solve_black_box(objective, space, "min", keywords)


def solve(problem: Problem, **keywords: Any) -> Result:
    """Optimize a problem, using its structure unless `black_box` is true.

    Keywords: algorithm, max_evaluations, max_seconds, target, seed, linkage, x0, constraint, cache,
    workers, batch_size, on_error, vectorized, checkpoint, noisy, callback, progress, black_box.
    """
    return _solve(as_problem(problem), Options.of(keywords))


def _solve_black_box(objective: Any, space: SpaceLike, direction: str, keywords: dict) -> Result:
    if not callable(objective):
        raise InputError(f"the objective must be callable, not {objective!r:.80}")
    options = Options.of(keywords, refused=frozenset({"black_box"}))
    return _solve(BlackBox(objective, space, direction), options)


def _solve(problem: Problem, options: Options) -> Result:
    evaluation = Evaluation(problem, options)
    with ExitStack() as stack:
        journal = None
        if options.checkpoint is not None:
            journal = stack.enter_context(closing(Journal(options.checkpoint)))
            identity = checkpoint.identity(problem, evaluation.objective)
            journal.check(identity)
            options = _as_journalled(options, journal, evaluation.batched)
        if evaluation.batched:
            stack.enter_context(closing(evaluation.backend))
            width = options.batch_size or evaluation.default_batch_size()
        else:
            width = 1 if evaluation.workers == 1 else threaded.WIDTH
        session = Session(problem, options, width, bool(evaluation.cached))
        if options.max_evaluations is None and options.max_seconds is None:
            session.ledger.limits.patience = _patience(session, evaluation)
        if journal:
            journal.begin(identity | {"seed": session.seed, "batch_size": width})
        try:
            with stack.pop_all():  # closing the journal can fail too
                _run(session, evaluation, journal)
        except BaseException as error:
            session.ledger.reason = f"stopped by {type(error).__name__}"
            session.ledger.on_improvement = None
            with suppress(AttributeError):
                error.linkmix_result = session.result()  # type: ignore[attr-defined]
            raise
    return session.result()


def _as_journalled(options: Options, journal: Journal, batched: bool) -> Options:
    """Resume with the seed and the batch size of the first call, unless they are given."""
    names = ("seed", "batch_size") if batched else ("seed",)
    unset: dict = {
        name: journal.settings.get(name) for name in names if getattr(options, name) is None
    }
    return replace(options, **unset)


def _patience(session: Session, evaluation: Evaluation) -> int:
    """The stall rule's least wait: longer where trials are cheap, or a better value is known."""
    patience = max(10_000, 2_000 * int((session.run.sizes - 1).sum()))
    if evaluation.structured and not evaluation.structured.calls_python:
        patience *= 100
    bound = session.options.target is None and session.problem.optimum_is_bound
    return patience if bound or math.isnan(session.gate.goal) else 20 * patience


def _run(session: Session, evaluation: Evaluation, journal: Journal | None) -> None:
    ledger, run = session.ledger, session.run
    with ExitStack() as stack:
        if progress.wanted(session.options.progress):
            ledger.on_tick = stack.enter_context(closing(progress.ProgressBar(ledger))).tick
        if not evaluation.batched:
            evaluation.connect(ledger)
        if evaluation.structured:
            run.terms = evaluation.structured.terms()
            if journal:
                stack.enter_context(checkpoint.keep_improvements(session, journal))
        if not evaluation.batched and evaluation.workers > 1:
            team = threaded.Team(evaluation.workers)
            stack.enter_context(team.pool)
            run.spread = team.spread
        terms = len(run.terms.weights) if run.terms else 0

        @cache
        def runner_for(scheduler: Scheduler) -> Any:
            if evaluation.batched:
                return BatchedRunner(ledger, scheduler, evaluation.backend, run.width, journal)
            if evaluation.workers > 1:
                return threaded.ThreadedRunner(ledger, scheduler, terms, evaluation.reraise, team)
            return DirectRunner(ledger, scheduler, terms, evaluation.reraise)

        try:
            for scheduler in phases(session):
                runner_for(scheduler).run()
        except BrokenObjectiveError:
            if journal:  # once it is repaired, these solutions deserve another try
                journal.forget_if_all_failed()
            raise
