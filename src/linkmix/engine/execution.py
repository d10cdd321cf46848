"""Carrying out a plan."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import Any

from linkmix.engine.backends import Backend, OnDask, OnExecutor, OnProcesses
from linkmix.engine.noise import phases
from linkmix.engine.plan import Plan
from linkmix.engine.runners.batched import BatchedRunner
from linkmix.engine.runners.direct import DirectRunner
from linkmix.engine.runners.threaded import Team, ThreadedRunner
from linkmix.engine.scheduler import Scheduler
from linkmix.engine.session import Session
from linkmix.history.journal import Entry, Journal, pack
from linkmix.history.replay import Replay
from linkmix.objective import BrokenObjectiveError, Outcome

_VECTORIZED_BATCH = 256


def open_backend(plan: Plan) -> closing[Backend]:
    """Where trials are evaluated that the compiled loop does not evaluate itself."""
    workers, objective = plan.workers, plan.objective
    assert objective
    if plan.runner != "batched" or workers == 1:
        return closing(Backend(objective))
    if isinstance(workers, int):
        return closing(OnProcesses(objective, workers))
    return closing((OnExecutor if isinstance(workers, Executor) else OnDask)(objective, workers))


def default_width(plan: Plan, backend: Backend) -> int:
    if plan.objective and plan.objective.vectorized:
        return _VECTORIZED_BATCH * backend.workers
    # Results are committed in order, so workers need trials queued behind a slow one.
    return 1 if backend.workers == 1 else 2 * backend.workers


def execute(
    session: Session, backend: Backend | None = None, journal: Journal | None = None
) -> None:
    """Run a session to its end."""
    plan, replay = session.plan, Replay(journal) if journal else None
    with ExitStack() as stack:
        session.load_data()
        if replay and plan.terms:
            stack.enter_context(_journalling_improvements(session, replay))
        if plan.runner == "threaded":
            team = Team(plan.workers)
            stack.enter_context(team.pool)
            session.run.spread = team.spread

        @cache
        def runner_for(scheduler: Scheduler) -> Any:
            if backend and plan.runner == "batched":
                return BatchedRunner(session, scheduler, backend, replay)
            if plan.runner == "threaded":
                return ThreadedRunner(session, scheduler, team)
            return DirectRunner(session, scheduler)

        try:
            for scheduler in phases(session):
                runner_for(scheduler).run()
            if plan.objective and math.isnan(session.ledger.value):
                getattr(plan.objective.function, "check_calls", lambda: None)()
        except BrokenObjectiveError:
            if journal:  # once it is repaired, these solutions deserve another try
                journal.forget_if_all_failed()
            raise
    session.ledger.check_precision()


@contextmanager
def _journalling_improvements(session: Session, replay: Replay) -> Iterator[None]:
    """Journal only the gains of a run with partial evaluations, which are cheaper than a row."""
    ledger, best, journal = session.ledger, session.history.archive, replay.journal
    rules = session.plan.space.rules
    stored = journal.best(session.plan.sign, lambda entry: not rules or rules.holds(entry.genes))
    record = stored and (-stored.outcome.violation, session.plan.sign * stored.outcome.value)
    for _ in replay.skip():
        pass

    def add() -> None:
        if not record or (best.feasibility, best.value) > record:
            outcome = Outcome(ledger.value, 0.0 - best.feasibility, best.maxcv)
            journal.add(Entry(replay.advance()[0], pack(best.genes), outcome))
            journal.save()

    ledger.on_improvement = add
    try:
        yield
    finally:
        if stored and record and record > (best.feasibility, best.value):
            # This call had less time than an earlier one.
            session.enter(stored.genes, stored.outcome._replace(earlier=True))
        ledger.record()
