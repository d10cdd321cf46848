"""A user's objective as Python calls it. Worker processes import this, so it avoids Numba."""

import math
from collections.abc import Callable, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from linkmix.errors import InputError
from linkmix.space import Space

Outcome = tuple[float, float, float]  # value, violation, maxcv
FAILURE = math.nan, 0.0, 0.0


class NotANumberError(InputError, TypeError):
    """A user's function returned something else than a number."""


def to_number(returned: Any, x: Any, source: str = "the objective") -> float:
    if not isinstance(returned, str | bytes | complex | np.complexfloating):
        try:
            return float(returned.item() if isinstance(returned, np.ndarray) else returned)
        except (TypeError, ValueError, OverflowError):
            pass
    raise NotANumberError(f"{source} returned {returned!r:.80}, not a number, for {show(x)}")


def to_outcome(value: Any, constraints: Any, x: Any) -> Outcome:
    """Combine what the objective and the constraint returned. A NaN in either fails the trial."""
    if not isinstance(constraints, list | tuple):
        constraints = np.ravel(constraints).tolist()
    excess = [max(to_number(g, x, "the constraint"), 0.0) for g in constraints]
    violation = sum(excess, 0.0)
    number = to_number(value, x)
    return math.nan if math.isnan(violation) else number, violation, max(excess, default=0.0)


def show(x: Any) -> str:
    """A solution on one line."""
    return f"x = {x.tolist() if isinstance(x, np.ndarray) else x!r:.2000}"


@dataclass(frozen=True)
class Objective:
    """Turns genes into outcomes. Each of the user's functions gets a solution of its own."""

    function: Callable[[Any], Any]
    space: Space
    constraint: Callable[[Any], Any] | None = None
    skip_errors: bool = False
    vectorized: bool = False

    @property
    def plain(self) -> bool:
        """Whether `function` can be handed an int64 array with nothing around the call."""
        return not (self.constraint or self.skip_errors or self.vectorized or self.space.choices)

    @property
    def name(self) -> str:
        function = getattr(self.function, "func", self.function)  # inside a partial
        name = getattr(function, "__name__", None) or getattr(function, "name", None)
        return name if isinstance(name, str) else type(function).__name__

    def __call__(self, rows: np.ndarray) -> list[Outcome]:
        return self._all_at_once(rows) if self.vectorized else [self.one(row) for row in rows]

    def one(self, genes: np.ndarray) -> Outcome:
        decode = self.space.decode
        try:
            value = self.function(decode(genes))
            constraints = self.constraint(decode(genes)) if self.constraint else ()
        except Exception:
            if self.skip_errors:
                return FAILURE
            raise
        return to_outcome(value, constraints, _Shown(self.space, genes))

    def _all_at_once(self, rows: np.ndarray) -> list[Outcome]:
        try:
            values = self.function(self._decode_all(rows))
            limits = (
                self.constraint(self._decode_all(rows)) if self.constraint else [()] * len(rows)
            )
        except Exception:
            if not self.skip_errors:
                raise
            if len(rows) == 1:
                return [FAILURE]
            # Halve until the rows at fault are alone, so that the others keep their values.
            return [outcome for half in np.array_split(rows, 2) for outcome in self(half)]
        for returned in (values, limits):
            listed = isinstance(returned, Sized) and getattr(returned, "ndim", 1) > 0
            if not listed or len(returned) != len(rows):
                raise NotANumberError(
                    f"a vectorized function returned {returned!r:.80}, "
                    f"not one entry for each of {len(rows)} solutions"
                )
        shown = (_Shown(self.space, row) for row in rows)
        return list(map(to_outcome, values, limits, shown))

    def _decode_all(self, rows: np.ndarray) -> Any:
        decode = self.space.decode
        return decode(rows) if self.space.choices is None else [decode(row) for row in rows]


class _Shown(NamedTuple):
    """A solution that is decoded only if a message needs it."""

    space: Space
    genes: np.ndarray

    def __repr__(self) -> str:
        x = self.space.decode(self.genes)
        return repr(x.tolist() if isinstance(x, np.ndarray) else x)
