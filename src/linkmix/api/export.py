"""A journal as a table."""

from collections.abc import Iterator
from contextlib import closing, suppress
from os import PathLike
from typing import Any

from linkmix.api.plates import check_replaceable
from linkmix.errors import InputError
from linkmix.history.journal import Journal
from linkmix.space import Space
from linkmix.space.description import from_description


def export_journal(journal: str | PathLike, out: str | PathLike) -> int:
    """Write every evaluation of a journal as CSV or .xlsx; return how many there are."""
    from linkmix.formats.results import column_name, value_names, variable_names
    from linkmix.formats.sheets import write_sheet

    with closing(Journal(journal, create=False)) as source:
        space, direction = from_description(source.settings["space"]), source.settings["direction"]
        names, count = variable_names(space), 0
        values = value_names(space, 1 if isinstance(direction, str) else len(direction))

        if source.asks() and not _is_export(out, space):  # it could be a plate
            check_replaceable(out, space, len(values), [*source.entries()])

        def rows() -> Iterator[list[Any]]:
            nonlocal count
            yield [
                column_name("evaluation", space),
                *values,
                column_name("violation", space),
                *names,
            ]
            for count, entry in enumerate(source.entries(), 1):
                outcome = entry.outcome
                x = space.decode(entry.genes, outcome.exact)
                cells = map(x.get, names) if space.names else x.tolist()
                numbers = outcome.values or [outcome.value] * len(values)
                yield [count, *numbers, outcome.violation, *cells]

        write_sheet(rows(), out)
    return count


def _is_export(path: str | PathLike, space: Space) -> bool:
    from linkmix.formats.results import column_name
    from linkmix.formats.sheets import read_sheets

    with suppress(InputError, StopIteration):
        _, header = next(iter(next(read_sheets(path)).rows))
        return column_name("evaluation", space) in header[:1]
    return False
