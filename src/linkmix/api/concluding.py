"""From the state of a run to its result."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from linkmix.api.pareto_result import ParetoResult
from linkmix.api.result import Result
from linkmix.engine.ledger import GOAL
from linkmix.engine.session import Session
from linkmix.history.snapshot import Snapshot

NOT_FEASIBLE = "no feasible solution was found"  # stored runs of studies are known by these words


def result_of(session: Session, target: float | None) -> Result:
    """The result so far."""
    ledger, history, linkage = session.ledger, session.history, session.run.linkage
    best, names = history.archive, history.space.names
    ledger.record()
    reached = target is None or best.value >= history.sign * target
    snapshot = history.snapshot(ledger.gate.counts.evaluations, session.plan.noisy)
    solution: dict[str, Any] = {
        "x": history.best_solution(),
        "fun": ledger.value,
        "maxcv": best.maxcv,
    }
    return (ParetoResult if session.plan.signs else Result)(
        **(_front(snapshot) if session.plan.signs else solution),
        nfev=ledger.evaluations,
        success=bool(best.feasibility == 0 and reached),
        message=_message(session, on_target=target is not None and reached),
        seed=session.plan.seed,
        seconds=ledger.seconds,
        failures=ledger.gate.counts.failures,
        history=list(ledger.improvements),
        linkage=linkage.named(names) if hasattr(linkage, "named") else linkage,
        _evaluations=snapshot,
    )


def connect(session: Session, callback: Callable[[Result], Any] | None, target: Any) -> None:
    """Let a user's callback see each new result."""
    if callback:
        archive = session.history.archive
        session.ledger.on_news = lambda: archive.found and callback(result_of(session, target))


def _front(snapshot: Snapshot) -> dict[str, Any]:
    space, front = snapshot.space, snapshot.front
    if space.names:
        x: Any = [space.decode(each.genes, each.outcome.exact) for each in front]
    else:
        x = np.array([each.genes for each in front], np.int64).reshape(-1, len(space))
    return {
        "x": x,
        "fun": np.reshape([each.outcome.values for each in front], (-1, len(snapshot.signs))),
        "maxcv": max((each.outcome.maxcv for each in front), default=0.0),
    }


def _message(session: Session, on_target: bool) -> str:
    ledger, message = session.ledger, session.ledger.reason
    if message == GOAL and not on_target:
        message = "reached the known optimum"
    if message is None and session.scheduler.finished:
        message = session.scheduler.returned or "the algorithm has ended"
    notes = [message or "running"]
    if -math.inf < session.history.archive.feasibility < 0:
        notes.append(NOT_FEASIBLE)
    if failures := ledger.gate.counts.failures:
        notes.append(f"{failures} of {ledger.evaluations} evaluations failed or gave NaN")
    return "; ".join(notes)
