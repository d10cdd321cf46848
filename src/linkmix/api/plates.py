"""Asking and telling through files that people edit in a spreadsheet."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

from linkmix.api.campaign import Answer, Campaign
from linkmix.api.sheet_log import compare
from linkmix.errors import InputError
from linkmix.space.description import label


class Told(NamedTuple):
    """How many rows of a file were of each kind."""

    answered: int  # results of outstanding trials
    added: int  # replicates, and solutions that were never asked for
    corrected: int
    unchanged: int  # told before


def ask_into(campaign: Campaign, path: str | PathLike, n: int | None) -> list[int]:
    """Write n new trials to a file, or else the outstanding ones. Return their numbers."""
    _check_replaceable(campaign, path)
    if n is None:
        _write_trials(campaign, numbers := list(campaign.runner.outstanding), path)
        return numbers
    return campaign.ask(n, lambda numbers: _write_trials(campaign, numbers, path))


def _write_trials(campaign: Campaign, numbers: list[int], path: str | PathLike) -> None:
    from linkmix.formats.results import value_names, variable_names
    from linkmix.formats.sheets import write_sheet

    space = campaign.plan.space
    names, values = variable_names(space), value_names(space, campaign.plan.objectives)
    rows = [[*map(label, names), *values]]
    for number in numbers:
        x = space.decode(campaign.runner.outstanding[number].genes)
        cells = map(x.get, names) if space.names else x.tolist()
        rows.append([*map(label, cells), *[None] * len(values)])
    # Excel takes a file without the mark for another encoding. ASCII needs none.
    write_sheet(rows, path, "utf-8" if str(rows).isascii() else "utf-8-sig")


def _check_replaceable(campaign: Campaign, path: str | PathLike) -> None:
    """Refuse to write over a file that may hold work of the user's."""
    from linkmix.formats.results import read_results

    if not Path(path).is_file() or not Path(path).stat().st_size:
        return
    try:
        measured = read_results(path, campaign.plan.space, campaign.plan.objectives)
        told = compare([row[1:] for row in measured], campaign.entries, set(), True)
    except InputError:
        raise InputError(f"{path}: this would overwrite a file that is no plate") from None
    if told.new or told.corrected:
        raise InputError(f"{path}: this would overwrite results that were not told yet")


def tell_from(campaign: Campaign, path: str | PathLike, replace: bool | None) -> Told:
    from linkmix.formats.results import read_results

    space, name = campaign.plan.space, Path(path).name
    rows = [row[1:] for row in read_results(path, space, campaign.plan.objectives)]
    namesakes = {sheet for sheet, own in enumerate(campaign.sheets, 1) if own == name}
    found = compare(rows, campaign.entries, namesakes, replace)
    told: list[Answer] = []
    answered: set[int | None] = {None}
    for genes, outcome in found.new:
        same = space.stands_for(genes, outcome.exact)
        numbers = campaign.runner.numbers_of(genes) if same else []
        number = next((each for each in numbers if each not in answered), None)
        answered.add(number)
        told.append((number, genes, outcome._replace(earlier=number is None)))
    corrected = [
        entry._replace(
            outcome=outcome._replace(earlier=entry.outcome.earlier, exact=entry.outcome.exact),
            sheet=entry.sheet or len(campaign.sheets) + 1,
            replaced=(*entry.replaced, entry.outcome.values or entry.outcome.value),
        )
        for entry, outcome in found.corrected
    ]
    if told or corrected:
        campaign.sheets = [*campaign.sheets, name]
        campaign.tell_sheet(told, corrected, found.sheet or len(campaign.sheets))
    answers = len(answered) - 1
    return Told(answers, len(told) - answers, len(corrected), found.unchanged)
