"""One run's state, and its result. `solve` and `Optimizer` each drive one."""

import math
import secrets

import numpy as np

from linkmix.api.options import Options
from linkmix.api.result import Result
from linkmix.engine import Run, Search, evaluate
from linkmix.engine.ledger import GOAL, NO_LIMIT, Ledger, Limits, new_gate
from linkmix.engine.scheduler import Scheduler
from linkmix.problems import Problem


class Session:
    def __init__(self, problem: Problem, options: Options, width: int, cached: bool) -> None:
        self.problem, self.options = problem, options
        self.seed = secrets.randbelow(2**32) if options.seed is None else options.seed
        self.algorithm = options.build_algorithm(problem.space)
        self.sign = problem.sign
        self.gate = new_gate(problem.length, self.sign, self._goal())
        limits = Limits(
            min(options.max_evaluations or NO_LIMIT, NO_LIMIT),
            math.inf if options.max_seconds is None else options.max_seconds,
        )
        self.ledger = Ledger(problem.space, self.gate, limits)
        if cached:
            self.ledger.enable_cache()
        self.run = Run(problem.space, self.gate, self.seed, width)
        self.run.noisy = options.noisy
        self.run.constrained = options.constraint is not None
        starts = problem.space.encode_all([] if options.x0 is None else options.x0)
        self.scheduler = Scheduler(self._search(starts), self.run)
        if options.callback:
            callback = options.callback
            self.ledger.on_news = lambda: self.gate.best_at and callback(self.result())

    def _goal(self) -> float:
        """The signed value at which to stop: the target, or the optimum if that comes first."""
        target, optimum = self.options.target, self.problem.optimum
        goals = [] if target is None else [self.sign * target]
        if optimum is not None:
            # Another optimal solution can sum to a value that differs in the last bits.
            goals.append(self.sign * optimum - (1e-13 * abs(optimum) if optimum % 1 else 0))
        return min(goals, default=math.nan)

    def _search(self, starts: np.ndarray) -> Search[str | None]:
        if len(starts):
            scored = yield from evaluate(starts)
            self.run.starts.extend(starts[np.argsort(scored.fitness, kind="stable")[::-1]])
        return (yield from self.algorithm.search(self.run))

    def result(self) -> Result:
        gate, ledger, target = self.gate, self.ledger, self.options.target
        ledger.record()
        valued = not math.isnan(ledger.value)
        reached = target is None or gate.best_value >= self.sign * target
        return Result(
            x=self.problem.space.decode(gate.best) if gate.best_at else None,
            fun=ledger.value,
            nfev=gate.evaluations,
            success=bool(gate.best_feasibility == 0 and reached),
            message=self._message(target is not None and reached, valued),
            maxcv=gate.best_maxcv,
            seed=self.seed,
            seconds=ledger.seconds,
            failures=gate.failures,
            history=list(ledger.history),
            linkage=self.run.linkage,
        )

    def _message(self, on_target: bool, valued: bool) -> str:
        gate, message = self.gate, self.ledger.reason
        if message == GOAL and not on_target:
            message = "reached the known optimum"
        if message is None and self.scheduler.finished:
            message = self.scheduler.returned or "the algorithm has ended"
        notes = [message or "running"]
        if valued and gate.best_feasibility < 0:
            notes.append("no feasible solution was found")
        if gate.failures:
            notes.append(f"{gate.failures} of {gate.evaluations} evaluations failed or gave NaN")
        return "; ".join(notes)
