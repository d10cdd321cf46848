"""The state of one run, put together from its plan."""

from functools import cached_property
from typing import Any

import numpy as np

from linkmix.engine.gate import Scoring, commit, new_gate, restore
from linkmix.engine.jobs import Search, evaluate
from linkmix.engine.lane import Lane, new_lane
from linkmix.engine.ledger import Ledger
from linkmix.engine.plan import Plan
from linkmix.engine.repair import complete, obeys
from linkmix.engine.run import Run
from linkmix.engine.sampling import Sampler
from linkmix.engine.scheduler import Scheduler
from linkmix.history import History
from linkmix.objective import Objective, Outcome, to_outcome
from linkmix.problems.python_calls import evaluate_in_python, python_call
from linkmix.problems.terms import evaluate_change
from linkmix.problems.trial import Evaluator


class Session:
    def __init__(self, plan: Plan, width: int | None = None, restarts: int = 0) -> None:
        """A search that `restarts` from an earlier one's history draws other random numbers."""
        self.plan = plan
        self.history = self.new_history(plan.cached, len(plan.data))
        gate = new_gate(self.history, self._scoring(), plan.limits.goal)
        seed: Any = [plan.seed, restarts] if restarts else plan.seed
        run = self.run = Run(self.history, gate.counts, seed, width or plan.width or 1)
        run.noisy, run.constrained, run.terms = plan.noisy, plan.constrained, plan.terms
        vectorized = bool(plan.objective and plan.objective.vectorized and plan.width is None)
        run.hurried = vectorized or plan.runner == "threaded"
        self.ledger = Ledger(run, gate, plan.limits)
        run.pause = self.ledger.pause
        if plan.space.rules:
            known = [*plan.starts, *(genes for genes, _ in plan.data)]
            run.sampler = Sampler(plan.space.rules, run.rng, known)
        own = type(plan.algorithm).__module__.startswith("linkmix.")
        self.scheduler = Scheduler(self._search(), run, checked=not own)

    def new_history(self, cached: bool = False, earlier: int = 0) -> History:
        plan = self.plan
        measures = plan.constrained and plan.runner in ("direct", "threaded")
        return History(plan.space, plan.sign, cached, plan.fast, measures, earlier, plan.signs)

    def new_lane(self) -> Lane:
        terms = len(self.plan.terms.weights) if self.plan.terms else 0
        return new_lane(len(self.plan.space), terms, self.history.compiled_constraints)

    def _scoring(self) -> Scoring:
        plan, objective = self.plan, self.plan.objective
        scoring = Scoring(sign=plan.sign, skip_errors=bool(objective and objective.skip_errors))
        if plan.runner in ("direct", "threaded"):
            evaluator = plan.evaluator or _in_python(objective, self.history)
            scoring.evaluate, scoring.data = evaluator.kernel.address, evaluator.data
        if plan.space.rules:
            scoring.obeys, scoring.complete = obeys.address, complete.address
        if plan.terms:
            scoring.evaluate_change, scoring.terms = evaluate_change.address, plan.terms
        return scoring

    def load_data(self) -> None:
        """Enter the plan's data. The search starts from the best of it."""
        for genes, outcome in self.plan.data:
            self.enter(genes, outcome)
        if self.plan.data:
            self.average_replicates()
            self.start_from_history()

    def average_replicates(self) -> None:
        """Let a solution that was measured several times count with its mean."""
        if self.history.average_replicates():
            self.ledger.reconsider()

    def start_from_history(self) -> None:
        """Make the rows so far the starting solutions, best first. Only cached ones are free."""
        rows = self.history.rows()
        best = rows.select(rows.best_distinct(len(rows.genes) if self.plan.cached else 1))
        self.run.starts.clear()
        self.run.starts.extend(member.genes for member in self.history.front or ())
        self.run.starts.extend(best.genes[best.scores[:, 0] > -np.inf])

    def _search(self) -> Search[str | None]:
        if len(self.plan.starts):
            scored = yield from evaluate(self.plan.starts)
            self.run.starts.extendleft(scored.solutions[np.argsort(scored.fitness, kind="stable")])
        return (yield from self.plan.algorithm.search(self.run))

    def admit(self, lane: Lane, outcome: Outcome) -> None:
        """Enter the outcome of a lane's trial, which was evaluated outside the compiled loop."""
        trial, ledger = lane.trial, self.ledger
        trial.value, trial.violation, trial.maxcv, trial.residue, trial.seconds = outcome[:5]
        if outcome.values:
            trial.value = self.plan.sign * self.history.blend(outcome.values)
        self.history.note(outcome)
        (restore if outcome.earlier else commit).run(ledger.gate, lane)
        if self.plan.signs and self.history.enter_values(
            trial.x, lane.trial_key, outcome, ledger.evaluations
        ):
            ledger.record_point(outcome.values)
        if ledger.due:
            ledger.review()

    def enter(self, genes: np.ndarray, outcome: Outcome) -> None:
        """Enter an evaluation that no lane waits for. If it breaks a rule, it is infeasible."""
        lane, space = self._spare_lane, self.plan.space
        cached = space.stands_for(genes, outcome.exact)
        if space.rules and (excess := space.rules.excess(genes, outcome.exact)) and any(excess):
            violation, maxcv = outcome.violation + sum(excess), max(outcome.maxcv, *excess)
            outcome, cached = outcome._replace(violation=violation, maxcv=maxcv), False
        lane.trial.x[:], lane.trial_key = genes, self.history.key(genes) if cached else 0
        self.run.constrained |= outcome.violation > 0
        self.admit(lane, outcome)

    @cached_property
    def _spare_lane(self) -> Lane:
        return new_lane(len(self.plan.space))


def _in_python(objective: Objective | None, history: History) -> Evaluator:
    """An evaluator through which the compiled loop calls a Python objective."""
    assert objective
    length, note = len(objective.space), history.note
    if objective.plain:
        call = python_call(objective.function, length, lambda v, x: note(to_outcome(v, (), x)))
    else:
        call = python_call(objective.one, length, lambda outcome, _: note(outcome))
    return Evaluator(evaluate_in_python, call)
