"""A journal as a table."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from os import PathLike
from typing import Any

from linkmix.api.plates import check_bare, check_replaceable
from linkmix.errors import InputError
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

        header = [
            column_name("evaluation", space),
            *values,
            column_name("violation", space),
            *names,
        ]
        if _begins_with(out, header):
            check_bare(out, header)
        elif "id" in source.settings:  # a campaign, so the file could be a plate
            check_replaceable(out, space, len(values), [*source.entries()])

        def rows() -> Iterator[list[Any]]:
            nonlocal count
            yield header
            for count, entry in enumerate(source.entries(), 1):
                outcome = entry.outcome
                x = space.decode(entry.genes, outcome.exact)
                cells = map(x.get, names) if space.names else x.tolist()
                numbers = outcome.values or [outcome.value] * len(values)
                yield [count, *numbers, outcome.violation, *cells]

        write_sheet(rows(), out)
    return count


def _begins_with(path: str | PathLike, header: list) -> bool:
    """Whether the file is an earlier export, with whatever was added to it since."""
    from linkmix.formats.cells import folded
    from linkmix.formats.sheets import read_sheets

    with suppress(InputError):
        first_rows = (row for sheet in read_sheets(path) for _, row in islice(sheet.rows, 1))
        return any({*map(folded, header)} <= {*map(folded, row)} for row in first_rows)
    return False
