"""A sum of terms over known variables, evaluated in full or only where a trial changed it."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from linkmix.compiled import (
    Floats,
    Genes,
    Indices,
    Ints,
    Kernel,
    Struct,
    call,
    helper,
    kernel,
    struct,
)
from linkmix.problems.trial import Trial
from linkmix.space import GENE

TABLES, CONJUNCTIONS, FUNCTIONS = range(3)
LARGE = 2**18  # entries; a sum with more does not fit in the processor's cache
_INDEX_STEP = 2**17  # terms


@struct
class Terms(Struct):
    kind: int
    sizes: Ints  # the number of values of each variable
    starts: Ints  # term t reads variables[starts[t]:starts[t + 1]]
    variables: Indices
    weights: Floats
    soft: int  # the terms from this one on add to the violation, not to the value
    scale: float  # divides the value, so that fractions such as fifths still sum exactly
    constant: float  # added to the value
    rounding: float  # the relative error of an addition; zero where all sums are exact
    largest: float  # no term is further from zero; not known for FUNCTIONS
    arity: int  # no term reads more variables
    forbidden: float  # added to the value of a solution that is not feasible

    # If there are bounds, the terms from ends[c] up to ends[c + 1] must sum to within those of c.
    ends: Ints
    low: Floats
    high: Floats

    offsets: Ints  # TABLES: where each term's table starts. FUNCTIONS: its kernel's address
    tables: Floats
    wanted: Genes  # CONJUNCTIONS: a term counts if each of its variables has this value
    context: Struct  # FUNCTIONS: the first argument of each kernel

    indexed: int  # whether the next three are filled; a search of a dense matrix needs none
    use_starts: Ints  # variable v occurs in the terms uses[use_starts[v]:use_starts[v + 1]]
    uses: Indices
    use_entries: Indices  # where each of those lists it in `variables`


def new_terms(sizes: np.ndarray, starts: np.ndarray, variables: np.ndarray, **fields: Any) -> Terms:
    """Terms with room for their index, which takes no memory until it is filled."""
    count = len(starts) - 1
    if "weights" not in fields:
        fields["weights"] = np.ones(count)
    unused = {
        "offsets": np.empty(0, np.int64),
        "tables": np.empty(0),
        "wanted": np.empty(0, GENE),
        "context": Struct(),
        "ends": np.empty(0, np.int64),
        "low": np.empty(0),
        "high": np.empty(0),
    }
    return Terms(
        sizes=sizes,
        starts=starts,
        variables=variables,
        use_starts=np.zeros(len(sizes) + 1, np.int64),
        uses=np.empty(len(variables), np.uint32),
        use_entries=np.empty(len(variables), np.uint32),
        **unused | {"soft": count, "scale": 1.0} | fields,
    )


def is_constrained(terms: Terms) -> bool:
    return terms.soft < len(terms.weights) or len(terms.low) > 0


def changed(terms: Terms, **fields: Any) -> Terms:
    """Terms over the same variables, with other values in some fields."""
    return Terms(**{name: getattr(terms, name) for name in Terms.__annotations__} | fields)


def index_uses(terms: Terms) -> None:
    """List the terms of each variable, if that has not been done."""
    for _ in indexing(terms):
        pass


def indexing(terms: Terms) -> Iterator[None]:
    """`index_uses` in steps of some milliseconds."""
    scratch = Trial(argument=np.empty(len(terms.sizes), np.int64))
    while not terms.indexed:
        _index_step.run(terms, scratch)
        if not terms.indexed:
            yield


@helper
def _sort_uses(terms: Terms, cursors: Ints, first: int, last: int) -> None:
    """A counting sort of the terms from `first` up to `last`, after those before them.

    Only final values reach the index, so several threads may each run all of it at once.
    """
    variables, starts = terms.variables, terms.starts
    if first == 0:
        for v in range(len(terms.sizes)):
            cursors[v] = 0
        for entry in range(len(variables)):
            cursors[variables[entry]] += 1
        end = 0
        for v in range(len(terms.sizes)):
            cursors[v], end = end, end + cursors[v]
            terms.use_starts[v + 1] = end
    uses, use_entries = terms.uses, terms.use_entries
    for t in range(first, last):
        for entry in range(starts[t], starts[t + 1]):
            use = cursors[variables[entry]]
            uses[use], use_entries[use], cursors[variables[entry]] = t, entry, use + 1
    terms.indexed |= last == len(starts) - 1


@kernel
def _index_step(terms: Terms, scratch: Trial) -> int:
    first, scratch.term = scratch.term, min(scratch.term + _INDEX_STEP, len(terms.weights))
    _sort_uses(terms, scratch.argument, first, scratch.term)
    return 0


def by_term(starts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """For each term, the sum of the numbers of its entries."""
    return np.diff(np.concatenate([[0], np.cumsum(numbers)])[starts])


def table_sizes(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each term, the product of its entries' sizes; it stops at 2^40."""
    with np.errstate(over="ignore"):
        products = np.multiply.reduceat(np.append(sizes, 1.0), starts[:-1])
    return np.where(np.diff(starts) > 0, products, 1).clip(max=2**40).astype(np.int64)


