"""Making sure that a journal's evaluations are those of this very problem."""

import hashlib
import math
import sys
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from linkmix.engine.backends import Backend
from linkmix.engine.plan import Plan
from linkmix.engine.runners.lanes import Flight
from linkmix.fingerprint import changed_parts, fingerprint_parts, release
from linkmix.history.journal import Entry, Journal
from linkmix.objective import Outcome, name_of, show
from linkmix.problems import Problem, Sum
from linkmix.space import Choice, Space
from linkmix.space.description import describe, from_description, has_objects, same_encoding
from linkmix.storage import StorageError

_ROUNDING = 1e-9  # of a value; another machine can add up in another order
_WAIT = 0.1  # seconds
# These say where a problem came from and what is known about it. They do not change its values.
_INCIDENTAL = "name", "format", "optimum", "best_solution", "direction", "space"


def check_space(journal: Journal, space: Space, direction: Any) -> dict[str, Any]:
    """Refuse a journal of another space or direction. Return the settings that describe ours."""
    direction = direction if isinstance(direction, str) else list(direction)  # as JSON has it
    stored, ours = journal.settings, {"space": describe(space), "direction": direction}
    difference = None
    if stored and stored["direction"] != direction:
        difference = f"direction ({stored['direction']}, not {direction})"
    alike = not stored or stored["space"] == ours["space"]
    if not (alike or same_encoding(from_description(stored["space"]), space)):
        difference = f"space ({_first_difference(stored['space'], ours['space'])})"
    if difference:
        raise StorageError(
            f"{journal.path}: the journal is of another {difference}; choose another file. If its "
            "solutions and values still hold, give it as data= there, or export it and tell that"
        )
    return ours | {"objects": has_objects(space)}


def _first_difference(*described: Any) -> str:
    """The first variable in which two spaces differ, or else the start of each."""
    if all(isinstance(each, list) and isinstance(each[0], list) for each in described):
        pairs = zip_longest(*([entry[:2] for entry in each] for each in described))
        described = next((pair for pair in pairs if pair[0] != pair[1]), described)
    return "{!r:.100}, not {!r:.100}".format(*described)


class Identity:
    """The names and the fingerprint of what gives a run its values."""

    def __init__(self, plan: Plan, constraint: Any) -> None:
        """`constraint` is the user's own."""
        objective, variables = plan.objective, (plan.space.variables or {}).items()
        self._names: dict[str, str | None] = {}
        # Objects have no label that tells them apart.
        self._sources: dict[str, Any] = {
            f"the choices of {name!r}": each.values
            for name, each in variables
            if isinstance(each, Choice) and has_objects(Space({0: Choice(each.values)}))
        }
        if objective:
            self._names["objective"] = _name(objective.function)
            self._names["constraint"] = objective.constraint and name_of(objective.constraint)
            self._sources |= {"objective": _source(objective.function), "constraint": constraint}
        self._parts = fingerprint_parts(self._sources)
        self._state: set[str] = set()  # parts that the objective itself changes, such as a counter

    def difference(self, journal: Journal) -> str | None:
        """What sets the journal's objective apart from ours, if anything does."""
        for name, ours in self._names.items():
            if (theirs := journal.settings.get(name, ours)) != ours:
                return f"is of another {name} ({theirs!r:.60}, not {ours!r:.60})"
        stored = journal.settings.get("fingerprint", {})
        if stored.get("versions") != _versions():  # the same code has another fingerprint
            return None
        self._state = set(stored["state"])
        old = {path: stored["parts"][path] for path in stored["parts"] if self._covers(path)}
        new = {path: self._parts[path] for path in self._parts if self._covers(path, stored)}
        changed = changed_parts(old, new, ignored=self._state)
        return f"is of another objective: {max(changed, key=len)} has changed" if changed else None

    def _covers(self, path: str, stored: dict | None = None) -> bool:
        """Ask and tell has no objective, so only the choices can be compared with it."""
        roots = self._sources if stored is None else stored["parts"]
        return any(path.startswith(root) for root in roots)

    def settings(self) -> dict[str, Any]:
        fingerprint = {"versions": _versions(), "parts": self._parts, "state": sorted(self._state)}
        return {**self._names, "fingerprint": fingerprint}

    def note_state(self, journal: Journal) -> None:
        """Store which parts have changed in this run. They cannot identify the objective."""
        changed = changed_parts(self._parts, fingerprint_parts(self._sources), self._state)
        if changed:
            self._state |= set(changed)
            journal.update(**self.settings())


