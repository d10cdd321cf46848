"""A user's objective as Python calls it. Worker processes import this, so it avoids Numba."""

import math
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.space import Space

Outcome = tuple[float, float, float]  # value, violation, maxcv
_PLAIN = frozenset({float, np.float64, int, np.int64})
_NONE = ()  # no constraints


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
    return value, 0.0, 0.0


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


def to_outcome(value: Any, constraints: Any, x: Any) -> Outcome:
    """Combine what the objective and the constraint returned. A NaN in either fails the trial."""
    number, violation, maxcv = to_number(value, x), 0.0, 0.0
    if type(constraints) in _PLAIN:
        constraints = (constraints,)
    elif not isinstance(constraints, (list, tuple)):
        constraints = np.ravel(constraints).tolist()
    for each in constraints:
        excess = to_number(each, x, "the constraint")
        if excess > 0:
            violation, maxcv = violation + excess, max(maxcv, excess)
        elif math.isnan(excess):
            return failure("the constraint gave NaN")
    return number, violation, maxcv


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

    @property
    def plain(self) -> bool:
        """Whether `function` can be handed an int64 array with nothing around the call."""
        wrapped = self.skip_errors or self.vectorized or self.space.choices
        return self.constraint is None and not wrapped

    def __call__(self, rows: np.ndarray) -> list[Outcome]:
        return self._all_at_once(rows) if self.vectorized else [self.one(row) for row in rows]

    def one(self, genes: np.ndarray) -> Outcome:
        decode = self.space.decode
        try:
            value = self.function(decode(genes))
            constraints = _NONE if self.constraint is None else self.constraint(decode(genes))
        except Exception as error:
            return self._skipped(error)
        if constraints is _NONE and isinstance(value, float):
            return value if type(value) is Failed else float(value), 0.0, 0.0
        return to_outcome(value, constraints, _Shown(self.space, genes))

    def _skipped(self, error: Exception) -> Outcome:
        if not self.skip_errors or isinstance(error, Unskippable):
            raise error
        return failure(f"{error!r:.500}")

    def _all_at_once(self, rows: np.ndarray) -> list[Outcome]:
        try:
            values = self.function(self._decode_all(rows))
            limits = _NONE if self.constraint is None else self.constraint(self._decode_all(rows))
        except Exception as error:
            skipped = self._skipped(error)
            if len(rows) == 1:
                return [skipped]
            # Halve until the rows at fault are alone, so that the others keep their values.
            return [outcome for half in np.array_split(rows, 2) for outcome in self(half)]
        values = _entries(values, len(rows))
        if self.constraint is None and _PLAIN.issuperset(map(type, values)):
            return [(float(value), 0.0, 0.0) for value in values]
        limits = [_NONE] * len(rows) if self.constraint is None else _entries(limits, len(rows))
        return list(map(to_outcome, values, limits, (_Shown(self.space, row) for row in rows)))

    def _decode_all(self, rows: np.ndarray) -> Any:
        decode = self.space.decode
        return decode(rows) if self.space.choices is None else [decode(row) for row in rows]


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
