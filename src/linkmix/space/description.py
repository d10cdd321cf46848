"""A space as JSON, which a journal stores so that it can be read without the user's code."""

import math
import re
from itertools import chain
from typing import Any

import numpy as np

from linkmix.space.space import Space
from linkmix.space.variables import Choice, Integer, Real, Variable


def describe(space: Space) -> Any:
    """A number of bits, a list of sizes, or a list of `[name, choices or range, settings]`."""
    if space.variables is None:
        return len(space) if space.binary else space.sizes.tolist()
    names, variables = [*map(label, space.variables)], [*space.variables.values()]
    entries = [[name, *_describe(each)] for name, each in zip(names, variables, strict=True)]
    for child, parent, allowed in space.conditions:
        entries[child][2].setdefault("when", []).append([parent, np.flatnonzero(allowed).tolist()])
    return entries


def _describe(variable: Variable) -> tuple[Any, dict[str, Any]]:
    if isinstance(variable, Choice):
        features = {} if variable.features is None else {"features": variable.features.tolist()}
        return [*map(label, variable.values)], {"ordered": bool(variable.ordered), **features}
    return {"low": variable.low, "high": variable.high, "step": variable.step}, {
        "log": bool(variable.log)
    }


def label(value: Any) -> Any:
    """A name or a choice as JSON, the same in every process."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def has_objects(space: Space) -> bool:
    """Whether some name or choice is more than its label."""
    choices = (each.values for each in (space.variables or {}).values() if isinstance(each, Choice))
    values = chain(space.names or (), *choices)
    return any(isinstance(label(value), str) and not isinstance(value, str) for value in values)


def from_description(description: Any) -> Space:
    """The space that was described, with labels in place of the user's objects."""
    if isinstance(description, int) or not isinstance(description[0], list):
        return Space(description)
    # Entries of format 1 have no settings.
    entries = [(name, values, dict(*settings)) for name, values, *settings in description]
    bare = [_variable(values, settings | {"when": None}) for _, values, settings in entries]
    variables = {}
    for name, values, settings in entries:
        when = {entries[v][0]: [*map(bare[v].value, on)] for v, on in settings.get("when", ())}
        variables[name] = _variable(values, settings | {"when": when or None})
    return Space(variables)


def _variable(values: Any, settings: dict[str, Any]) -> Variable:
    if isinstance(values, list):
        return Choice(values, **settings)
    return (Integer if isinstance(values["low"], int) else Real)(**values, **settings)


def same_encoding(first: Space, second: Space) -> bool:
    """Whether all genes stand for the same solutions in both spaces, as far as labels tell."""

    def encoding(space: Space) -> Any:
        conditions = {(c.child, c.parent): c.allowed.tobytes() for c in space.conditions}
        return space.sizes.tobytes(), [*map(label, space.names or ())], conditions

    def labels(variable: Variable) -> list:
        return [label(variable.value(gene)) for gene in range(variable.size)]

    pairs = zip((first.variables or {}).values(), (second.variables or {}).values(), strict=False)
    return encoding(first) == encoding(second) and all(
        _describe(ours)[0] == _describe(theirs)[0] or labels(ours) == labels(theirs)
        for ours, theirs in pairs
    )
