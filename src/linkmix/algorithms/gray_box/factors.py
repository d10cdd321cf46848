"""Tables and conjunctions in one form, in which a change of one variable is a step in a table."""

from typing import Any

import numpy as np

from linkmix.compiled import Floats, Genes, Indices, Ints, Struct, helper, kernel, struct
from linkmix.problems.extremes import ranges
from linkmix.problems.terms import CONJUNCTIONS, Terms, index_uses
from linkmix.space import GENE


@struct
class Factors(Struct):
    """Factor t is `weights[t] * tables[row]`, to be maximized.

    Its row is `offsets[t]` plus the `step` of each entry from `starts[t]` to `starts[t + 1]`.
    """

    terms: Terms
    starts: Ints
    variables: Indices
    strides: Ints  # zero where a factor names a variable for the second time
    marked: Genes  # the one value that takes a stride; -1 where each value takes one more
    offsets: Ints
    weights: Floats  # of a hard factor, the penalty that a search starts with
    tables: Floats
    places: Ints  # while strides are set: each variable's first entry in its latest factor


@helper
def step(factors: Factors, entry: Any, value: int) -> int:
    marked = factors.marked[entry]
    return factors.strides[entry] * (value if marked < 0 else int(value == marked))


@helper
def row_at(factors: Factors, t: int, x: Genes) -> int:
    row = factors.offsets[t]
    for entry in range(factors.starts[t], factors.starts[t + 1]):
        row += step(factors, entry, x[factors.variables[entry]])
    return row


def factors_of(terms: Terms, sign: float) -> Factors:
    index_uses(terms)
    counted = terms.kind == CONJUNCTIONS
    tables, offsets = _counting_tables(terms) if counted else (terms.tables, terms.offsets)
    factors = Factors(
        terms=terms,
        starts=terms.starts,
        variables=terms.variables,
        strides=np.ones(len(terms.variables), np.int64),
        marked=terms.wanted if counted else np.full(len(terms.uses), -1, GENE),
        offsets=offsets,
        weights=sign * terms.weights,
        tables=tables,
        places=np.full(len(terms.sizes), -1),
    )
    _set_strides.run(factors)
    if terms.soft < len(terms.weights):
        factors.weights[terms.soft :] = -_penalties(terms)
    return factors


def _counting_tables(terms: Terms) -> tuple[np.ndarray, np.ndarray]:
    """One table for all conjunctions: each match is a step toward its only 1, at the end."""
    arities = np.diff(terms.starts)
    table = np.zeros(arities.max(initial=0) + 1)
    table[-1] = 1
    return table, len(table) - 1 - arities


def _penalties(terms: Terms) -> np.ndarray:
    """For each hard term, a little more than the cheapest of its variables has at stake."""
    arities, edge = np.diff(terms.starts), terms.starts[terms.soft]
    shares = np.repeat(ranges(terms), arities[: terms.soft])
    stakes = np.bincount(terms.variables[:edge], shares, len(terms.sizes))
    typical = np.median(stakes[stakes > 0]) if stakes.any() else 1.0
    stakes = np.where(stakes > 0, stakes, typical)
    at_stake = np.append(stakes[terms.variables[edge:]], stakes.max())
    return 1.05 * np.minimum.reduceat(at_stake, terms.starts[terms.soft : -1] - edge)


@kernel
def _set_strides(factors: Factors) -> int:
    terms, strides = factors.terms, factors.strides
    for t in range(len(terms.weights) if terms.kind != CONJUNCTIONS else 0):
        for entry in range(terms.starts[t + 1] - 1, terms.starts[t], -1):
            strides[entry - 1] = strides[entry] * terms.sizes[terms.variables[entry]]
    places = factors.places
    for t in range(len(terms.weights)):
        for entry in range(terms.starts[t], terms.starts[t + 1]):
            earlier = places[terms.variables[entry]]
            if earlier < terms.starts[t]:
                places[terms.variables[entry]] = entry
                continue
            if terms.kind != CONJUNCTIONS:
                strides[earlier] += strides[entry]
            elif factors.marked[entry] == factors.marked[earlier]:  # or else it never holds
                factors.offsets[t] += 1
            strides[entry] = 0
    return 0
