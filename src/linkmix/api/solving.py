"""`maximize`, `minimize`, `pareto` and `solve`."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any, cast

from linkmix.api import progress
from linkmix.api.checkpoint import Identity, check_space, confirm_best, refuse, retry_failures
from linkmix.api.concluding import connect, result_of
from linkmix.api.notice import StopNotice
from linkmix.api.options import Options
from linkmix.api.pareto_result import ParetoResult
from linkmix.api.planning import plan_solving
from linkmix.api.result import Result
from linkmix.engine.backends import Backend
from linkmix.engine.execution import default_width, execute, open_backend
from linkmix.engine.ledger import NO_LIMIT
from linkmix.engine.plan import Plan
from linkmix.engine.session import Session
from linkmix.errors import InputError
from linkmix.history.journal import Journal
from linkmix.problems import BlackBox, Problem
from linkmix.problems.foreign import as_problem
from linkmix.space import SpaceLike


def maximize(objective: Callable[[Any], Any], space: SpaceLike, **keywords: Any) -> Result:
    """Find the solution with the greatest `objective(x)`.

    `space` is a number of bits, a list with each variable's number of values, or a dict of named
    variables. The keywords are those of `solve`, except `black_box`.
    """
    return _solve_black_box(objective, space, "max", keywords)


def minimize(objective: Callable[[Any], Any], space: SpaceLike, **keywords: Any) -> Result:
    """Find the solution with the least `objective(x)`; see `maximize`."""
    return _solve_black_box(objective, space, "min", keywords)


def pareto(
    objective: Callable[[Any], Any], space: SpaceLike, direction: Sequence[str], **keywords: Any
) -> ParetoResult:
    """Find the best trade-offs among several objectives.

    `direction` has "max" or "min" for each of the values that `objective(x)` returns. The keywords
    are those of `maximize`, except `target` and `noisy`.
    """
    if not isinstance(direction, list | tuple) or len(direction) < 2:
        raise InputError(f'direction must be like ("max", "min"), not {direction!r:.80}')
    return cast(ParetoResult, _solve_black_box(objective, space, direction, keywords))


def solve(problem: Problem, **keywords: Any) -> Result:
    """Optimize a problem, using its structure unless `black_box` is true.

    Keywords: algorithm, max_evaluations, max_seconds, target, seed, linkage, x0, data, require,
    constraint, cache, workers, batch_size, on_error, vectorized, checkpoint, trust_checkpoint,
    retry_failed, noisy, callback, progress, black_box.
    """
    return _solve(as_problem(problem), Options.of(keywords))


def _solve_black_box(objective: Any, space: SpaceLike, direction: Any, keywords: dict) -> Result:
    if not callable(objective):
        raise InputError(f"the objective must be callable, not {objective!r:.80}")
    options = Options.of(keywords, refused=frozenset({"black_box"}))
    return _solve(BlackBox(objective, space, direction), options)


def _solve(problem: Problem, options: Options) -> Result:
    plan = plan_solving(problem, options)
    with ExitStack() as stack:
        journal = None
        if options.checkpoint is not None:
            journal = stack.enter_context(closing(Journal(options.checkpoint)))
            settings = check_space(journal, plan.space, problem.direction)
            plan = _as_journalled(plan, options, journal)
        backend = stack.enter_context(open_backend(plan))
        session = Session(plan, plan.width or default_width(plan, backend))
        try:
            with stack.pop_all() as closing_stack:  # closing the journal can fail too
                if journal:
                    _resume(journal, settings, session, backend, options, closing_stack)
                _watch(session, options, closing_stack)
                execute(session, backend, journal)
                if journal and plan.noisy:  # the best of the stored values is mostly luck
                    journal.save()
                    genes, score = session.run.best
                    journal.update(winner=[genes.tolist(), score])
        except BaseException as error:
            session.ledger.reason = f"stopped by {type(error).__name__}"
            session.ledger.on_improvement = None
            with suppress(AttributeError):
                error.linkmix_result = result_of(session, options.target)  # type: ignore[attr-defined]
            raise
    return result_of(session, options.target)


def _as_journalled(plan: Plan, options: Options, journal: Journal) -> Plan:
    """Resume with the seed and the batch size of the first call, unless they are given."""
    seed = journal.settings.get("seed", plan.seed) if options.seed is None else options.seed
    return replace(plan, seed=seed, width=plan.width or journal.settings.get("batch_size"))


def _resume(
    journal: Journal,
    settings: dict[str, Any],
    session: Session,
    backend: Backend,
    options: Options,
    stack: ExitStack,
) -> None:
    """Check that the journal is of this objective, and only then write to it."""
    plan, identity = session.plan, Identity(session.plan, options.constraint)
    difference, valued = identity.difference(journal), journal.best(plan.sign) is not None
    if valued and not options.trust_checkpoint:
        if difference:
            raise refuse(journal, difference)
        confirm_best(journal, plan, backend)
    journal.begin(settings | {"seed": plan.seed, "batch_size": session.run.width})
    if difference and not valued:  # the objective was repaired
        journal.forget_if_all_failed()
    journal.update(**identity.settings())
    stack.callback(identity.note_state, journal)

    def note_state_once() -> None:  # in case the run is killed
        if session.ledger.evaluations and not session.ledger.replaying:
            session.ledger.on_tick.remove(note_state_once)
            identity.note_state(journal)

    session.ledger.on_tick.append(note_state_once)
    if options.retry_failed:
        retry_failures(journal, plan, backend)


def _watch(session: Session, options: Options, stack: ExitStack) -> None:
    """Connect what the user sees of the run while it lasts."""
    ledger = session.ledger
    connect(session, options.callback, options.target)
    if options.progress is not False and ledger.limits.patience < NO_LIMIT:
        ledger.on_tick.append(StopNotice(ledger).tick)
    if progress.wanted(options.progress):
        ledger.on_tick.append(stack.enter_context(closing(progress.ProgressBar(ledger))).tick)
