"""Asking and telling through files that people edit in a spreadsheet."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

from linkmix.api.campaign import Answer, Campaign
from linkmix.api.sheet_log import Row, compare, correction, measurements_of, solution_of
from linkmix.errors import InputError
from linkmix.history.journal import Entry
from linkmix.space import Space
from linkmix.space.description import label


class Told(NamedTuple):
    """How many rows of a file were of each kind."""

    answered: int  # results of outstanding trials
    added: int  # replicates, and solutions that were never asked for
    corrected: int
    unchanged: int  # told before
    withdrawn: int = 0  # earlier measurements
    averaged: int = 0  # solutions whose new value is a replicate of an earlier one


def ask_into(campaign: Campaign, path: str | PathLike, n: int | None) -> list[int]:
    """Write n new trials to a file, or else the outstanding ones. Return their numbers."""
    check_replaceable(path, campaign.plan.space, campaign.plan.objectives, campaign.entries)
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


def check_replaceable(
    path: str | PathLike, space: Space, objectives: int, entries: list[Entry]
) -> None:
    """Refuse to write over a file that holds work of the user's which these entries lack."""
    from linkmix.formats.results import read_results, value_names, variable_names

    if not Path(path).is_file() or not Path(path).stat().st_size:
        return
    try:
        measured = read_results(path, space, objectives)
    except InputError:
        raise InputError(f"{path}: this would overwrite a file that is no plate") from None
    told = compare([row[1:] for row in measured if not row.withdrawn], entries, set(), True)
    if told.new or told.corrected:
        raise InputError(f"{path}: this would overwrite results that were not told yet")
    check_bare(path, [*variable_names(space), *value_names(space, objectives)])


def check_bare(path: str | PathLike, columns: list) -> None:
    from linkmix.formats.results import holds_only

    if not holds_only(path, columns):
        raise InputError(
            f"{path}: this would overwrite your own columns, worksheets, formulas or notes; "
            "choose another name"
        )


def tell_from(campaign: Campaign, path: str | PathLike, replace: bool | None) -> Told:
    from linkmix.formats.results import read_results

    name = Path(path).name
    measured = read_results(path, campaign.plan.space, campaign.plan.objectives)
    namesakes = {sheet for sheet, own in enumerate(campaign.sheets, 1) if own == name}
    rows = [row[1:] for row in measured if not row.withdrawn]
    found = compare(rows, campaign.entries, namesakes, replace)
    told, matched = _answers(campaign, found.new), found.matched
    changed = {
        entry.number: correction(entry, outcome)._replace(
            sheet=entry.sheet or len(campaign.sheets) + 1
        )
        for entry, outcome in found.corrected
    }
    struck = [row[1:] for row in measured if row.withdrawn or replace]
    withdrawn = measurements_of(struck, [e for e in campaign.entries if e.number not in matched])
    _pass_on_trials(withdrawn, [changed.get(n, entry) for n, entry in matched.items()], changed)
    known = measurements_of(found.new, campaign.entries)
    averaged = {*map(solution_of, known)} - {*map(solution_of, withdrawn)}
    if told or changed or withdrawn:
        campaign.sheets = [*campaign.sheets, name]
        sheet = found.sheet or len(campaign.sheets)
        campaign.tell_sheet(told, [*changed.values()], withdrawn, sheet)
    answers = sum(number is not None for number, _, _ in told)
    counts = len(found.corrected), len(matched) - len(found.corrected), len(withdrawn)
    return Told(answers, len(told) - answers, *counts, len(averaged))


def _pass_on_trials(withdrawn: list[Entry], kept: list[Entry], changed: dict[int, Entry]) -> None:
    """A trial whose answer is withdrawn stays answered if its solution has another measurement."""
    heirs = {solution_of(entry): entry for entry in kept if entry.trial is None}
    for entry in withdrawn:
        if entry.trial and (heir := heirs.pop(solution_of(entry), None)):
            outcome = heir.outcome._replace(earlier=False)
            changed[heir.number] = heir._replace(trial=entry.trial, outcome=outcome)


def _answers(campaign: Campaign, rows: list[Row]) -> list[Answer]:
    """Each row with the outstanding trial that it answers. One that answers none is data."""
    told: list[Answer] = []
    answered: set[int | None] = {None}
    for genes, outcome in rows:
        same = campaign.plan.space.stands_for(genes, outcome.exact)
        numbers = campaign.runner.numbers_of(genes) if same else []
        number = next((each for each in numbers if each not in answered), None)
        answered.add(number)
        told.append((number, genes, outcome._replace(earlier=number is None)))
    return told
