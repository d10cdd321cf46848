"""Completing a change so that it obeys the rules.

A trial that breaks a rule keeps the variables that it changed, and changes others until the rules
hold again. Under a count, one change so becomes a swap, and in an assignment an exchange of places.
"""

import numpy as np

from linkmix.compiled import Floats, Genes, Ints, Stream, Struct, below, helper, kernel, struct
from linkmix.engine.lane import Lane
from linkmix.history.archive import copy
from linkmix.objective import Outcome
from linkmix.problems.python_calls import PythonCall, invoke, python_call
from linkmix.problems.trial import Trial, new_trial
from linkmix.space import GENE
from linkmix.space.linear import VALUE
from linkmix.space.rules import Rules

_FOREVER = 2**62
_CANDIDATES = 64  # changes that are compared in one step
_FEW_VALUES = 32  # of a variable with more, only the value that suits the row best is compared
_TABU = 3  # steps for which a changed variable rests, at most; this ends cycles
_STEPS, _STEPS_PER_CHANGE = 12, 4
_CALLS_PER_VARIABLE, _FEWEST_CALLS, _MOST_CALLS = 4, 32, 1000


@struct
class Repair(Struct):
    """The rules, and room to work in. The arrays of rows and entries are those of `Linear`."""

    sizes: Ints
    starts: Ints
    row_of: Ints
    variables: Ints
    weights: Floats
    counted: Ints
    values: Floats
    value_starts: Ints
    low: Floats
    high: Floats
    units: Floats  # a typical entry's range, which makes the rows' violations comparable
    columns: Ints  # the entries, sorted by variable
    column_starts: Ints

    calls: int  # of the functions, for one trial at most; zero if there are none
    python: PythonCall
    probe: Trial  # takes what the functions give

    sums: Floats
    resting: Ints  # the step up to which each variable stays as it is
    given: Genes
    kept: Genes


def new_repair(rules: Rules) -> Repair:
    linear, space, length = rules.linear, rules.space, len(rules.space)
    repair = Repair(sizes=space.sizes, resting=np.zeros(length, np.int64), probe=new_trial(0))
    for name in ("starts", "row_of", "variables", "weights", "counted", "values", "value_starts"):
        setattr(repair, name, getattr(linear, name))
    repair.low, repair.high = linear.low - linear.slack, linear.high + linear.slack
    units = linear.totals(linear.most - linear.least) / np.diff(linear.starts).clip(1)
    repair.units = np.where(units > 0, units, 1.0)
    repair.columns = np.argsort(linear.variables, kind="stable")
    repair.column_starts = linear.variables[repair.columns].searchsorted(np.arange(length + 1))
    repair.given, repair.kept = np.zeros((2, length), GENE)
    # The kernel does not know which variables are active, so there it leaves the rows to Python.
    repair.sums = np.zeros(0 if space.conditional else len(linear.rows))

    def ask(genes: np.ndarray) -> Outcome:
        excess = rules.excess(genes, rows=space.conditional)
        return Outcome(sum(excess), sum(place * each for place, each in enumerate(excess)))

    if rules.functions or space.conditional:
        repair.calls = min(max(_CALLS_PER_VARIABLE * length, _FEWEST_CALLS), _MOST_CALLS)
        repair.python = python_call(ask, length, lambda outcome, _: outcome)
    return repair


@helper
def _added(repair: Repair, entry: int, gene: int) -> float:
    if repair.counted[entry] != VALUE:
        return repair.weights[entry] * (gene == repair.counted[entry])
    v = repair.variables[entry]
    return repair.weights[entry] * repair.values[repair.value_starts[v] + gene]


@helper
def _excess(repair: Repair, row: int, total: float) -> float:
    return max(repair.low[row] - total, total - repair.high[row], 0.0) / repair.units[row]


@helper
def _add_up(repair: Repair, x: Genes) -> None:
    for row in range(len(repair.sums)):
        total = 0.0
        for entry in range(repair.starts[row], repair.starts[row + 1]):
            total += _added(repair, entry, x[repair.variables[entry]])
        repair.sums[row] = total


@helper
def _broken_row(repair: Repair, first: int) -> int:
    """The next row from `first` on that does not hold, or -1."""
    rows = len(repair.sums)
    for i in range(first, first + rows):
        row = i - rows if i >= rows else i
        if not repair.low[row] <= repair.sums[row] <= repair.high[row]:
            return row
    return -1


@helper
def _effect(repair: Repair, v: int, old: int, new: int, apply: bool) -> float:
    """By how much a change of one variable raises the violation of all rows."""
    effect = 0.0
    for i in range(repair.column_starts[v], repair.column_starts[v + 1]):
        entry = repair.columns[i]
        row = repair.row_of[entry]
        total = repair.sums[row] + _added(repair, entry, new) - _added(repair, entry, old)
        effect += _excess(repair, row, total) - _excess(repair, row, repair.sums[row])
        if apply:
            repair.sums[row] = total
    return effect


