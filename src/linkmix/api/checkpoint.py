"""Tying a run to its journal, and exporting a journal."""

import csv
import hashlib
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from heapq import nlargest
from math import isnan
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from linkmix.api.session import Session
from linkmix.engine.gate import restore
from linkmix.engine.journal import Entry, Journal
from linkmix.engine.lane import new_lane
from linkmix.errors import InputError
from linkmix.objective import Objective, name_of
from linkmix.problems import Problem, Sum
from linkmix.space import Space


def identity(problem: Problem, objective: Objective) -> dict[str, Any]:
    """What must stay the same for a journal's evaluations to hold."""
    name = name_of(objective.function)
    if isinstance(objective.function, Problem):  # two instances can share a name
        name = f"{type(objective.function).__name__} {_digest(objective.function)}"
    constraint = None if objective.constraint is None else name_of(objective.constraint)
    return {
        "space": _describe(problem.space),
        "direction": problem.direction,
        "objective": name,
        "constraint": constraint,
    }


def _digest(problem: Problem) -> str:
    digest = hashlib.sha256()
    if isinstance(problem, Sum):
        fields = {"starts": problem.starts, "members": problem.members, **problem.term_fields()}
        for name in ("starts", "members", "weights", "tables", "wanted"):
            digest.update(np.asarray(fields.get(name, ()), "<f8").tobytes())
    return digest.hexdigest()[:16]


def _describe(space: Space) -> Any:
    if space.choices is None:
        return len(space) if space.binary else space.sizes.tolist()
    return [[_label(name), [*map(_label, choices)]] for name, choices in space.choices.items()]


def _label(choice: Any) -> Any:
    """A choice as JSON, the same in every process."""
    if isinstance(choice, np.generic):
        choice = choice.item()
    if isinstance(choice, str | int | None) or (isinstance(choice, float) and np.isfinite(choice)):
        return choice
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(choice))


@contextmanager
def keep_improvements(session: Session, journal: Journal) -> Iterator[None]:
    """Journal only the gains of a run with partial evaluations, which are cheaper than a row."""
    gate, lane = session.gate, new_lane(session.problem.length)

    def score(entry: Entry) -> tuple[float, float]:
        return -entry.outcome[1], session.sign * entry.outcome[0]

    stored = nlargest(1, (each for each in journal.skip() if not isnan(each.outcome[0])), score)
    record = [*map(score, stored)]

    def add() -> None:
        if not record or (gate.best_feasibility, gate.best_value) > record[0]:
            outcome = session.ledger.value, -gate.best_feasibility, gate.best_maxcv
            journal.add(journal.advance()[0], gate.best, outcome)
            journal.save()

    session.ledger.on_improvement = add
    try:
        yield
    finally:
        for entry in stored:  # in case this call had less time than an earlier one
            trial = lane.trial
            trial.x[:] = entry.genes
            trial.value, trial.violation, trial.maxcv = entry.outcome
            restore.run(gate, lane)
        session.ledger.record()


def export_journal(journal: str | PathLike, out: str | PathLike) -> int:
    """Write every evaluation of a journal as CSV; return how many there are."""
    with closing(Journal(journal, create=False)) as source:
        if Path(out).exists() and Path(out).samefile(journal):
            raise InputError(f"{out}: the export would overwrite the journal")
        space, count = source.settings["space"], 0
        sizes = [2] * space if isinstance(space, int) else space
        named = [
            each if isinstance(each, list) else [f"x{i}", range(each)]
            for i, each in enumerate(sizes)
        ]
        with open(out, "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["evaluation", "value", "violation", *(as_text(n) for n, _ in named)])
            for count, entry in enumerate(source.entries(), 1):
                genes = zip(named, entry.genes.tolist(), strict=True)
                values = (as_text(choices[gene]) for (_, choices), gene in genes)
                writer.writerow([count, *entry.outcome[:2], *values])
    return count


def as_text(cell: Any) -> Any:
    """Keep a spreadsheet from reading a user's text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
