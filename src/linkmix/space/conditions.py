"""Variables that exist only when others have certain values."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from linkmix.errors import InputError, unknown
from linkmix.space.variables import Choice, Variable

_MAX_STATES = 10_000  # while counting; conditions that tangled leave the count unknown


class Condition(NamedTuple):
    """The child is active only if the parent is active, and has an allowed gene."""

    child: int
    parent: int
    allowed: np.ndarray  # a truth value for each of the parent's genes


def conditions_of(variables: Mapping[Any, Variable]) -> list[Condition]:
    """All conditions, with those on a variable before those that depend on it."""
    numbers = {name: number for number, name in enumerate(variables)}
    conditions = []
    for name, variable in variables.items():
        if not isinstance(variable.when, Mapping | None):
            raise InputError(f"when of {name!r} must be like {{'model': ['net', 'forest']}}")
        for parent, values in (variable.when or {}).items():
            if parent not in variables:
                raise unknown(f"variable in the condition of {name!r}:", parent, map(str, numbers))
            try:
                allowed = _allowed(variables[parent], values)
            except InputError as error:
                raise InputError(f"the condition of {name!r} on {parent!r}: {error}") from None
            conditions.append(Condition(numbers[name], numbers[parent], allowed))
    places = {variable: i for i, variable in enumerate(parents_first(len(numbers), conditions))}
    if circular := [name for name, number in numbers.items() if number not in places]:
        raise InputError(f"the conditions of {circular!r:.200} depend on each other in a circle")
    return sorted(conditions, key=lambda condition: places[condition.child])


def _allowed(parent: Variable, values: Any) -> np.ndarray:
    if parent.gridded:
        raise InputError("it has too many values to list; give it a step")
    if type(values) is tuple and len(values) == 2 and not isinstance(parent, Choice):
        raise InputError(f"{values} is ambiguous; write a list of values, or a range")
    several = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    allowed = np.zeros(parent.size, bool)
    for value in values if several else [values]:
        gene = parent.gene(value)
        if not isinstance(parent, Choice) and not math.isclose(parent.value(gene), value):
            raise InputError(f"{value!r} is not among its steps")
        allowed[gene] = True
    if not allowed.any():
        raise InputError("it lists no value")
    return allowed


def parents_first(length: int, conditions: Sequence[Condition]) -> list[int]:
    """The variables, each as soon after its parents as it can be. Those in a circle are missing."""
    waiting, children = Counter(each.child for each in conditions), defaultdict(list)
    for condition in conditions:
        children[condition.parent].append(condition.child)
    order, stack = [], [variable for variable in reversed(range(length)) if not waiting[variable]]
    while stack:
        order.append(stack.pop())
        for child in reversed(children[order[-1]]):
            waiting[child] -= 1
            if not waiting[child]:
                stack.append(child)
    return order


def count_solutions(sizes: np.ndarray, conditions: Sequence[Condition]) -> float:
    """How many solutions differ in their active variables.

    It goes through the variables, and counts the ways to have switched off each set of later ones.
    """
    dependent = defaultdict(list)
    for condition in conditions:
        dependent[condition.parent].append(condition)
    ways: dict[frozenset[int], float] = {frozenset(): 1.0}
    for variable in parents_first(len(sizes), conditions):
        own = dependent[variable]
        children = np.array([each.child for each in own], int)
        allowed = np.array([each.allowed for each in own], bool).reshape(len(own), sizes[variable])
        effects = Counter(frozenset(children[~column].tolist()) for column in allowed.T)
        if_inactive = {frozenset(children.tolist()): 1}
        ways, before = defaultdict(float), ways
        for off, count in before.items():
            for more, genes in (if_inactive if variable in off else effects).items():
                ways[off - {variable} | more] += count * genes
        if len(ways) > _MAX_STATES:
            return math.inf
    return sum(ways.values())
