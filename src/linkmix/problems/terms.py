"""A sum of terms over known variables, evaluated in full or only where a trial changed it."""

from functools import cache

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

TABLES, CONJUNCTIONS, FUNCTIONS = range(3)


@struct
class Terms(Struct):
    kind: int
    sizes: Ints  # the number of values of each variable
    starts: Ints  # term t reads variables[starts[t]:starts[t + 1]]
    variables: Indices
    weights: Floats
    soft: int  # the terms from this one on add to the violation, not to the value
    scale: float  # divides the value, so that fractions such as fifths still sum exactly
    rounding: float  # the relative error of an addition; zero where all terms are whole numbers

    offsets: Ints  # TABLES: where each term's table starts. FUNCTIONS: its kernel's address
    tables: Floats
    wanted: Genes  # CONJUNCTIONS: a term counts if each of its variables has this value
    context: Struct  # FUNCTIONS: the first argument of each kernel

    use_starts: Ints  # variable v occurs in the terms uses[use_starts[v]:use_starts[v + 1]]
    uses: Indices
    use_entries: Indices  # where each of those lists it in `variables`


def index_uses(terms: Terms) -> None:
    """List the terms of each variable, which partial evaluation needs."""
    owners = np.repeat(np.arange(len(terms.weights), dtype=np.uint32), np.diff(terms.starts))
    # Sorting keys that carry their position is several times quicker than a stable argsort.
    keys = terms.variables.astype(np.int64) << 32 | np.arange(len(owners))
    terms.use_entries = np.sort(keys).astype(np.uint32)
    terms.uses = owners[terms.use_entries]
    counts = np.bincount(terms.variables, minlength=len(terms.sizes))
    terms.use_starts = np.concatenate([[0], np.cumsum(counts)])


def by_term(starts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """For each term, the sum of the numbers of its entries."""
    return np.diff(np.concatenate([[0], np.cumsum(numbers)])[starts])


def table_sizes(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each term, the product of its entries' sizes; it stops at 2^40."""
    return np.rint(np.exp2(by_term(starts, np.log2(sizes)).clip(max=40))).astype(np.int64)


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
    value = violation = 0.0
    for t in range(len(terms.weights)):
        contribution = term(terms, t, trial.x, trial)
        if t < terms.soft:
            value += contribution
        else:
            violation += contribution
    trial.value = value / terms.scale
    trial.violation = trial.maxcv = violation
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
        trial.value = value / terms.scale
        return 0

    return kernel(evaluate)


@kernel
def evaluate_change(terms: Terms, trial: Trial) -> int:
    """Store how much the value and the violation changed from the trial's base."""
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
            change = term(terms, t, trial.x, trial) - term(terms, t, trial.base, trial)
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
