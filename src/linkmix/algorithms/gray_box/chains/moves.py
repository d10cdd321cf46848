"""Ejection chains (Glover 1996): a change, and then changes that repair the constraint it broke."""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.chains.model import Sparse
from linkmix.algorithms.gray_box.chains.point import ONE, Point, excess, price, spread
from linkmix.compiled import below, helper

_PROBES = 4  # repairs that are compared


@helper
def _touch(point: Point, f: Any, step: float) -> None:
    point.touched[np.uint64(point.count)] = f
    point.count += point.marks[f] != point.mark
    point.marks[f] = point.mark
    point.tried[f] += step


@helper
def _shift(point: Point, slot: Any, sign: float) -> None:
    """Add a slot's steps to the tried activities, or take them away."""
    model, uses = point.model, point.model.uses
    for use in range(uses.starts[slot], uses.starts[slot + ONE]):
        f = uses.columns[use]
        before = point.tried[f]
        _touch(point, f, sign * uses.values[use])
        if f < model.products:
            change = excess(model, f, point.tried[f]) - excess(model, f, before)
            _touch(point, model.parents[f], model.weights[f] * change)


@helper
def _entry(matrix: Sparse, row: Any, column: Any) -> float:
    at, stop = np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + ONE])
    left = stop - at
    if left == 0:
        return 0.0
    # In a full row over bits, every other column is there except the row's own.
    guess = at + np.uint64((column >> ONE) - np.uint32(column > row))
    if guess < stop and matrix.columns[guess] == column:
        return matrix.values[guess]
    while left > 1:
        half = left >> np.uint64(1)
        at += half if matrix.columns[at + half] <= column else np.uint64(0)
        left -= half
    return matrix.values[at] if matrix.columns[at] == column else 0.0


@helper
def _best_slot(point: Point, v: Any) -> Any:
    """The cheapest other slot of a variable whose own has been taken out of the activities."""
    model, uses, old = point.model, point.model.uses, point.chosen[v]
    best, least = old, np.inf
    for slot in range(model.first[v], model.first[v + ONE]):
        cost = point.fields[slot]
        for use in range(uses.starts[slot], uses.starts[slot + ONE]):
            f = uses.columns[use]
            if f >= model.products:
                activity = point.tried[f]
                cost += price(point, f, activity + uses.values[use]) - price(point, f, activity)
        if slot != old and (cost < least or (cost == least and below(point.stream, 2))):
            best, least = slot, cost
    point.work += uses.starts[model.first[v + ONE]] - uses.starts[model.first[v]]
    return best


@helper
def extend(point: Point, v: Any, slot: int) -> float:
    """Add a change of v to the chain: to this slot or, for -1, to the best.

    Return what the whole chain costs, with penalties.
    """
    model, pairs, old = point.model, point.model.pairs, point.chosen[v]
    _shift(point, old, -1.0)
    new = np.uint32(slot if slot >= 0 else _best_slot(point, v))
    _shift(point, new, 1.0)
    point.direct += point.fields[new] - point.fields[old]
    for i in range(point.length if len(pairs.values) else 0):
        entered = point.slots[i]
        left = point.chosen[model.owners[entered]]
        point.direct += _entry(pairs, entered, new) - _entry(pairs, entered, old)
        point.direct -= _entry(pairs, left, new) - _entry(pairs, left, old)
        point.work += 8
    point.slots[point.length] = new
    point.length += 1
    total, culprit, urgency = point.direct, -1, 0.0
    for i in range(np.uint64(point.count)):
        f = point.touched[i]
        if f >= model.products:
            change = price(point, f, point.tried[f]) - price(point, f, point.activities[f])
            total += change
            if f >= model.hard and change > urgency:
                culprit, urgency = int(np.int64(f)), change
    point.culprit = culprit
    point.work += point.count + 4
    return total


@helper
def repairer(point: Point) -> int:
    """A variable outside the chain that can lower the culprit's excess; -1 if there is none.

    It is the most promising of a few, which are taken from a random place of the factor on.
    """
    model, steps, f = point.model, point.model.steps, np.uint64(point.culprit)
    start, size = np.int64(steps.starts[f]), np.int64(steps.starts[f + ONE] - steps.starts[f])
    activity, tabled = point.tried[f], model.tabled[f]
    direction = 1.0 if activity < model.low[f] else -1.0
    best, least, found, at = -1, np.inf, 0, below(point.stream, int(size))
    for _ in range(size):
        at = at + 1 if at + 1 < size else 0
        slot, step = steps.columns[np.uint64(start + at)], steps.values[np.uint64(start + at)]
        v = model.owners[slot]
        old = point.chosen[v]
        step = -step if old == slot else step
        point.work += 1
        if (step * direction <= 0 and not tabled) or _in_chain(point, v):
            continue
        if tabled:
            return int(np.int64(v))
        new = slot - ONE if old == slot and slot > model.first[v] else slot
        cost = point.fields[new] - point.fields[old] + price(point, f, activity + step)
        if cost < least:
            best, least = int(np.int64(v)), cost
        found += 1
        if found == _PROBES:
            break
    return best


@helper
def exchanger(point: Point) -> tuple[int, int]:
    """A random variable and a slot that mirror the latest change; -1 if a few draws find none."""
    model, new = point.model, point.slots[point.length - 1]
    v = model.owners[new]
    taken, left = np.int64(new - model.first[v]), np.int64(point.chosen[v] - model.first[v])
    for _ in range(64):
        u = below(point.stream, len(point.chosen))
        first = np.int64(model.first[u])
        fits = point.chosen[u] == first + taken and first + left < model.first[u + 1]
        if fits and not _in_chain(point, u):
            return u, int(first + left)
    return -1, -1


@helper
def _in_chain(point: Point, v: Any) -> bool:
    found = False
    for i in range(point.length):
        found |= point.model.owners[point.slots[i]] == v
    return found


@helper
def commit(point: Point) -> None:
    """Make the chain's changes."""
    model, pairs = point.model, point.model.pairs
    point.cost += point.direct
    for i in range(np.uint64(point.count)):
        f = point.touched[i]
        before, after = excess(model, f, point.activities[f]), excess(model, f, point.tried[f])
        point.activities[f] = point.tried[f]
        if f >= model.hard:
            point.violation += after - before
            point.broken += int(after > 0) - int(before > 0)
        elif f >= model.products:
            point.cost += model.weights[f] * (after - before)
    for i in range(point.length):
        new = point.slots[i]
        v = model.owners[new]
        spread(point, pairs, point.chosen[v], -1.0)
        spread(point, pairs, new, 1.0)
        point.chosen[v] = new


@helper
def clear(point: Point) -> None:
    """Start a new chain."""
    for i in range(np.uint64(point.count)):
        f = point.touched[i]
        point.tried[f] = point.activities[f]
    point.count = point.length = 0
    point.direct = 0.0
    point.mark += 1
