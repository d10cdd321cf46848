"""Problems from and to files, in any of the formats.

A format is a module with `SUFFIXES` and `read(text)`. If its first lines give it away, it also
has `matches(head)`, or `announced(opening)` where a header or a comment leaves no doubt.
"""

import os
from pathlib import Path
from typing import Any, TextIO

from linkmix.errors import InputError, one_of
from linkmix.formats import bqp, cnf, coo, ising, maxcut, mqlib, nk, opb, qubo, sparse, wcnf, wcsp
from linkmix.formats.files import FilePath, suffix, write_lines
from linkmix.formats.text import Text
from linkmix.problems import Ising, MaxCut, MaxSat, Problem, TableSum
from linkmix.problems.pairwise import Pairwise

# The first match wins, and an Ising file can begin like a graph.
FORMATS: dict[str, Any] = {
    "nk": nk,
    "ising": ising,
    "maxcut": maxcut,
    "cnf": cnf,
    "wcnf": wcnf,
    "bqp": bqp,
    "sparse": sparse,
    "mqlib": mqlib,
    "qubo": qubo,
    "wcsp": wcsp,
    "opb": opb,
    "coo": coo,
    "coo-spin": coo.SPIN,
    "coo-binary": coo.BINARY,
}
# What each format can hold, and in which direction. A problem's own format comes first.
WRITERS = {
    "maxcut": (MaxCut, "max"),
    "ising": (Ising, "min"),
    "nk": (TableSum, "max"),
    "wcnf": (MaxSat, "min"),
    "qubo": (Pairwise, None),
}


def read_problem(
    path: FilePath,
    format: str | None = None,
    direction: str | None = None,
    index: int | None = None,
) -> Problem:
    """Read an instance file, plain or compressed (.gz, .xz, .bz2, .lzma).

    `format` is inferred where the name or the content settles it. `direction`, "max" or "min",
    overrides the format's own. `index` picks one problem, from 1, out of a file with several.
    """
    if format is not None:
        one_of("format", format, FORMATS)
    if direction is not None:
        one_of("direction", direction, ("max", "min"))
    text = Text(path, direction, index)
    if not text.head(1)[0]:
        raise text.error("the file is empty, or holds only comments")
    format = format or _infer_format(text)
    problem = _read(text, format)
    problem.redirect(direction)
    problem.format, problem.name = format, Path(path).name
    return problem


def _infer_format(text: Text) -> str:
    head = text.head(3)
    for name in FORMATS:
        if head[0][:2] == [b"p", name.encode()]:
            return name
    for name, module in FORMATS.items():
        if suffix(text.path) in module.SUFFIXES:
            return name
    for name, module in FORMATS.items():
        if hasattr(module, "announced") and module.announced(text.opening):
            return name
    if text.stated_offsets:
        return "sparse"
    text.format_was_guessed = True
    for name, module in FORMATS.items():
        if hasattr(module, "matches") and module.matches(head):
            return name
    next(text.lines())
    raise text.error(
        f"cannot tell the format; choose with --format (format= in Python): {', '.join(FORMATS)}"
    )


def _read(text: Text, format: str) -> Problem:
    try:
        problem = FORMATS[format].read(text)
        text.finish()
        text.choose(text.problems)
    except InputError as error:
        # What a problem's constructor refuses does not name the file yet.
        place = "" if str(error).startswith(str(text.path)) else f"{text.path}: "
        how = "" if ": ambiguous" in str(error) else f" (read as {format})"
        raise InputError(f"{place}{error}{how}") from None
    return problem


def write_problem(problem: Problem, target: FilePath | TextIO, format: str | None = None) -> None:
    """Write to a path or a text stream, in the format of the extension or else of the problem."""
    name = type(problem).__name__
    fitting = [each for each, (kind, _) in WRITERS.items() if isinstance(problem, kind)]
    if not fitting:
        raise InputError(
            f"a {name} has no file format; MaxCut, Ising, Quadratic, MaxSat and TableSum can be "
            "written"
        )
    extension = suffix(target) if isinstance(target, str | os.PathLike) else ""
    named = (each for each, module in FORMATS.items() if extension in module.SUFFIXES)
    format = next(named, fitting[0]) if format is None else one_of("format", format, FORMATS)
    if format not in fitting:
        raise InputError(f"a {name} can be written as {' or '.join(fitting)}, not as {format}")
    if (direction := WRITERS[format][1]) not in (None, problem.direction):
        raise InputError(f"a {name} file always has the direction {direction!r}")
    write_lines(FORMATS[format].write(problem), target)
