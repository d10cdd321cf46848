"""The kinds of variable. Each numbers its values from 0, and that number is the gene."""

import math
import numbers
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np

from linkmix.errors import InputError, check_switch, whole_number
from linkmix.tolerance import EXACT

MAX_VALUES = 32_767
GRID = 25_001  # points for a range that has more values; 1 / 25,000 has few decimal digits
_DIGITS = 13  # of a point; the further ones hold only rounding errors

When = Mapping[Any, Any] | None


def is_number(value: Any) -> bool:
    # The test for the abstract class is slow, so the usual ones come first.
    return isinstance(value, (float, int, numbers.Real)) and not isinstance(value, bool)


@dataclass(frozen=True, eq=False)
class Choice:
    """One of the listed values, which can be any objects.

    ordered: whether neighbouring values are alike. By default, numbers are and others are not.
    when: `{name: values}`; the variable exists only where each named one has one of its values.
    features: a row of numbers for each value, which describe it.
    """

    values: Any
    _: KW_ONLY
    ordered: bool | None = None
    when: When = None
    features: Any = None

    gridded = False

    def __post_init__(self) -> None:
        given = self.values
        # A set has no order, so the same seed would not give the same run.
        if isinstance(given, str | bytes | set | frozenset) or not isinstance(given, Iterable):
            raise InputError(f"the choices must be a list or a range, not {given!r:.80}")
        values = list(islice(given, MAX_VALUES + 1))
        if not 1 <= len(values) <= MAX_VALUES:
            raise InputError(
                f"there must be 1 to {MAX_VALUES:,} choices; for more, use linkmix.Integer or Real"
            )
        check_switch("ordered", self.ordered)
        object.__setattr__(self, "values", values)
        if self.ordered is None:
            object.__setattr__(self, "ordered", self._numeric)
        if self.features is not None:
            object.__setattr__(self, "features", _feature_table(self.features, values))

    @cached_property
    def _numeric(self) -> bool:
        return all(is_number(value) and value == value for value in self.values)

    @property
    def size(self) -> int:
        return len(self.values)

    def value(self, gene: int) -> Any:
        return self.values[gene]

    @cached_property
    def positions(self) -> np.ndarray:
        """Each value's rank, from 0 to 1. People list numbers on the scale that matters."""
        ranks = np.arange(self.size)
        if self._numeric:
            ranks = np.argsort(sorted(range(self.size), key=self.value))
        return ranks / max(self.size - 1, 1)

    @cached_property
    def _genes(self) -> dict[Any, int]:
        genes: dict[Any, int] = {}
        for gene, value in enumerate(self.values):
            with suppress(TypeError):  # not hashable
                genes.setdefault((type(value), value), gene)
        return genes

    def gene(self, value: Any) -> int:
        # The type counts first, since 1 equals both True and 1.0.
        with suppress(KeyError, TypeError):
            return self._genes[type(value), value]
        for matches in (lambda own: own is value, lambda own: _equal(own, value)):
            for gene, own in enumerate(self.values):
                if matches(own):
                    return gene
        raise InputError(f"{value!r:.80} is not among the choices")


def _equal(first: Any, second: Any) -> bool:
    if np.isscalar(first) and np.isscalar(second):
        return bool(first == second)
    return np.array_equal(first, second)


