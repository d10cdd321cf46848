"""Judging a claim by the ratio between two algorithms."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from linkmix.studies import estimates
from linkmix.studies.estimates import Estimate
from linkmix.studies.paper2011.experiment import PROBLEMS
from linkmix.studies.results import Results

_SIZES = 3  # that a comparison needs
GROWTH = " growth"  # ends the name of a measure whose exponents are compared
HOLDS, UNDECIDED, FAILS, UNMEASURED = "holds", "undecided", "**does not hold**", "not measured"


class Expected(NamedTuple):
    """The range in which a claim puts a ratio."""

    low: float = -math.inf
    high: float = math.inf

    def judge(self, estimate: Estimate) -> str:
        """A verdict needs the whole interval on one side of each bound."""
        if self.low < estimate.low and estimate.high < self.high:
            return HOLDS
        return FAILS if estimate.high <= self.low or self.high <= estimate.low else UNDECIDED

    def __str__(self) -> str:
        if self.low == -math.inf:
            return f"< {self.high:g}"
        return f"> {self.low:g}" if self.high == math.inf else f"{self.low:g} to {self.high:g}"


class Claim(NamedTuple):
    """A statement of the paper, as the range in which some ratios of algorithms should lie."""

    text: str
    pairs: Sequence[tuple[str, str]]  # it must hold for each
    expected: Expected
    measure: str = "evaluations"
    problems: Sequence[str] = tuple(PROBLEMS)

    def judge(self, results: Results, problem: str) -> "Verdict":
        found = [compare(results, problem, self.measure, *pair) for pair in self.pairs]
        if not all(found):
            return Verdict(UNMEASURED, "", "", self.pairs)
        ratios, reach = zip(*filter(None, found), strict=True)
        words = [*map(self.expected.judge, ratios)]
        word = next(each for each in (FAILS, UNDECIDED, HOLDS) if each in words)
        show = "{:+.1f}".format if self.measure.endswith(GROWTH) else _rounded
        values, lows, highs = zip(*ratios, strict=True)
        interval = f"[{show(min(lows))}, {show(max(highs))}]"
        doubtful = [pair for pair, each in zip(self.pairs, words, strict=True) if each != HOLDS]
        return Verdict(word, f"{_span(values, show)} {interval}", _span(reach, str), doubtful)


class Verdict(NamedTuple):
    """What the measurements say about a claim on one problem."""

    word: str
    ratios: str  # with their interval
    reach: str  # the largest sizes that were compared
    doubtful: Sequence[tuple[str, str]]  # the pairs for which the claim is not shown to hold

    def __str__(self) -> str:
        return f"{self.word}: {self.ratios} (up to l = {self.reach})" if self.ratios else self.word


def against(firsts: str | Sequence[str], seconds: str | Sequence[str]) -> list[tuple[str, str]]:
    """All pairs of one of the first algorithms and another of the second."""
    lists = ([each] if isinstance(each, str) else each for each in (firsts, seconds))
    return [(first, second) for first, second in product(*lists) if first != second]


def compare(
    results: Results, problem: str, measure: str, first: str, second: str
) -> tuple[Estimate, int] | None:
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
        return estimates.exponent(sizes, ratios), sizes[-1]
    return estimates.geometric_mean_of_last(sizes, ratios, _SIZES), sizes[-1]


def _rounded(ratio: float) -> str:
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.2g}"


def _span(numbers: Sequence[float], show: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys([show(min(numbers)), show(max(numbers))]))
