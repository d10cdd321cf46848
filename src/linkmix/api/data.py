"""Evaluations from before a run, in each form that `data=` takes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import closing
from itertools import compress
from os import PathLike
from typing import Any

import numpy as np

from linkmix.api.result import Result
from linkmix.errors import InputError
from linkmix.history.journal import Journal
from linkmix.objective import Outcome, show, to_outcome
from linkmix.space import Choice, Space
from linkmix.space.description import from_description, label
from linkmix.storage import is_database

Data = list[tuple[np.ndarray, Outcome]]


def read_data(data: Any, space: Space, objectives: int = 1) -> Data:
    """The genes and the outcome of each row."""
    if data is None:
        return []
    if isinstance(data, Result):
        rows = _encoded(data._evaluations, space)
    elif isinstance(data, tuple | list) and len(data) in (2, 3):
        rows = _encoded(_paired(space, objectives, *data), space)
    elif isinstance(data, str | PathLike) and is_database(data):
        rows = _encoded(_journalled(data, space), space)
    else:
        rows = _from_table(data, space, objectives)
    for row, (_, outcome) in enumerate(rows):
        if outcome.value == outcome.value and max(len(outcome.values), 1) != objectives:
            raise InputError(f"data, row {row}: there must be {objectives} value(s) in each row")
    return [(genes, outcome._replace(earlier=True)) for genes, outcome in rows]


def _from_table(data: Any, space: Space, objectives: int) -> Data:
    from linkmix.formats.results import frame_results, read_results

    if isinstance(data, str | PathLike):
        return [row[1:] for row in read_results(data, space, objectives) if not row.withdrawn]
    if hasattr(data, "isna") and hasattr(data, "columns"):
        return [row[1:] for row in frame_results(data, space, objectives) if not row.withdrawn]
    raise InputError(
        "data must be (solutions, values), a DataFrame, the path of a table or a journal, "
        f"or an earlier result, not {data!r:.80}"
    )


def _paired(
    space: Space, objectives: int, solutions: Any, values: Any, constraints: Any = None
) -> Iterator[tuple[Any, Outcome]]:
    if hasattr(solutions, "columns"):
        solutions = solutions.to_dict("records") if space.names else solutions.to_numpy()
    values, constraints = (
        v.to_numpy() if hasattr(v, "columns") else v for v in (values, constraints)
    )
    columns = [solutions, values, *([] if constraints is None else [constraints])]
    listed = all(
        isinstance(each, Sized) and not isinstance(each, Mapping | str) for each in columns
    )
    if not listed or len({*map(len, columns)}) > 1:
        raise InputError("data must be a list of solutions, and a list with a value for each")
    for x, value, *limits in zip(*columns, strict=True):
        if space.names and isinstance(x, Sized) and not isinstance(x, Mapping):
            x = dict(zip(space.names, x, strict=False)) if len(x) == len(space) else x  # type: ignore[call-overload]
        yield x, to_outcome(value, limits[0] if limits else (), x, objectives=objectives)


def _journalled(path: str | PathLike, space: Space) -> list[tuple[Any, Outcome]]:
    with closing(Journal(path, create=False)) as journal:
        stored, entries = from_description(journal.settings["space"]), list(journal.entries())
    solutions = [stored.decode(each.genes, each.outcome.exact) for each in entries]
    # A journal holds only the labels of choices that are objects.
    for name, variable in (space.variables or {}).items() if stored.names else ():
        if isinstance(variable, Choice):
            labels = Counter(map(label, variable.values))
            objects = {label(v): v for v in variable.values if labels[label(v)] == 1}
            for x in solutions:
                if isinstance(x.get(name), str):
                    x[name] = objects.get(x[name], x[name])
    return [(x, each.outcome) for x, each in zip(solutions, entries, strict=True)]


def _encoded(rows: Iterable[tuple[Any, Outcome]], space: Space) -> Data:
    encoded: Data = []
    try:
        for x, outcome in rows:
            genes = space.encode(x)
            encoded.append((genes, outcome._replace(exact=space.off_grid(x, genes))))
    except InputError as error:
        if str(error).startswith("data must"):
            raise
        raise InputError(f"data, row {len(encoded)}: {error}") from None
    return encoded


def with_constraints(data: Data, space: Space, constraint: Any, signs: Any, noisy: bool) -> Data:
    """Call the constraint for rows that come without it. They would pass for feasible otherwise.

    The best rows that come with feasible values show whether those are this constraint's.
    """

    def measure(genes: np.ndarray, stored: Outcome) -> Outcome:
        if stored.value != stored.value:
            return stored
        x = space.decode(genes, stored.exact)
        measured = to_outcome(stored.value, constraint(x), x)
        names = "value", "violation", "maxcv", "constraints", "reason"
        return stored._replace(**{name: getattr(measured, name) for name in names})

    if not constraint:
        return data
    feasible = [(genes, each) for genes, each in data if each.constraints and not each.violation]
    for genes, best in _best_of(feasible, signs) if feasible and not noisy else ():
        if violation := measure(genes, best).violation:
            raise InputError(
                "data has the values of another constraint: "
                f"{show(space.decode(genes, best.exact)):.200} is feasible there, "
                f"but violates this one by {violation:g}; give data without its constraint values"
            )
    return [(genes, each if each.constraints else measure(genes, each)) for genes, each in data]


def _best_of(data: Data, signs: Any) -> Data:
    """The best row, or those of the front."""
    points = np.array([each.values or [each.value] for _, each in data]) * signs
    if len(signs) == 1:
        return [data[points.argmax()]]
    import moocore

    return [*compress(data, moocore.is_nondominated(points, maximise=True))]