@helper
def _suiting_gene(repair: Repair, row: int, entry: int, old: int) -> int:
    """The gene that leaves the least violation of a row; of several, the nearest."""
    rest, best, least = repair.sums[row] - _added(repair, entry, old), old, np.inf
    for gene in range(repair.sizes[repair.variables[entry]]):
        excess = _excess(repair, row, rest + _added(repair, entry, gene))
        if excess < least or (excess == least and abs(gene - old) < abs(best - old)):
            best, least = gene, excess
    return best


@helper
def _ease_row(repair: Repair, x: Genes, row: int, step: int, stream: Stream) -> None:
    """Of the changes that ease a row, make the one that is best for all rows (min-conflicts)."""
    start, count = repair.starts[row], repair.starts[row + 1] - repair.starts[row]
    first, excess = below(stream, count), _excess(repair, row, repair.sums[row])
    chosen, chosen_gene, least, ties, compared = -1, 0, np.inf, 0, 0
    for i in range(first, first + count):
        entry = start + i % count
        v = repair.variables[entry]
        if repair.resting[v] > step:
            continue
        lowest, stop = 0, repair.sizes[v]
        if stop > _FEW_VALUES:
            lowest = _suiting_gene(repair, row, entry, x[v])
            stop = lowest + 1
        rest = repair.sums[row] - _added(repair, entry, x[v])
        for gene in range(lowest, stop):
            if gene != x[v] and _excess(repair, row, rest + _added(repair, entry, gene)) < excess:
                effect = _effect(repair, v, x[v], gene, False)
                ties = 1 if effect < least else ties + (effect == least)
                if effect <= least and below(stream, ties) == 0:
                    chosen, chosen_gene, least = v, gene, effect
                compared += 1
        if compared >= _CANDIDATES:
            break
    if chosen >= 0:
        _effect(repair, chosen, x[chosen], chosen_gene, True)
        x[chosen], repair.resting[chosen] = chosen_gene, step + 2 + below(stream, _TABU)


@helper
def _obey_rows(repair: Repair, x: Genes, steps: int, stream: Stream) -> bool:
    _add_up(repair, x)
    if _broken_row(repair, 0) < 0:
        return True
    for v in range(len(x)):
        repair.resting[v] *= repair.resting[v] == _FOREVER
    for step in range(steps):
        row = _broken_row(repair, below(stream, len(repair.sums)))
        if row < 0:
            break
        _ease_row(repair, x, row, step, stream)
    _add_up(repair, x)  # free of the rounding errors of many steps
    return _broken_row(repair, 0) < 0


@helper
def _ask_functions(repair: Repair, lane: Lane) -> tuple[float, float]:
    """The functions' summed excess, and a number that tells how it is spread over them."""
    if not repair.calls:
        return 0.0, 0.0
    trial, probe, argument = lane.trial, repair.probe, repair.python.argument
    for v in range(len(argument)):
        argument[v] = trial.x[v]
    probe.failed = probe.overdue = 0
    invoke(repair.python, probe)
    trial.failed, trial.overdue = probe.failed, trial.overdue | probe.overdue
    lane.spent += 1
    return probe.value, probe.violation


@helper
def _obey_functions(repair: Repair, lane: Lane) -> bool:
    """Try random further changes. Keep those that lower the excess, or move it to another rule."""
    x, stream = lane.trial.x, lane.stream
    excess, spread = _ask_functions(repair, lane)
    for _ in range(repair.calls):
        if excess == 0 or lane.trial.failed:
            break
        v = below(stream, len(x))
        if repair.resting[v] == _FOREVER or repair.sizes[v] == 1:
            continue
        copy(x, repair.kept)
        x[v] = (x[v] + 1 + below(stream, repair.sizes[v] - 1)) % repair.sizes[v]
        repair.resting[v], new_excess, new_spread = _FOREVER, np.inf, 0.0
        if _obey_rows(repair, x, _STEPS, stream):
            new_excess, new_spread = _ask_functions(repair, lane)
        repair.resting[v] = 0
        if new_excess < excess or (new_excess == excess and new_spread != spread):
            excess, spread = new_excess, new_spread
        else:
            copy(repair.kept, x)
    return excess == 0 and not lane.trial.failed


@kernel
def obeys(repair: Repair, lane: Lane) -> int:
    """Whether the lane's trial obeys the rules as it is."""
    _add_up(repair, lane.trial.x)
    holds = _broken_row(repair, 0) < 0 and _ask_functions(repair, lane)[0] == 0
    return int(holds and not (repair.calls and lane.trial.failed))


@kernel
def complete(repair: Repair, lane: Lane) -> int:
    """Make the lane's trial obey the rules, if that is possible; return whether it does.

    A starting solution has no change to keep, so any of its variables may give way.
    """
    trial, x = lane.trial, lane.trial.x
    copy(x, repair.given)
    changes = 0
    for v in range(len(x)):
        repair.resting[v] = _FOREVER * (x[v] != trial.base[v])
        changes += lane.whole or x[v] != trial.base[v]
    steps = _STEPS + _STEPS_PER_CHANGE * changes
    if not (_obey_rows(repair, x, steps, lane.stream) and _obey_functions(repair, lane)):
        copy(repair.given, x)
        return 0
    trial.count = 0
    for v in range(len(x)):
        trial.changed[trial.count] = v
        trial.count += x[v] != trial.base[v]
    return 1
