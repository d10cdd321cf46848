"""Choosing how a problem is evaluated: compiled or not, partially or in full, and where."""

from concurrent.futures import Executor
from functools import cached_property
from typing import Any

import numpy as np

from linkmix.api.options import Options
from linkmix.compiled import Struct
from linkmix.engine.backends import Backend, OnDask, OnExecutor, OnProcesses
from linkmix.engine.ledger import Ledger
from linkmix.errors import InputError
from linkmix.objective import Objective, to_number
from linkmix.problems import BlackBox, FunctionSum, MaxSat, Problem, Sum
from linkmix.problems.numba_calls import objective_adapter
from linkmix.problems.problem import CompiledProblem
from linkmix.problems.python_calls import evaluate_in_python, python_call
from linkmix.problems.terms import evaluate_change
from linkmix.problems.trial import Evaluator, Trial
from linkmix.workers import worker_count

_VECTORIZED_BATCH = 256


class Evaluation:
    def __init__(self, problem: Problem, options: Options) -> None:
        self._options = options
        self._function: Any = problem.function if isinstance(problem, BlackBox) else problem
        if isinstance(self._function, Problem) and self._function.length != problem.length:
            raise InputError(f"{self._function!r} does not fit a space of {problem.length}")
        self._space = problem.space
        self.workers = count_or_pool(options.workers)
        self.objective = Objective(
            self._function,
            problem.space,
            self._constraint(problem),
            options.on_error == "skip",
            options.vectorized,
        )
        self._compiled = self._compiled_evaluator(problem)
        self._calls_python = getattr(self._function, "calls_python", False)
        self.cached = options.cache
        if self.cached is None:
            self.cached = not options.noisy and (self._compiled is None or self._calls_python)
        whole_runs = self._runs_in_lanes()
        # The problem whose terms are evaluated partially, if any.
        self.structured = None
        if (
            whole_runs
            and self._compiled
            and not (options.black_box or options.cache or options.noisy)
        ):
            self.structured = problem if isinstance(problem, Sum) else None
        self.cached = self.cached and not self.structured
        self.batched = not whole_runs or bool(options.checkpoint and not self.structured)

    def _constraint(self, problem: Problem) -> Any:
        given = self._options.constraint
        if not isinstance(problem, MaxSat):
            return given
        if given is None:
            return problem.violation
        return lambda x: np.append(given(x), problem.violation(x))

    def _compiled_evaluator(self, problem: Problem) -> Evaluator | None:
        options, function = self._options, self._function
        if options.vectorized or self._space.choices:
            return None
        if not isinstance(function, CompiledProblem):
            adapter = objective_adapter(function, options.constraint)
            return Evaluator(adapter, Struct()) if adapter else None
        skips_in_python = self.objective.skip_errors and getattr(function, "calls_python", False)
        fits = function is problem or (
            np.array_equal(function.space.sizes, self._space.sizes)
            and not isinstance(function, MaxSat)
        )
        return (
            function.evaluator() if fits and not (options.constraint or skips_in_python) else None
        )

    def _runs_in_lanes(self) -> bool:
        """Whether the compiled loop can call the evaluator itself, on one thread or several."""
        options = self._options
        if options.vectorized or (options.batch_size or 1) > 1 or not isinstance(self.workers, int):
            return False
        return self.workers == 1 or (
            self._threadable and not self.cached and options.batch_size is None
        )

    @property
    def _threadable(self) -> bool:
        return self._compiled is not None and not self._calls_python

    def connect(self, ledger: Ledger) -> None:
        """Let the compiled loop call the evaluator."""
        gate, evaluator = ledger.gate, self._compiled or self._python_evaluator(ledger)
        gate.evaluate, gate.data = evaluator.kernel.address, evaluator.data
        gate.skip_errors = self.objective.skip_errors
        if self.structured:
            gate.evaluate_change, gate.terms = evaluate_change.address, self.structured.terms()

    def _python_evaluator(self, ledger: Ledger) -> Evaluator:
        objective, length = self.objective, len(self._space)
        if objective.plain:
            call = python_call(
                objective.function,
                length,
                lambda value, x: ledger.note((to_number(value, x), 0.0, 0.0)),
            )
        else:
            call = python_call(objective.one, length, lambda outcome, _: ledger.note(outcome))
        return Evaluator(evaluate_in_python, call)

    def reraise(self, trial: Trial) -> None:
        """Compiled code cannot carry an exception out, so make the same call from Python."""
        if isinstance(self._function, FunctionSum):
            self._function.repeat_failure(trial)
        self.objective.one(trial.x)
        raise RuntimeError("the compiled objective raised an exception, but not a second time")

    @cached_property
    def backend(self) -> Backend:
        workers, objective = self.workers, self.objective
        if isinstance(workers, Executor):
            return OnExecutor(objective, workers)
        if not isinstance(workers, int):
            return OnDask(objective, workers)
        if workers == 1:
            return Backend(objective)
        return OnProcesses(objective, workers)

    def default_batch_size(self) -> int:
        workers = self.backend.workers
        if self._options.vectorized:
            return _VECTORIZED_BATCH * workers
        # Results are committed in order, so workers need trials queued behind a slow one.
        return 1 if workers == 1 else 2 * workers


def count_or_pool(workers: Any) -> Any:
    if isinstance(workers, Executor) or hasattr(workers, "nthreads"):
        return workers
    return worker_count(workers)