def _feature_table(given: Any, values: list) -> np.ndarray:
    """The features as an array. A dict or a labelled data frame is looked up by value."""
    try:
        if isinstance(given, Mapping):
            given = [given[value] for value in values]
        elif hasattr(given, "loc") and all(value in given.index for value in values):
            given = given.loc[values]
        table = np.array(given, float)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"features must be a row of numbers for each choice ({error})") from None
    if table.ndim not in (1, 2) or len(table) != len(values) or not table.size:
        raise InputError(
            f"features must be a row of numbers for each of the {len(values)} choices, "
            f"not a table of shape {table.shape}"
        )
    if not np.isfinite(table).all():
        raise InputError("features must be finite numbers")
    return table.reshape(len(values), -1)


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`, both included.

    log: whether ratios matter instead of differences, as for a learning rate.
    step: allow only `low`, `low + step`, and so on.
    when: as for `Choice`.
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None
    when: When = None

    ordered = True
    features = None

    def __post_init__(self) -> None:
        for name in ("low", "high") if self.step is None else ("low", "high", "step"):
            object.__setattr__(self, name, self._checked(name, getattr(self, name)))
        check_switch("log", self.log)
        if not 0 <= self.high - self.low < math.inf:
            raise InputError(
                f"a range must go up from its min to its max, not from {self.low} to {self.high}"
            )
        if self.step is not None and self.step <= 0:
            raise InputError(f"step must be above 0, not {self.step}")
        if self.log and self.low <= 0:
            raise InputError(f"a log scale needs a range above 0, not one from {self.low}")

    def _checked(self, name: str, number: Any) -> float:
        if not (is_number(number) and math.isfinite(number)):
            raise InputError(f"{name} must be a finite number, not {number!r:.80}")
        return float(number)

    @cached_property
    def _points(self) -> np.ndarray:
        return _points(self.low, self.high, self.step, self.log)

    @property
    def size(self) -> int:
        return len(self._points)

    @property
    def gridded(self) -> bool:
        """Whether the range holds values that no gene stands for."""
        return self.low < self.high and _count(self.low, self.high, self.step) > MAX_VALUES

    def value(self, gene: int) -> Any:
        return self._points.item(gene)

    @cached_property
    def positions(self) -> np.ndarray:
        """Where each point lies on the variable's scale, from 0 to 1."""
        scaled = np.log(self._points) if self.log else self._points
        return (scaled - scaled[0]) / (np.ptp(scaled) or 1)

    def gene(self, value: Any) -> int:
        """The gene of the nearest point."""
        if not (is_number(value) and self.low <= value <= self.high):
            raise InputError(f"{value!r:.80} is not a number from {self.low} to {self.high}")
        points, value = self._points.data, float(value)  # faster than NumPy for one number
        above = bisect_left(points, value, 0, len(points) - 1)
        return above - bool(above and value - points[above - 1] < points[above] - value)


@dataclass(frozen=True)
class Integer(Real):
    """A whole number from `low` to `high`, both included. The settings are those of `Real`."""

    low: int
    high: int
    _: KW_ONLY
    step: int = 1

    def _checked(self, name: str, number: Any) -> int:
        return whole_number(name, number, -EXACT, EXACT)

    def gene(self, value: Any) -> int:
        if is_number(value) and value % 1:
            raise InputError(f"{value!r:.80} is not a whole number")
        return super().gene(value)


Variable = Choice | Real


def _count(low: float, high: float, step: float | None) -> float:
    """How many values a range holds."""
    if isinstance(step, int):
        return (high - low) // step + 1
    # 0.3 / 0.1 falls just short of 3.
    return math.inf if step is None else np.floor((high - low) / step * (1 + 1e-12)) + 1


@lru_cache(maxsize=256, typed=True)  # many variables often share one range
def _points(low: float, high: float, step: float | None, log: bool) -> np.ndarray:
    """The values that genes stand for: all of the range, or a grid that is even on its scale."""
    count = _count(low, high, step)
    points = np.geomspace(low, high, GRID) if log else np.linspace(low, high, GRID)
    if step is not None:
        steps = np.arange(count) if count <= MAX_VALUES else np.rint((points - low) / step)
        steps = np.minimum(steps, count - 1)
        if isinstance(step, int):
            return np.unique(low + step * steps.astype(np.int64))
        points = low + step * steps
    magnitudes = points if log else max(abs(low), abs(high))
    digits = _DIGITS
    if log and step is None and low < high:  # just enough to tell neighbours apart
        digits = min(
            2 - math.floor(math.log10(np.ptp(np.log([low, high])) / GRID + 1e-99)), _DIGITS
        )
    with np.errstate(all="ignore"):
        scale = 10.0 ** (digits - np.ceil(np.log10(magnitudes)))
        rounded = np.where(scale < 1, np.rint(points * scale) * np.rint(1 / scale), points)
        rounded = np.where((scale >= 1) & (scale <= 1e22), np.rint(points * scale) / scale, rounded)
    rounded[0] = low
    if step is None:
        rounded[-1] = high
    return np.unique(rounded.clip(low, high)) + 0.0  # no negative zero


def as_variable(given: Any) -> Variable:
    """A variable from an entry of a named space."""
    if isinstance(given, Choice | Real):
        return given
    if type(given) is tuple and len(given) == 2 and all(map(is_number, given)):
        kind = "Integer" if all(isinstance(end, numbers.Integral) for end in given) else "Real"
        raise InputError(
            f"{given} is ambiguous; write linkmix.{kind}{given} for the range, "
            f"or {list(given)} for just these two choices"
        )
    return Choice(given)
