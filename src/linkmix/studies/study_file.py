"""Studies as TOML."""

import os
import sys
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import cloudpickle

from linkmix.api import preset
from linkmix.errors import InputError, one_of
from linkmix.fingerprint import installed
from linkmix.formats import read_problem, read_space, read_toml
from linkmix.importing import load_object
from linkmix.problems import GENERATORS, BlackBox, Problem
from linkmix.studies.study import Generated, Study, within

_PROBLEM_KEYS = {
    "file": ("format", "index", "direction", "optimum"),
    "objective": ("variables", "space", "direction", "optimum", "reference"),
}


def read_study(path: str | PathLike) -> Study:
    """The files and modules that a study names are looked for beside it."""
    settings, folder = read_toml(path), Path(path).parent
    with within(path):
        for key in settings:
            one_of("setting", key, [field.name for field in fields(Study)])
        algorithms = _entries(settings, "algorithm", partial(_algorithm, folder))
        problems = _entries(settings, "problem", partial(_problem, folder))
        sizes = settings.get("sizes", ())
        if not isinstance(sizes, dict):
            sizes = dict.fromkeys(problems, sizes)
        sizes |= {name: own for name, (_, own) in problems.items() if own is not None}
        problems = {name: problem for name, (problem, _) in problems.items()}
        settings |= {"algorithms": algorithms, "problems": problems, "sizes": sizes}
        return Study(**settings)


def _entries(settings: dict, noun: str, build: Callable[[str, Any], Any]) -> dict[str, Any]:
    entries = settings.get(f"{noun}s")
    if isinstance(entries, list) and all(isinstance(each, str) for each in entries):
        entries = {name: name for name in entries}
    if not isinstance(entries, dict) or not entries:
        raise InputError(f'expected {noun}s = ["NAME", ...], or a table [{noun}s.NAME] for each')
    built = {}
    for name, entry in entries.items():
        with within(f"{noun} {name!r}"):
            if not isinstance(entry, str | dict):
                # TOML puts a setting that follows a table's header into that table.
                raise InputError("expected a name or a table (settings go above the first table)")
            built[name] = build(name, entry)
    return built


def _algorithm(folder: Path, name: str, entry: str | dict) -> Any:
    if isinstance(entry, str):
        entry = {"python" if ":" in entry else "preset": entry}
    if "python" not in entry:
        if "name" in entry:
            raise InputError(
                'the table gives the name; to choose the algorithm, write preset = "NAME"'
            )
        return preset(entry.pop("preset", name), **entry)
    found = _own(folder, entry.pop("python"))
    if not (callable(found) or entry):
        return found
    try:
        return found(**entry)
    except TypeError as error:
        raise InputError(str(error)) from error


def _problem(folder: Path, name: str, entry: str | dict) -> tuple[Any, Any]:
    """A problem or a source of instances, and its own sizes."""
    if isinstance(entry, str):
        entry = _spelled_out(folder, entry)
    for source, keys in _PROBLEM_KEYS.items():
        if source in entry:
            for key in entry:
                one_of("setting", key, (source, *keys))
            return _instance(folder, entry), None
    sizes = entry.pop("sizes", None)
    if "python" in entry:
        found = _own(folder, entry.pop("python"))
        return (partial(found, **entry) if entry and callable(found) else found), sizes
    return Generated(one_of("kind", entry.pop("kind", name), GENERATORS), entry), sizes


def _spelled_out(folder: Path, text: str) -> dict:
    kind, colon, size = text.partition(":")
    if kind in GENERATORS and (not colon or size.isdecimal()):
        return {"kind": kind, "sizes": [float(size)] if colon else None}
    if os.path.exists(folder / text):
        return {"file": text}
    return {"python" if colon else "file" if "." in text else "kind": text}


def _instance(folder: Path, entry: dict) -> Problem:
    if "file" in entry:
        path = folder / str(entry["file"])
        problem = read_problem(path, *map(entry.get, ("format", "direction", "index")))
        problem.name = path.name  # so that stored runs still match after the folder has moved
    elif ("variables" in entry) == ("space" in entry):
        raise InputError("an objective needs either variables or space")
    else:
        space = read_space(folder / str(entry["space"])) if "space" in entry else entry["variables"]
        if not callable(function := _own(folder, entry["objective"])):
            raise InputError(f"{entry['objective']} is not a function")
        problem = BlackBox(
            function, space, entry.get("direction", "max"), None, entry.get("reference")
        )
    if "optimum" in entry:
        if type(entry["optimum"]) not in (int, float):
            raise InputError(f"optimum must be a number, not {entry['optimum']!r:.80}")
        problem.optimum, problem.optimum_is_bound = entry["optimum"], False
    return problem


def _own(folder: Path, name: Any) -> Any:
    """A user's object. Its module travels to the workers, which may be on other machines."""
    found = load_object(str(name), folder)
    module = getattr(found, "__module__", None)
    if module in sys.modules and not installed(module):
        cloudpickle.register_pickle_by_value(sys.modules[module])
    return found
