"""All that is decided about a run before it starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

import numpy as np

from linkmix.engine.ledger import Limits
from linkmix.engine.run import Algorithm
from linkmix.objective import Objective, Outcome
from linkmix.problems import FunctionSum
from linkmix.problems.terms import Terms
from linkmix.problems.trial import Evaluator, Trial
from linkmix.space import Space

RunnerName = Literal["direct", "threaded", "batched", "asked"]


@dataclass(frozen=True, kw_only=True)
class Plan:
    space: Space
    sign: float  # turns a value into one to maximize
    signs: tuple[float, ...] = ()  # the same for each objective, if there are several
    algorithm: Algorithm
    seed: int
    limits: Limits = field(default_factory=Limits)

    runner: RunnerName = "direct"
    workers: Any = 1  # a count, an executor or a Dask client
    width: int | None = 1  # trials in flight; None leaves it to the number of workers
    cached: bool = False

    objective: Objective | None = None  # None where the caller evaluates
    evaluator: Evaluator | None = None  # the same objective, compiled
    fast: bool = False  # the evaluator never calls Python
    terms: Terms | None = None  # for partial evaluation
    noisy: bool = False
    constrained: bool = False

    starts: Sequence[np.ndarray] = ()  # evaluated first
    data: Sequence[tuple[np.ndarray, Outcome]] = ()  # evaluated before the run

    @property
    def objectives(self) -> int:
        return len(self.signs) or 1

    def repeat_failure(self, trial: Trial) -> NoReturn:
        """Compiled code cannot carry an exception out, so make the same call from Python."""
        if self.objective:
            if isinstance(self.objective.function, FunctionSum):
                self.objective.function.repeat_failure(trial)
            self.objective.one(trial.x)
        raise RuntimeError("the compiled objective raised an exception, but not a second time")
