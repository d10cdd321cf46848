"""Problems from and to files, in any of the formats.

A format is a module with `SUFFIXES` and `read(text)`. If its first lines give it away, it also
has `matches(head)`.
"""

from pathlib import Path
from types import ModuleType
from typing import TextIO

from linkmix.errors import InputError, one_of
from linkmix.formats import bqp, cnf, ising, maxcut, mqlib, nk, qubo, sparse, wcnf
from linkmix.formats.files import FilePath, suffix, write_lines
from linkmix.formats.text import Text
from linkmix.problems import Ising, MaxCut, Problem, TableSum

# The first match wins, and an Ising file can begin like a graph.
FORMATS: dict[str, ModuleType] = {
    "nk": nk,
    "ising": ising,
    "maxcut": maxcut,
    "cnf": cnf,
    "wcnf": wcnf,
    "bqp": bqp,
    "sparse": sparse,
    "mqlib": mqlib,
    "qubo": qubo,
}
WRITERS = ((MaxCut, maxcut, "max"), (Ising, ising, "min"), (TableSum, nk, "max"))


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
    if direction is not None and direction != problem.direction:
        problem.direction, problem.optimum, problem.best_solution = direction, None, None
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


def write_problem(problem: Problem, target: FilePath | TextIO) -> None:
    """Write a MaxCut, an Ising or a binary TableSum (as nk) to a path or a text stream."""
    for kind, module, direction in WRITERS:
        if isinstance(problem, kind):
            if problem.direction != direction:
                raise InputError(f"a {kind.__name__} file always has the direction {direction!r}")
            return write_lines(module.write(problem), target)
    raise InputError(
        f"a {type(problem).__name__} has no file format; MaxCut, Ising and TableSum can be written"
    )
