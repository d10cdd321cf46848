"""A user's objective as Python calls it. Worker processes import this, so it avoids Numba."""

import math
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from linkmix.errors import InputError
from linkmix.space import Space
from linkmix.tolerance import EXACT

_PLAIN = frozenset({float, np.float64, int, np.int64})
_NONE = ()  # no constraints


class Outcome(NamedTuple):
    """What one evaluation gave, in the user's terms. A failure has NaN for its value."""

    value: float
    violation: float = 0.0  # summed over the constraints
    maxcv: float = 0.0  # the largest violation
    residue: int = 0  # of an integer that `value` rounds, to tell it from others; else 0
    seconds: float = math.nan
    constraints: tuple[float, ...] = ()
    reason: str | None = None  # why it failed
    exact: dict | None = None  # the variables' values, where they lie off the grid
    values: tuple[float, ...] = ()  # all objectives, if there are several; `value` is the first
    earlier: bool = False  # given as data, and so no evaluation of this run


class NotANumberError(InputError, TypeError):
    """A user's function returned something else than a number."""


class Unskippable(Exception):
    """The solution is not to blame, so `on_error="skip"` does not apply."""


class BrokenObjectiveError(InputError, Unskippable):
    """The objective cannot run, whatever the solution."""


class Failed(float):
    """NaN, with its cause."""

    cause: str


def failure(cause: str) -> Outcome:
    value = Failed("nan")
    value.cause = cause
    return Outcome(value, reason=cause)


def to_number(returned: Any, x: Any, source: str = "the objective") -> float:
    try:
        if type(returned) in _PLAIN:
            return float(returned)
        if isinstance(returned, Failed):
            return returned
        number = returned.item() if isinstance(returned, np.ndarray) else returned
        if not isinstance(number, str | bytes | bytearray | complex | np.complexfloating):
            return math.nan if returned is np.ma.masked else float(number)
    except (TypeError, ValueError, OverflowError):
        pass
    raise NotANumberError(f"{source} returned {returned!r:.80}, not a number, for {show(x)}")


