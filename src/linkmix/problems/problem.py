"""A problem: an objective together with its space, its direction and what is known about it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from linkmix.errors import one_of, whole_number
from linkmix.problems.trial import Evaluator, Trial, new_trial
from linkmix.space import Space, SpaceLike

MAX_OBJECTIVES = 16


class Problem:
    """Callable as `problem(x)`. A run stops by itself at `optimum`, if that is known."""

    optimum_is_bound = False  # nothing beats `optimum`, but no solution need reach it
    reference: Any = None  # with several objectives, a study's values are hypervolumes from here

    def __init__(self, space: SpaceLike, direction: Any, optimum: float | None = None) -> None:
        """`direction` is "max" or "min", or a sequence with one of them for each objective."""
        self.space = Space(space)
        self.direction = _checked(direction)
        self.optimum = optimum
        self.best_solution: np.ndarray | None = None
        self.name = type(self).__name__
        self.format: str | None = None

    @property
    def length(self) -> int:
        return len(self.space)

    @property
    def sign(self) -> float:
        """The factor that turns a value into one to maximize."""
        return self.signs[0]

    @property
    def signs(self) -> tuple[float, ...]:
        """That factor for each objective."""
        directions = [self.direction] if isinstance(self.direction, str) else self.direction
        return tuple(1.0 if each == "max" else -1.0 for each in directions)

    def redirect(self, direction: str | None) -> None:
        """Take this direction, if one is given. An optimum of the other direction is forgotten."""
        if direction not in (None, self.direction):
            self.direction, self.optimum, self.best_solution = direction, None, None

    def __call__(self, x: Any) -> float:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{self.name}: {self.aim} over {self.length} variables>"

    @property
    def aim(self) -> str:
        """The direction in words."""
        return ", ".join("maximize" if sign > 0 else "minimize" for sign in self.signs)


def _checked(direction: Any) -> Any:
    listed = list(direction) if isinstance(direction, list | tuple) else [direction]
    whole_number("the number of objectives", len(listed), 1, MAX_OBJECTIVES)
    directions = tuple(one_of("direction", each, ("max", "min")) for each in listed)
    return directions if directions[1:] else directions[0]


class BlackBox(Problem):
    """A user's objective as a problem, for `solve`, studies and `learn_linkage`."""

    def __init__(
        self,
        function: Callable[[Any], Any],
        space: SpaceLike,
        direction: Any = "max",
        optimum: float | None = None,
        reference: Any = None,
    ) -> None:
        """With several objectives, `optimum` is the best hypervolume from the point `reference`."""
        super().__init__(space, direction, optimum)
        if reference is not None:
            self.reference = reference
        self.function = function
        if hasattr(type(function), "use_space"):  # an external program, for its placeholders
            function.use_space(self.space)  # type: ignore[attr-defined]
        self.name = getattr(function, "__name__", type(function).__name__)

    def __call__(self, x: Any) -> float:
        return self.function(x)


class CompiledProblem(Problem):
    """A problem that a kernel evaluates."""

    def evaluator(self) -> Evaluator:
        raise NotImplementedError

    @cached_property
    def _evaluator(self) -> Evaluator:
        return self.evaluator()

    def evaluate(self, genes: np.ndarray) -> Trial:
        trial = new_trial(self.length)
        trial.x = genes
        self._evaluator.kernel.run(self._evaluator.data, trial)
        return trial

    def __call__(self, x: Any) -> float:
        return self.evaluate(self.space.encode(x)).value

    def violation(self, x: Any) -> float:
        """Zero where x is feasible. Each false hard clause or forbidden entry counts as one."""
        return self.evaluate(self.space.encode(x)).violation

    def __getstate__(self) -> dict[str, Any]:
        # Private attributes hold addresses, which mean nothing in another process.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}