@helper
def term(terms: Terms, t: int, x: Genes, trial: Trial) -> float:
    """The value of term t at x. The trial serves as scratch space for a user's function."""
    variables, start, stop = terms.variables, terms.starts[t], terms.starts[t + 1]
    if terms.kind == TABLES:
        row = 0
        for i in range(start, stop):
            row = row * terms.sizes[variables[i]] + x[variables[i]]
        return terms.weights[t] * terms.tables[terms.offsets[t] + row]
    if terms.kind == CONJUNCTIONS:
        for i in range(start, stop):
            if x[variables[i]] != terms.wanted[i]:
                return 0.0
        return terms.weights[t]
    if not trial.failed:
        trial.term, trial.arity = t, stop - start
        for i in range(start, stop):
            trial.argument[i - start] = x[variables[i]]
        call(terms.offsets[t], terms.context, trial)
    return trial.value


@kernel
def evaluate_sum(terms: Terms, trial: Trial) -> int:
    value = violation = worst = 0.0
    bounds = len(terms.low)
    for t in range(terms.soft if bounds else len(terms.weights)):
        contribution = term(terms, t, trial.x, trial)
        if t < terms.soft:
            value += contribution
        else:
            violation += contribution
    for c in range(bounds):
        total = 0.0
        for t in range(terms.ends[c], terms.ends[c + 1]):
            total += term(terms, t, trial.x, trial)
        excess = max(terms.low[c] - total, total - terms.high[c], 0.0)
        violation, worst = violation + excess, max(worst, excess)
    trial.value = value / terms.scale + terms.constant + (terms.forbidden if violation else 0.0)
    trial.violation, trial.maxcv = violation, worst if bounds else violation
    return 0


@cache
def evaluate_bit_tables(arity: int) -> Kernel:
    """`evaluate_sum` for tables over exactly `arity` bits, where the inner loop unrolls."""

    def evaluate(terms: Terms, trial: Trial) -> int:
        x, variables, tables = trial.x, terms.variables, terms.tables
        weights, offsets = terms.weights, terms.offsets
        value = 0.0
        for t in range(len(weights)):
            row = offsets[t]
            for i in range(arity):
                row += x[variables[np.uint64(arity * t + i)]] << (arity - 1 - i)
            value += weights[t] * tables[np.uint64(row)]
        trial.value = value / terms.scale + terms.constant
        return 0

    return kernel(evaluate)


@cache
def evaluate_bit_windows(arity: int, shift: int) -> Kernel:
    """The same for windows of neighbouring bits, `shift` apart, which read each bit only once."""

    def evaluate(terms: Terms, trial: Trial) -> int:
        x, tables, weights, offsets = trial.x, terms.tables, terms.weights, terms.offsets
        value, row, mask = 0.0, 0, (1 << arity) - 1
        for i in range(arity - shift):
            row = 2 * row + x[i]
        for t in range(len(weights)):
            for i in range(arity - shift, arity):
                row = 2 * row + x[np.uint64(shift * t + i)]
            value += weights[t] * tables[np.uint64(offsets[t] + (row & mask))]
        trial.value = value / terms.scale + terms.constant
        return 0

    return kernel(evaluate)


@helper
def _change_of_term(terms: Terms, t: int, trial: Trial) -> float:
    if terms.kind != TABLES:
        return term(terms, t, trial.x, trial) - term(terms, t, trial.base, trial)
    x, base, variables, sizes, new, old = trial.x, trial.base, terms.variables, terms.sizes, 0, 0
    for i in range(np.uint64(terms.starts[t]), np.uint64(terms.starts[t + 1])):
        v = variables[i]
        new, old = new * sizes[v] + x[v], old * sizes[v] + base[v]
    tables, offset, weight = terms.tables, terms.offsets[t], terms.weights[t]
    return weight * tables[np.uint64(offset + new)] - weight * tables[np.uint64(offset + old)]


@kernel
def evaluate_change(terms: Terms, trial: Trial) -> int:
    """Store how much the value and the violation changed from the trial's base.

    The value is NaN where a full evaluation, which reads memory in order, would be faster, and
    under bounds, whose sums a trial does not keep.
    """
    if len(terms.low) or (
        terms.kind != FUNCTIONS
        and len(terms.variables) > LARGE
        and trial.count > len(trial.x) // 16
    ):
        trial.value = np.nan
        return 0
    if not terms.indexed:
        _sort_uses(terms, trial.argument, 0, len(terms.weights))
    marks, mark = trial.marks, trial.mark + 1
    trial.mark = mark
    value = violation = magnitude = 0.0
    for i in range(trial.count):
        v = trial.changed[i]
        for use in range(terms.use_starts[v], terms.use_starts[v + 1]):
            t = terms.uses[use] + 0  # signed, like every other term number
            if marks[t] == mark:
                continue
            marks[t] = mark
            change = _change_of_term(terms, t, trial)
            if t < terms.soft:
                value += change
                magnitude += abs(change)
            else:
                violation += change
    # A change within rounding error is a tie, not a gain.
    tie = abs(value) < 16 * terms.rounding * magnitude
    trial.value = 0.0 if tie else value / terms.scale
    trial.violation = violation
    return 0
