"""Judging a claim by the ratio between two algorithms."""

import math
import statistics
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from linkmix.studies import estimates
from linkmix.studies.paper2011.experiment import PROBLEMS
from linkmix.studies.results import Results

_SIZES = 3  # that a comparison needs
GROWTH = " growth"  # ends the name of a measure whose exponents are compared


class Expected(NamedTuple):
    low: float = -math.inf
    high: float = math.inf

    def __str__(self) -> str:
        if self.low == -math.inf:
            return f"< {self.high:g}"
        return f"> {self.low:g}" if self.high == math.inf else f"{self.low:g} to {self.high:g}"


class Claim(NamedTuple):
    text: str
    pairs: Sequence[tuple[str, str]]  # it must hold for each
    expected: Expected
    measure: str = "evaluations"
    problems: Sequence[str] = tuple(PROBLEMS)

    def verdict(self, results: Results, problem: str) -> str:
        found = [compare(results, problem, self.measure, *pair) for pair in self.pairs]
        if not all(found):
            return "not measured"
        numbers, reach = (sorted(each) for each in zip(*filter(None, found), strict=True))
        holds = self.expected.low < numbers[0] and numbers[-1] < self.expected.high
        shown = [f"{x:+.1f}" if self.measure.endswith(GROWTH) else _rounded(x) for x in numbers]
        verdict = "holds" if holds else "**does not hold**"
        return f"{verdict}: {_span(shown)} (up to l = {_span([*map(str, reach)])})"


def against(firsts: str | Sequence[str], seconds: str | Sequence[str]) -> list[tuple[str, str]]:
    """Each of the first with each other of the second."""
    lists = ([each] if isinstance(each, str) else each for each in (firsts, seconds))
    return [(first, second) for first, second in product(*lists) if first != second]


def compare(
    results: Results, problem: str, measure: str, first: str, second: str
) -> tuple[float, int] | None:
    """The ratio of two algorithms, and the largest size at which both were measured.

    One bisection is noisy, so this is the geometric mean over the three largest sizes. For growth,
    it is the difference between the exponents over all common sizes.
    """
    name = measure.removesuffix(GROWTH)
    ours, theirs = (results.curve(each, problem, name) for each in (first, second))
    sizes = sorted(ours.keys() & theirs.keys())
    if len(sizes) < _SIZES:
        return None
    ratios = [ours[size].value / theirs[size].value for size in sizes]
    if name != measure:
        return estimates.exponent(sizes, ratios).value, sizes[-1]
    return statistics.geometric_mean(ratios[-_SIZES:]), sizes[-1]


def _rounded(ratio: float) -> str:
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.2g}"


def _span(ordered: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys([ordered[0], ordered[-1]]))
