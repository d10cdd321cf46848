"""The state behind ask and tell. It follows from the log of those calls, which is what is saved."""

import secrets
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from itertools import groupby, starmap, takewhile
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import numpy as np

from linkmix.algorithms import Auto
from linkmix.api.checkpoint import Identity, check_space, refuse
from linkmix.api.concluding import connect
from linkmix.api.options import Options
from linkmix.api.planning import plan_asking
from linkmix.api.sheet_log import compare, correction, solution_of, unseen
from linkmix.engine.runners.asked import AskedRunner
from linkmix.engine.session import Session
from linkmix.errors import InputError
from linkmix.history.journal import Ask, Entry, Journal, pack
from linkmix.objective import Outcome
from linkmix.problems import Problem
from linkmix.space import SpaceLike
from linkmix.space.description import from_description
from linkmix.space.rules import describe_rules, described_rows

_WAIT = 60  # seconds that another process is given to finish its call
_MAX_REPLAYED = 300  # rows; after more, `auto` gets back to its state sooner from the history
_REMEMBERED = "seed", "algorithm", "noisy"  # keywords of the first call, unless given again
_number = attrgetter("number")

Answer = tuple[int | None, np.ndarray, Outcome]  # the outstanding trial it answers, genes, outcome


class Campaign:
    """With a journal, each call holds the file only while it lasts, so processes can share it."""

    def __init__(self, space: SpaceLike | None, direction: Any, options: Options) -> None:
        self.id, self._revision = secrets.randbits(63), 0
        self.asks: list[Ask] = []
        self.entries: list[Entry] = []
        self.sheets: list[str] = []  # the names of the files that were told, numbered from 1
        self._journal: Journal | None = None
        self._path = Path(options.checkpoint).absolute() if options.checkpoint else None
        if self._path is None:
            self._plan_for(space, direction, options)
            self._add_data()
        else:
            with closing(Journal(self._path, create=space is not None, wait=_WAIT)) as journal:
                self._open(journal, space, direction, options)
        self._rebuild()

    def _plan_for(self, space: SpaceLike | None, direction: Any, options: Options) -> None:
        if space is None:
            raise InputError("an Optimizer needs a space, or the checkpoint of an earlier one")
        problem = Problem(space, "max" if direction is None else direction)
        self.direction, self.plan = problem.direction, plan_asking(problem, options)
        self.options = replace(options, data=None)

    def _open(self, journal: Journal, space: Any, direction: Any, options: Options) -> None:
        stored, space_given = journal.settings, space is not None
        if space is None:
            if stored.get("objects"):
                raise InputError(f"{journal.path}: its choices are Python objects; give the space")
            space = from_description(stored["space"])
        unset = {
            name: stored[name]
            for name in _REMEMBERED
            if name not in options.given and name in stored
        }
        # Rules that came with a space file go when the file has them no more.
        in_space = bool(getattr(space, "rules", None))
        restated = in_space or (space_given and stored.get("rules_in_space"))
        if "require" in stored and options.require is None and not restated:
            if stored["require"]["functions"]:
                raise InputError(f"{journal.path}: it has rules that are functions; give require")
            unset["require"] = described_rows(stored["require"])
        self._plan_for(space, direction or stored.get("direction"), replace(options, **unset))
        settings, identity = (
            check_space(journal, self.plan.space, self.direction),
            Identity(self.plan, None),
        )
        if (difference := identity.difference(journal)) and not options.trust_checkpoint:
            raise refuse(journal, difference)
        named = {"algorithm": options.algorithm} if isinstance(options.algorithm, str) else {}
        settings |= {"seed": self.plan.seed, "noisy": bool(options.noisy), "id": self.id, **named}
        journal.begin(settings | identity.settings(), brief=True)
        current: dict[str, Any] = {"require": describe_rules(self.plan.space.rules)}
        if space_given:  # its features may have changed too
            current |= {"space": settings["space"], "rules_in_space": in_space}
        if any(journal.settings.get(name) != current[name] for name in current):
            journal.update(**current)
        if difference:
            journal.update(**identity.settings())
        self._load(journal)
        self._journal = journal
        try:
            self._add_data()
        finally:
            self._journal = None

    def _load(self, journal: Journal) -> None:
        self.id, self._revision = journal.settings["id"], journal.settings.get("revision", 0)
        self.asks, self.entries = journal.asks(), list(journal.entries())
        self.sheets = journal.settings.get("sheets", [])

    def _add_data(self) -> None:
        """Log the rows of `data`, which may repeat or correct those of an earlier call."""
        data = self.plan.data
        earlier = [entry for entry in self.entries if entry.outcome.earlier and not entry.sheet]
        changes = compare(data, earlier, {0}, None).corrected if earlier else []
        corrected = [*starmap(correction, changes)]
        new = [(None, *row) for row in unseen(data, [*self.entries, *corrected])]
        self._log([*corrected, *self._numbered(new)])

    def current(self) -> AbstractContextManager[Self]:
        """Hold the journal, and catch up with what others have written to it."""
        return nullcontext(self) if self._path is None else self._holding(self._path)

    @contextmanager
    def _holding(self, path: Path) -> Iterator[Self]:
        with closing(Journal(path, create=False, wait=_WAIT)) as journal:
            if journal.settings.get("id") != self.id:
                raise InputError(f"{path}: this is now the journal of another optimizer")
            seen = self._revision, self._last_number
            if seen != (journal.settings.get("revision", 0), journal.last_number):
                self._load(journal)
                self._rebuild()
            self._journal = journal
            try:
                yield self
            finally:
                self._journal = None

    @property
    def _last_number(self) -> int:
        return self.entries[-1].number if self.entries else 0

    @property
    def _numbers_taken(self) -> int:
        """The last entry before an ask may have been withdrawn since."""
        return max(self._last_number, self.asks[-1].told if self.asks else 0)

    def _numbered(self, told: Sequence[Answer]) -> list[Entry]:
        rows = enumerate(told, self._numbers_taken + 1)
        return [Entry(i, pack(genes), outcome, trial) for i, (trial, genes, outcome) in rows]

    def _log(self, events: Sequence[Ask | Entry], withdrawn: Sequence[Entry] = ()) -> None:
        if self._journal and (events or withdrawn):
            # If the write fails, the next call sees another revision, and loads the journal anew.
            self._revision += 1
            self._journal.append(events, withdrawn, revision=self._revision, sheets=self.sheets)
        for event in events:
            if isinstance(event, Ask):
                self.asks.append(event)
            elif event.number > self._last_number:
                self.entries.append(event)
            else:  # a correction
                self.entries[bisect_left(self.entries, event.number, key=_number)] = event
        for entry in withdrawn:
            del self.entries[bisect_left(self.entries, entry.number, key=_number)]

    def ask(self, n: int, deliver: Callable[[list[int]], object] | None = None) -> list[int]:
        """The numbers of n new trials. If `deliver` fails on them, they were never asked for."""
        try:
            numbers, told, now = self.runner.ask(n), self._numbers_taken, time.time()
            if deliver:
                deliver(numbers)
        except BaseException:
            self._rebuild()
            raise
        last = self.asks[-1] if self.asks else None
        if numbers or not last or (last.wanted, last.told, last.packed) != (n, told, b""):
            self._log([Ask(len(self.asks) + 1, n, told, now, self._packed(numbers))])
        self.asked_at.update(dict.fromkeys(numbers, now))
        return numbers

    def tell(self, trial: int | None, genes: np.ndarray, outcome: Outcome) -> None:
        """Store an outcome, and then let the search hear of it."""
        self._log(new := self._numbered([(trial, genes, outcome)]))
        self.asked_at.pop(trial or 0, None)
        self.runner.tell(trial, genes, outcome)
        self._average_replicates(new)

    def _average_replicates(self, new: Sequence[Entry]) -> None:
        """Repeats that the search asked for are its own business, unless a file has them."""
        replicated = False
        for entry in new:
            own = entry.trial and not entry.sheet
            replicated |= (solution := solution_of(entry)) in self._measured and not own
            self._measured.add(solution)
        if replicated:
            self.session.average_replicates()

    def tell_sheet(
        self, told: list[Answer], corrected: list[Entry], withdrawn: list[Entry], sheet: int
    ) -> None:
        """Store the new rows of a file, and its changes to earlier entries, all or none."""
        new = [each._replace(sheet=sheet) for each in self._numbered(told)]
        self._log([*corrected, *new], withdrawn)
        self._rebuild()

    def _rebuild(self) -> None:
        """Bring a new search to where the log ends."""
        first_ask = self.asks[0].told if self.asks else self._last_number
        data = [*takewhile(lambda e: e.outcome.earlier and e.number <= first_ask, self.entries)]
        told = self.entries[len(data) :]
        self.plan = replace(self.plan, data=[(each.genes, each.outcome) for each in data])
        slow = isinstance(self.plan.algorithm, Auto) and len(self.entries) > _MAX_REPLAYED
        if (slow and self.asks) or not self._replay(told):
            self._resume_from_history(told)
        times = [ask.time for ask in self.asks for _ in ask.trials(len(self.plan.space))]
        self.asked_at = {number: times[number - 1] for number in self.runner.outstanding}
        self.session.ledger.replaying = False
        connect(self.session, self.options.callback, self.options.target)

    def _start(self, restarts: int = 0) -> None:
        self.session = Session(self.plan, restarts=restarts)
        self.session.ledger.replaying = True
        self.session.load_data()
        self._measured = {*map(solution_of, self.entries[: len(self.plan.data)])}

    def _replay(self, told: list[Entry]) -> bool:
        """Repeat each call in its order. False if the search proposes other trials than it did."""
        self._start()
        runner = self.runner = AskedRunner(self.session)
        events: list[Any] = sorted([*told, *self.asks], key=_order)
        for kind, (*calls,) in groupby(events, type):
            if kind is Entry:
                for entry in calls:
                    runner.tell(entry.trial, entry.genes, entry.outcome)
                self._average_replicates(calls)
            elif not all(map(self._asks_again, calls)):
                return False
        return True

    def _asks_again(self, ask: Ask) -> bool:
        """Repeat an ask, and return whether it gives the same trials."""
        most = len(ask.trials(len(self.plan.space))) or None
        return self._packed(self.runner.ask(ask.wanted, most)) == ask.packed

    def _packed(self, numbers: list[int]) -> bytes:
        return b"".join([pack(self.runner.outstanding[number].genes) for number in numbers])

    def _resume_from_history(self, told: list[Entry]) -> None:
        self._start(restarts=len(self.asks) + 1)
        for entry in told:
            self.session.enter(entry.genes, entry.outcome)
        self._average_replicates(told)
        self.session.start_from_history()
        self.runner = AskedRunner(self.session)
        trials = [genes for ask in self.asks for genes in ask.trials(len(self.plan.space))]
        answered = {entry.trial for entry in told}
        self.runner.reopen(trials, answered - {None})  # type: ignore[arg-type]

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("session", "runner")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._rebuild()


def _order(event: Ask | Entry) -> tuple[int, int]:
    return (event.told, event.number) if isinstance(event, Ask) else (event.number, 0)