def _versions() -> list:
    return [release(), *sys.version_info[:2]]


def _source(function: Any) -> Any:
    """What to fingerprint. An external program is known by its name, which is its command line."""
    if isinstance(function, Problem):
        state: Any = function.__getstate__()
        return {name: state[name] for name in state if name not in _INCIDENTAL}
    return None if type(function).__module__.startswith("linkmix.") else function


def _name(function: Any) -> str:
    if not isinstance(function, Problem):
        return name_of(function)
    digest = hashlib.sha256()  # two instances can share a name
    if isinstance(function, Sum):
        fields = {"starts": function.starts, "members": function.members, **function.term_fields()}
        for name in ("starts", "members", "weights", "tables", "wanted"):
            digest.update(np.asarray(fields.get(name, ()), "<f8").tobytes())
    return f"{type(function).__name__} {digest.hexdigest()[:16]}"


def refuse(journal: Journal, difference: str) -> StorageError:
    return StorageError(
        f"{journal.path}: the journal {difference}. If its values still hold, go on with "
        "trust_checkpoint=True (--trust-checkpoint); else choose another checkpoint file"
    )


def confirm_best(journal: Journal, plan: Plan, backend: Backend) -> None:
    """Evaluate the journal's best solution again. That shows a change in a file or a program."""
    best = journal.best(plan.sign, lambda entry: _allowed(entry, plan))
    if best is None or plan.noisy or best.outcome.exact != plan.space.pinned_values(best.genes):
        return
    [fresh] = (entry.outcome for entry in _evaluate_again([best], backend))
    now, then = _numbers(fresh), _numbers(best.outcome)
    pairs = zip(now, then, strict=False)
    if len(now) != len(then) or not all(math.isclose(*pair, rel_tol=_ROUNDING) for pair in pairs):
        x = show(plan.space.decode(best.genes))
        change = f"{x:.200} had {_shown(best.outcome)}, and now has {_shown(fresh)}"
        raise refuse(journal, f"is of another objective, or of a noisy one: {change}")


def _numbers(outcome: Outcome) -> tuple[float, ...]:
    return outcome.violation, *(outcome.values or [outcome.value])


def _shown(outcome: Outcome) -> str:
    violation = f" with a violation of {outcome.violation:g}" if outcome.violation else ""
    return f"the value {outcome.values or outcome.value}{violation}"


def _allowed(entry: Entry, plan: Plan) -> bool:
    return not plan.space.rules or plan.space.rules.holds(entry.genes, entry.outcome.exact)


def retry_failures(journal: Journal, plan: Plan, backend: Backend) -> None:
    """Evaluate again what failed, and put each new outcome in the place of the old one."""
    failures = [e for e in journal.failures() if not e.outcome.earlier and _allowed(e, plan)]
    for entry in _evaluate_again(failures, backend):
        journal.add(entry)
        journal.save()


def _evaluate_again(entries: list[Entry], backend: Backend) -> Iterator[Entry]:
    waiting = {}
    for entry in entries:
        flight = Flight(len(genes := entry.genes))
        flight.genes[:], waiting[flight] = genes, entry
        backend.submit(flight)
    while waiting:
        for flight in backend.collect(_WAIT):
            assert flight.outcome
            yield waiting.pop(flight)._replace(outcome=flight.outcome)