def to_outcome(
    value: Any, constraints: Any, x: Any, seconds: float = math.nan, objectives: int = 1
) -> Outcome:
    """Combine what the objective and the constraint returned. A NaN in either fails the trial."""
    if objectives > 1:
        values = _to_values(value, x, objectives)
        first = next((each for each in values if each != each), values[0])
        outcome = to_outcome(first, constraints, x, seconds)
        return outcome._replace(values=values) if outcome.value == outcome.value else outcome
    number, violation, maxcv, residue = to_number(value, x), 0.0, 0.0, 0
    reason = getattr(number, "cause", None)
    if constraints is not _NONE:
        constraints = _to_constraints(constraints, x)
    for excess in constraints:
        if excess > 0:
            violation, maxcv = violation + excess, max(maxcv, excess)
        elif math.isnan(excess):
            reason = reason or "the constraint gave NaN"
    if reason:
        number, violation, maxcv = math.nan, 0.0, 0.0
    elif abs(number) >= EXACT and isinstance(value, int | np.integer):
        residue = int(value) % (EXACT // 2) + 1
    return Outcome(number, violation, maxcv, residue, seconds, constraints, reason)


def _to_values(returned: Any, x: Any, objectives: int) -> tuple[float, ...]:
    if isinstance(returned, float) and math.isnan(returned):
        return (returned,)
    listed = isinstance(returned, Sized) and not isinstance(returned, Mapping | set | str | bytes)
    if not listed or getattr(returned, "ndim", 1) != 1 or len(returned) != objectives:
        raise NotANumberError(
            f"the objective returned {returned!r:.80}, not {objectives} numbers, for {show(x)}"
        )
    values = tuple([to_number(each, x) for each in returned])
    for value, given in zip(values, returned, strict=True):
        if abs(value) >= EXACT and isinstance(given, int | np.integer) and value != int(given):
            raise NotANumberError(
                f"the objective gave {given}, which a float cannot tell from its neighbours; "
                "subtract a constant, so that its values stay within 2^53"
            )
    return values


def _to_constraints(returned: Any, x: Any) -> tuple[float, ...]:
    if type(returned) in _PLAIN:
        returned = (returned,)
    elif not isinstance(returned, list | tuple):
        returned = np.ravel(returned).tolist()
    for each in returned:
        if type(each) not in _PLAIN and np.asarray(each).dtype == bool:
            raise NotANumberError(
                f"a constraint gave {each}, where a number is needed that is at most 0 if it "
                "holds; for a <= b write a - b, and for a condition write 0 if it holds else 1"
            )
    return tuple([to_number(each, x, "the constraint") for each in returned])


def show(x: Any) -> str:
    """A solution on one line."""
    return f"x = {x.tolist() if isinstance(x, np.ndarray) else x!r:.2000}"


def name_of(function: Any) -> str:
    """What a function is called, the same in every process."""
    function = getattr(function, "func", function)  # inside a partial
    meta: Any = getattr(function, "meta_data", None)
    if hasattr(meta, "instance"):
        return f"ioh {meta.name}, instance {meta.instance}"
    name = getattr(function, "__name__", None) or getattr(function, "name", None)
    return name if isinstance(name, str) else type(function).__name__


@dataclass(frozen=True)
class Objective:
    """Turns genes into outcomes. Each of the user's functions gets a solution of its own."""

    function: Callable[[Any], Any]
    space: Space
    constraint: Callable[[Any], Any] | None = None
    skip_errors: bool = False
    vectorized: bool = False
    objectives: int = 1

    @property
    def plain(self) -> bool:
        """Whether `function` can be handed an int64 array with nothing around the call."""
        wrapped = self.skip_errors or self.vectorized or self.space.variables or self.objectives > 1
        return self.constraint is None and not wrapped

    def __call__(self, rows: np.ndarray) -> list[Outcome]:
        if not self.vectorized:
            return [self.one(row) for row in rows]
        return list(map(self._with_exact_values, self._all_at_once(rows), rows))

    def one(self, genes: np.ndarray) -> Outcome:
        decode, start = self.space.decode, perf_counter()
        try:
            value = self.function(decode(genes))
            constraints = _NONE if self.constraint is None else self.constraint(decode(genes))
        except Exception as error:
            outcome = self._skipped(error)._replace(seconds=perf_counter() - start)
        else:
            seconds = perf_counter() - start
            outcome = to_outcome(
                value, constraints, _Shown(self.space, genes), seconds, self.objectives
            )
        return self._with_exact_values(outcome, genes)

    def _with_exact_values(self, outcome: Outcome, genes: np.ndarray) -> Outcome:
        exact = self.space.pinned_values(genes)
        return outcome._replace(exact=exact) if exact else outcome

    def _skipped(self, error: Exception) -> Outcome:
        if not self.skip_errors or isinstance(error, Unskippable):
            raise error
        return failure(f"{error!r:.500}")

    def _all_at_once(self, rows: np.ndarray) -> list[Outcome]:
        start = perf_counter()
        try:
            values = self.function(self._decode_all(rows))
            limits = _NONE if self.constraint is None else self.constraint(self._decode_all(rows))
        except Exception as error:
            skipped = self._skipped(error)
            if len(rows) == 1:
                return [skipped]
            # Halve until the rows at fault are alone, so that the others keep their values.
            return [outcome for half in np.array_split(rows, 2) for outcome in self(half)]
        seconds, values = (perf_counter() - start) / len(rows), _entries(values, len(rows))
        simple = self.constraint is None and self.objectives == 1
        if simple and all(type(v) in _PLAIN and abs(v) < EXACT for v in values):
            return [Outcome(float(value), 0.0, 0.0, 0, seconds) for value in values]
        limits = [_NONE] * len(rows) if self.constraint is None else _entries(limits, len(rows))
        return [
            to_outcome(value, constraints, _Shown(self.space, row), seconds, self.objectives)
            for value, constraints, row in zip(values, limits, rows, strict=True)
        ]

    def _decode_all(self, rows: np.ndarray) -> Any:
        decode = self.space.decode
        return decode(rows) if self.space.variables is None else [decode(row) for row in rows]


def _entries(returned: Any, count: int) -> list:
    """What a vectorized function returned, as a list with an entry for each solution."""
    listed = isinstance(returned, Sized) and not isinstance(returned, Mapping | set | str)
    if not listed or getattr(returned, "ndim", 1) == 0 or len(returned) != count:
        raise NotANumberError(
            f"a vectorized function returned {returned!r:.80}, "
            f"not one entry for each of {count} solutions"
        )
    if hasattr(returned, "to_numpy"):  # a data frame would give its columns
        returned = returned.to_numpy()
    if getattr(returned, "shape", None) == (count, 1):
        returned = returned[:, 0]
    # One transfer, if the array is on a GPU.
    return returned.tolist() if hasattr(returned, "tolist") else list(returned)


@dataclass(slots=True)
class _Shown:
    """A solution that is decoded only if a message needs it."""

    space: Space
    genes: np.ndarray

    def __repr__(self) -> str:
        x = self.space.decode(self.genes)
        return repr(x.tolist() if isinstance(x, np.ndarray) else x)
