"""Rules that are known beforehand. The objective never runs on a solution that breaks one."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from linkmix.errors import InputError
from linkmix.space.linear import Count, Linear, Row, Total, rows_of

if TYPE_CHECKING:
    from linkmix.space.space import Space

MAX_LISTED = 2**14  # solutions; in a space up to this size each is checked, which gives a count


class Rules:
    """Linear rows, which a search can read, and functions, which it can only call."""

    def __init__(self, space: "Space", given: Iterable[Any]) -> None:
        self.space = space  # without the rules
        self.functions: list[Callable[[Any], Any]] = []
        self._numeric: set[int] = set()  # the functions whose 0 and 1 are known to be numbers
        rows: list[Row] = []
        for rule in given:
            if isinstance(rule, Row):
                rows.append(rule)
            elif isinstance(rule, Count | Total) or (hasattr(rule, "A") and hasattr(rule, "lb")):
                rows += rows_of(rule, space)
            elif callable(rule):
                self.functions.append(rule)
            else:
                raise InputError(
                    "a rule must be a function, a linkmix.Count, a linkmix.Total or a "
                    f"LinearConstraint, not {rule!r:.80}"
                )
        self.linear = Linear(rows, space)
        self._check_bounds()

    def _check_bounds(self) -> None:
        linear = self.linear
        least, most = linear.totals(linear.least), linear.totals(linear.most)
        lowest, highest = np.maximum(linear.low, least), np.minimum(linear.high, most)
        for row in np.flatnonzero(lowest > highest + linear.slack):
            raise InputError(
                f"no solution satisfies the rules: linear rule {row + 1} asks for "
                f"{linear.low[row]:g} to {linear.high[row]:g}, of a sum that lies from "
                f"{least[row]:g} to {most[row]:g}"
            )

    def __iter__(self) -> Iterator[Any]:
        return iter([*self.linear.rows, *self.functions])

    def excess(self, genes: np.ndarray, exact: dict | None = None, rows: bool = True) -> list:
        """By how much each rule is broken; a false condition counts as 1.

        `exact` has the values that lie off the grid. Without `rows`, only the functions count.
        """
        space, excess = self.space, []
        exact = exact or space.pinned_values(genes)
        if rows and self.linear.rows:
            numbered = {space.index(name): value for name, value in (exact or {}).items()}
            excess += self.linear.excess(genes, space.active(genes), numbered).tolist()
        for number, function in enumerate(self.functions):
            returned = function(space.decode(genes, exact))
            if number not in self._numeric and (places := _bits_in(returned)):
                _refuse_logic(function, space.decode(genes, exact), places)
                self._numeric.add(number)
            excess += _excess_of(returned)
        return excess

    def holds(self, genes: np.ndarray, exact: dict | None = None) -> bool:
        return not any(self.excess(genes, exact))

    @cached_property
    def solutions(self) -> np.ndarray | None:
        """All solutions that obey the rules; None in a space too large to list."""
        from linkmix.space.moves import every_solution

        if self.space.volume > MAX_LISTED:
            return None
        return np.array([*filter(self.holds, every_solution(self.space))])


def _listed(returned: Any) -> list | tuple:
    return returned if isinstance(returned, list | tuple) else [returned]


def _is_bit(value: Any) -> bool:
    return (type(value) is int or isinstance(value, np.integer)) and value in (0, 1)


def _bits_in(returned: Any) -> list[int]:
    if type(returned) is bool:  # the usual case, and repairs call a rule very often
        return []
    return [place for place, each in enumerate(_listed(returned)) if _is_bit(each)]


def _refuse_logic(function: Callable[[Any], Any], x: Any, places: list[int]) -> None:
    """`x[0] or x[1]` gives 1 where it holds, and that would count as an excess.

    Given bools for its bits, logic gives a bool, while arithmetic still gives a number.
    """
    values = [bool(v) if _is_bit(v) else v for v in (x.values() if isinstance(x, dict) else x)]
    probe = dict(zip(x, values, strict=True)) if isinstance(x, dict) else np.array(values, object)
    try:
        again = _listed(function(probe))
        logical = any(type(again[place]) is bool for place in places)
    except Exception:  # it needs real numbers
        return
    if logical:
        raise InputError(
            "a rule gave 0 or 1, which can be a truth value or an excess. Write bool(...) if 1 "
            "means that it holds, as in bool(x[0] or x[1]), or float(...) if 1 breaks it"
        )


def _excess_of(returned: Any) -> list[float]:
    kind = type(returned)
    if kind is bool or kind is np.bool_:
        return [0.0 if returned else 1.0]
    if kind in (int, float, np.int64, np.float64):
        return [0.0 if returned <= 0 else min(1e100, float(returned))]  # NaN breaks the rule
    if isinstance(returned, np.ndarray | np.generic) and returned.dtype.kind in "biuf":
        returned = np.ravel(returned).tolist()
    if not isinstance(returned, list | tuple):
        raise InputError(
            f"a rule returned {returned!r:.80}; it must give true, or numbers that are at most 0, "
            "where it holds"
        )
    return [excess for each in returned for excess in _excess_of(each)]


def describe_rules(rules: Rules | None) -> dict[str, Any]:
    """The rules as JSON. Of functions, it can only say how many there are."""

    def bound(number: float) -> float | str:
        return number if math.isfinite(number) else str(number)

    rows = [[*row[:3], *map(bound, row[3:])] for row in (rules.linear.rows if rules else ())]
    return {"rows": rows, "functions": len(rules.functions) if rules else 0}


def described_rows(description: dict[str, Any]) -> list[Row]:
    return [Row(*row[:3], *map(float, row[3:])) for row in description["rows"]]
