"""A journal as a result. Reading needs none of the user's code, and leaves the file as it is."""

from contextlib import closing
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from linkmix.api.concluding import result_of
from linkmix.api.options import Options
from linkmix.api.planning import plan_asking
from linkmix.api.result import Result
from linkmix.engine.noise import report
from linkmix.engine.population import Solution
from linkmix.engine.session import Session
from linkmix.history.journal import Journal
from linkmix.problems import Problem
from linkmix.space import GENE
from linkmix.space.description import from_description
from linkmix.space.rules import described_rows

_WAIT = 5  # seconds; a call of ask or tell ends soon, but a run does not


class Reading(NamedTuple):
    problem: Problem
    result: Result
    outstanding: list[Any]  # solutions that were asked for and not yet told


def read_journal(journal: str | PathLike) -> Result:
    """The result that a checkpoint or a campaign holds. Replicates count with their mean."""
    return read(journal).result


def read(path: str | PathLike) -> Reading:
    with closing(Journal(path, create=False, wait=_WAIT)) as journal:
        settings, entries, asks = journal.settings, list(journal.entries()), journal.asks()
    problem = Problem(from_description(settings["space"]), settings["direction"])
    problem.name, space = journal.path.name, problem.space
    rules = described_rows(settings["require"]) if "require" in settings else None
    plan = plan_asking(problem, Options(seed=settings["seed"], require=rules))
    session = Session(replace(plan, data=[(each.genes, each.outcome) for each in entries]))
    session.ledger.warned = True
    session.load_data()
    if settings.get("winner"):
        genes, score = settings["winner"]
        winner = Solution(np.array(genes, GENE), tuple(score))
        report(session, winner, len(session.ledger.improvements))
    trials = [genes for ask in asks for genes in ask.trials(len(space))]
    answered = {entry.trial for entry in entries}
    outstanding = [space.decode(x) for number, x in enumerate(trials, 1) if number not in answered]
    waiting = f"{len(outstanding):,} trials are outstanding" if outstanding else None
    session.ledger.reason = session.ledger.reason or waiting or "no trial is outstanding"
    return Reading(problem, result_of(session, None), outstanding)
