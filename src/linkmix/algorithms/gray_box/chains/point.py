"""A solution of a model, with the sums that tell what a change would cost."""

from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.chains.model import Model, Sparse
from linkmix.compiled import Floats, Indices, Ints, Stream, Struct, helper, struct

LONGEST = 6  # changes in a chain
ONE = np.uint32(1)  # a signed one would make indices signed, and each use would check their sign
_CONVEXITY = 0.2  # a linear penalty lets a quadratic objective run far past its bound


@struct
class Point(Struct):
    """A solution of a model, and a chain of changes that is being tried on it."""

    model: Model
    stream: Stream
    chosen: Indices  # slot of each variable
    fields: Floats  # what each slot costs by itself and with the chosen ones
    activities: Floats
    penalties: Floats  # of each factor's excess: below its bounds, and then above
    cost: float
    violation: float
    broken: int  # hard factors
    work: int

    length: int  # of the chain
    slots: Indices  # that it chooses
    direct: float  # its change of the cost, without the factors
    culprit: int  # a hard factor that it makes worse; -1 for none
    tried: Floats  # the activities after it; they differ only in the first `count` of `touched`
    touched: Indices
    count: int
    marks: Ints  # a factor is in `touched` if it has this chain's `mark`
    mark: int


def new_point(model: Model, seed: int) -> Point:
    factors = len(model.low)
    return Point(
        model=model,
        stream=Stream(state=seed),
        chosen=np.empty(len(model.first) - 1, np.uint32),
        fields=np.empty(len(model.owners)),
        activities=np.empty(factors),
        tried=np.empty(factors),
        penalties=np.repeat(model.weights, 2),
        slots=np.zeros(LONGEST, np.uint32),
        touched=np.zeros(factors + 1, np.uint32),
        marks=np.zeros(factors, np.int64),
    )


@helper
def excess(model: Model, f: Any, activity: float) -> float:
    if model.tabled[f]:
        return model.tables[np.uint64(activity)]
    return max(max(model.low[f] - activity, activity - model.high[f]), 0.0)


@helper
def side(model: Model, f: Any, activity: float) -> Any:
    """The place of the penalty that applies at this activity."""
    return np.uint64(2) * np.uint64(f) + np.uint64(activity >= model.low[f])


@helper
def price(point: Point, f: Any, activity: float) -> float:
    """What a factor adds to the cost. That of a hard one grows faster than its excess."""
    model = point.model
    amount = excess(model, f, activity)
    growth = _CONVEXITY * amount * model.weights[f] if f >= model.hard else 0.0
    return point.penalties[side(model, f, activity)] * amount * (1 + growth)


@helper
def spread(point: Point, pairs: Sparse, slot: Any, sign: float) -> None:
    fields, columns, values = point.fields, pairs.columns, pairs.values
    for k in range(pairs.starts[slot], pairs.starts[slot + ONE]):
        fields[columns[k]] += sign * values[k]
    point.work += (pairs.starts[slot + ONE] - pairs.starts[slot]) // 6


@helper
def settle(point: Point) -> None:
    """Compute all that follows from the chosen slots, free of the rounding that changes gather."""
    model, uses = point.model, point.model.uses
    for slot in range(len(point.fields)):
        point.fields[slot] = model.linear[slot]
    for f in range(len(point.activities)):
        point.activities[f] = model.constants[f]
    point.cost = point.violation = 0.0
    point.broken = point.count = 0
    for chosen in point.chosen:
        point.cost += point.fields[chosen]
        spread(point, model.pairs, chosen, 1.0)
        for use in range(uses.starts[chosen], uses.starts[chosen + ONE]):
            point.activities[uses.columns[use]] += uses.values[use]
    for f in range(len(point.activities)):
        point.tried[f] = point.activities[f]
        amount = excess(model, f, point.activities[f])
        if f < model.products:
            point.activities[model.parents[f]] += model.weights[f] * amount
        elif f < model.hard:
            point.cost += model.weights[f] * amount
        else:
            point.violation += amount
            point.broken += amount > 0
