"""A journal as a table."""

from collections.abc import Iterator
from contextlib import closing
from os import PathLike
from typing import Any

from linkmix.history.journal import Journal
from linkmix.space.description import from_description


def export_journal(journal: str | PathLike, out: str | PathLike) -> int:
    """Write every evaluation of a journal as CSV or .xlsx; return how many there are."""
    from linkmix.formats.results import column_name, value_names, variable_names
    from linkmix.formats.sheets import write_sheet

    with closing(Journal(journal, create=False)) as source:
        space, direction = from_description(source.settings["space"]), source.settings["direction"]
        names, count = variable_names(space), 0
        values = value_names(space, 1 if isinstance(direction, str) else len(direction))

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
