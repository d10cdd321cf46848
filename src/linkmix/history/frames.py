"""Evaluations as a pandas DataFrame."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from linkmix.objective import Outcome
from linkmix.space import Integer, Real, Space, Variable

if TYPE_CHECKING:
    import pandas as pd


def measured_columns(outcomes: list[Outcome], objectives: int) -> dict[str, Any]:
    """The columns of the values, of each constraint, and of their summed violation."""

    def padded(rows: list[tuple], width: int) -> np.ndarray:
        cells = [(*row, *[math.nan] * (width - len(row))) for row in rows]
        return np.reshape(cells, (len(rows), width)).T

    def named(name: str, columns: np.ndarray) -> dict[str, Any]:
        return {f"{name}_{i}" if columns[1:].shape[0] else name: c for i, c in enumerate(columns)}

    constraints = [each.constraints for each in outcomes]
    width = max(map(len, constraints), default=0)
    columns = named("value", padded([o.values or (o.value,) for o in outcomes], objectives))
    columns |= named("constraint", padded(constraints, width))
    if width or any(each.violation for each in outcomes):
        columns["violation"] = [each.violation for each in outcomes]
    return columns


def frame(
    space: Space, genes: np.ndarray, outcomes: list[Outcome], ours: dict[str, Any]
) -> "pd.DataFrame":
    """A column for each variable, and then our own."""
    import pandas as pd

    from linkmix.formats.results import column_name

    if space.names is None:
        variables = pd.DataFrame(genes.astype(np.int64)).add_prefix("x")
    else:
        columns = _columns(space, genes, outcomes)
        variables = pd.DataFrame(dict(zip(space.names, columns, strict=True)))
    others = pd.DataFrame({column_name(name, space): ours[name] for name in ours})
    return pd.concat([variables, others], axis=1)


def _columns(space: Space, genes: np.ndarray, outcomes: list[Outcome]) -> Iterator[Any]:
    """The values of each named variable, missing where it is inactive."""
    import pandas as pd

    active = space.active(genes)
    for i, (name, variable) in enumerate((space.variables or {}).items()):
        cells = zip(genes[:, i].tolist(), active[:, i], outcomes, strict=True)
        values = [
            (outcome.exact or {}).get(name, variable.value(gene)) if on else None
            for gene, on, outcome in cells
        ]
        yield pd.Series(values, dtype=_dtype(variable, bool(active[:, i].all())))


def _dtype(variable: Variable, always_active: bool) -> Any:
    """A column's type, under which each value comes back as itself."""
    if isinstance(variable, Real):
        kinds: set[type] = {int if isinstance(variable, Integer) else float}
    else:
        kinds = set(map(type, variable.values))
    if kinds == {int} and not always_active:
        return "Int64"
    return None if len(kinds) == 1 or kinds == {int, float} else object
