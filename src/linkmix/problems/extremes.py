"""The best and the worst value of each term, and whether large terms hide the small ones."""

import math

import numpy as np

from linkmix.errors import InputError
from linkmix.problems.terms import TABLES, Terms
from linkmix.tolerance import EXACT


def has_own_tables(terms: Terms) -> bool:
    """Whether each term has a table of its own and weight 1, rather than a weight of its own."""
    return terms.kind == TABLES and len(terms.offsets) > len(terms.weights)


def extremes(terms: Terms, sign: float) -> tuple[np.ndarray, np.ndarray]:
    """For each soft term times `sign`, its greatest and its least value."""
    if has_own_tables(terms):
        tables, starts = terms.tables[: terms.offsets[terms.soft]], terms.offsets[: terms.soft]
        ends = np.maximum.reduceat(tables, starts), np.minimum.reduceat(tables, starts)
    else:
        weights = terms.weights[: terms.soft]
        pattern = terms.tables if terms.kind == TABLES else np.arange(2)
        ends = weights * pattern.max(), weights * pattern.min()
    return np.maximum(sign * ends[0], sign * ends[1]), np.minimum(sign * ends[0], sign * ends[1])


def ranges(terms: Terms) -> np.ndarray:
    """For each soft term, how far its greatest value is from its least."""
    return np.subtract(*extremes(terms, 1))


def hidden_difference(terms: Terms, value: float) -> float | None:
    """A difference between two of the terms' numbers that a sum as large as `value` loses."""
    if abs(value) <= EXACT:
        return None
    numbers = terms.tables if has_own_tables(terms) else terms.weights[: terms.soft]
    least = np.diff(np.unique(np.append(np.abs(numbers), 0))).min(initial=math.inf)
    return float(least) if least < math.ulp(value) else None


def refuse_hidden_terms(terms: Terms, sign: float) -> None:
    """Refuse a sum whose good solutions may have values too large to be told apart.

    Large penalties are fine, since good solutions avoid them. Large rewards are not.
    """
    if terms.largest * terms.soft <= EXACT:
        return
    with np.errstate(over="ignore"):
        reach = float(np.abs(extremes(terms, sign)[0]).sum())
    if difference := hidden_difference(terms, reach):
        raise InputError(
            f"the best values of the terms add up to a size of {reach:.3g}, at which a float "
            f"loses differences of {difference:.3g}; make the large terms smaller, or write "
            "them as penalties that are 0 for a good solution"
        )
