"""Telling a file of results: which rows are new, which were told before, and which correct one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linkmix.history.journal import Entry, pack
from linkmix.objective import Outcome

Row = tuple[np.ndarray, Outcome]


class Comparison(NamedTuple):
    new: list[Row]
    corrected: list[tuple[Entry, Outcome]]
    matched: dict[int, Entry]  # those that a row repeats or corrects, by their numbers
    sheet: int | None  # the earlier file of which this one is a later version


def _solution(packed: bytes, outcome: Outcome) -> tuple:
    # A spreadsheet keeps 15 digits.
    exact = outcome.exact
    return (packed, *[f"{value:.15g}" for value in exact.values()]) if exact else (packed,)


def measurements_of(rows: Sequence[Row], entries: Sequence[Entry]) -> list[Entry]:
    """The entries that have the solution of one of the rows."""
    solutions = {_solution(pack(genes), outcome) for genes, outcome in rows}
    return [each for each in entries if solution_of(each) in solutions]


def solution_of(entry: Entry) -> tuple:
    return _solution(entry.packed, entry.outcome)


def correction(entry: Entry, outcome: Outcome) -> Entry:
    """The entry with another outcome. It keeps its old value aside."""
    old = entry.outcome
    return entry._replace(
        outcome=outcome._replace(earlier=old.earlier, exact=old.exact),
        replaced=(*entry.replaced, old.values or old.value),
    )


def _measurement(outcome: Outcome) -> tuple:
    return tuple(f"{n:.15g}" for n in (outcome.value, outcome.violation, *outcome.values))


def unseen(rows: Sequence[Row], entries: Sequence[Entry]) -> list[Row]:
    """The rows that are left when each entry takes one with its solution and its values."""
    known = Counter((solution_of(entry), _measurement(entry.outcome)) for entry in entries)
    left = []
    for genes, outcome in rows:
        known[row := (_solution(pack(genes), outcome), _measurement(outcome))] -= 1
        if known[row] < 0:
            left.append((genes, outcome))
    return left


def compare(
    rows: Sequence[Row], entries: Sequence[Entry], namesakes: set[int], replace: bool | None
) -> Comparison:
    """Compare a file's rows with those of each earlier file, the latest first.

    Another value for a solution corrects the old one if the file is a later version of the file
    that held that. Otherwise it is a replicate. `replace` decides this instead, unless it is None.
    `namesakes` are the earlier files of the same name.
    """
    waiting: dict[tuple, list[int]] = defaultdict(list)
    for i, (genes, outcome) in enumerate(rows):
        waiting[_solution(pack(genes), outcome)].append(i)
    sheets: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries if replace is not False else ():
        sheets[entry.sheet or 0].append(entry)
    nothing_new = waiting.keys() <= {solution_of(each) for each in entries}
    present, corrected, revised = set(waiting), [], None
    matched: dict[int, Entry] = {}
    # A file that was told before is recognized first, whatever was told after it.
    for whole_only in (True, False):
        for sheet in sorted(sheets, reverse=True):
            own = sheets[sheet]
            same, other = _paired(own, rows, waiting)
            if whole_only and len(same) < len(own):
                continue
            del sheets[sheet]
            shared = sum(solution_of(each) in present for each in own)
            # Many solutions can share a value such as 0, so each value is evidence only once.
            evidence = len({_measurement(entry.outcome) for entry, _ in same})
            alike = 2 * shared >= len(own) and evidence >= len(other)
            saved_again = sheet in namesakes and (nothing_new or shared == len(own))
            if not (replace or not other or alike or saved_again):
                continue
            for entry, i in same + other:
                waiting[solution_of(entry)].remove(i)
            corrected += [(entry, rows[i][1]) for entry, i in other]
            matched |= {entry.number: entry for entry, _ in same + other}
            revised = revised or (sheet if 2 * shared >= len(own) else None)
    new = [rows[i] for i in sorted(i for left in waiting.values() for i in left)]
    return Comparison(new, corrected, matched, revised)


def _paired(
    entries: list[Entry], rows: Sequence[Row], waiting: dict[tuple, list[int]]
) -> tuple[list[tuple[Entry, int]], list[tuple[Entry, int]]]:
    """Entries with a row of the same solution: those with the same values, and those without."""
    same: list[tuple[Entry, int]] = []
    other: list[tuple[Entry, int]] = []
    left, taken = entries, set()
    for pairs, equal in ((same, True), (other, False)):
        unpaired = []
        for entry in left:
            wanted = _measurement(entry.outcome)
            for i in waiting.get(solution_of(entry), ()):
                if i not in taken and (not equal or _measurement(rows[i][1]) == wanted):
                    pairs.append((entry, i))
                    taken.add(i)
                    break
            else:
                unpaired.append(entry)
        left = unpaired
    return same, other
