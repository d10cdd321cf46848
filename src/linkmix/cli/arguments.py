"""The options that name a problem, shared by the commands that take one."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from linkmix.errors import InputError
from linkmix.importing import load_object

if TYPE_CHECKING:
    from linkmix.problems import Problem

PROBLEM_HELP = (
    "An instance file, or KIND:LENGTH[,SETTING=VALUE...] such as trap:100 or nk:50,seed=3."
)

Format = Annotated[
    str | None,
    Option(metavar="F", help="maxcut, cnf, wcnf, qubo, wcsp, opb, coo, ... Default: inferred."),
]
Index = Annotated[int | None, Option(metavar="K", help="Which problem of the file, from 1.")]
Maximize = Annotated[
    bool | None,
    Option(
        "--maximize/--minimize",
        help="Default: the format's direction; maximize for an objective or a command.",
        show_default=False,
    ),
]
Directions = Annotated[
    str | None, Option(metavar="max,min", help="For several objectives, the direction of each.")
]
ObjectiveName = Annotated[
    str | None, Option(metavar="MODULE:FUNCTION", help="A Python function as the objective.")
]
Variables = Annotated[int | None, Option(metavar="N", help="The objective takes N bits.")]
SpaceFile = Annotated[
    Path | None, Option(metavar="FILE", help="The objective takes the choices in this TOML file.")
]
Seed = Annotated[int | None, Option(metavar="N", help="The same seed gives the same run.")]
Workers = Annotated[int | None, Option(metavar="N", help="Work in parallel; -1 uses all cores.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]


def direction_of(maximize: bool | None, directions: str | None = None) -> Any:
    if directions is not None and maximize is not None:
        raise InputError("give --directions, or --maximize or --minimize, not both")
    if directions is not None:
        return [each.strip() for each in directions.split(",")]
    return None if maximize is None else "max" if maximize else "min"


def load_problem(
    source: str, format: str | None = None, index: int | None = None, maximize: bool | None = None
) -> "Problem":
    """The problem in a file, or a generated one."""
    direction = direction_of(maximize)
    if Path(source).exists() or not re.fullmatch(r"[A-Za-z]{2,}:[^/\\]*", source):
        from linkmix.formats import read_problem

        return read_problem(source, format, direction, index)
    if format is not None or index is not None:
        raise InputError(f"--format and --index apply to files, and {source} is generated")
    problem = generated(source)
    problem.redirect(direction)
    return problem


def generated(source: str, **settings: Any) -> "Problem":
    """The problem that text such as `nk:50,k=4,seed=3` describes."""
    from linkmix.problems import generate

    kind, _, rest = source.lower().partition(":")
    length, *given = rest.split(",")
    for setting in given:
        name, _, text = setting.partition("=")
        settings[name.strip()] = _number(text or "true", source)
    problem = generate(kind, _number(length, source), **settings)
    problem.name = source
    return problem


def _number(text: str, source: str) -> int:
    try:
        return {"true": True, "false": False}[text] if text.isalpha() else int(text)
    except (KeyError, ValueError):
        raise InputError(f"{source}: expected a whole number, not {text!r}") from None


def black_box(
    function: Callable[[Any], Any],
    variables: int | None,
    space: Path | None,
    maximize: bool | None,
    directions: str | None = None,
) -> "Problem":
    from linkmix.formats import read_space
    from linkmix.problems import BlackBox

    direction = direction_of(maximize, directions) or "max"
    if variables is not None and space is None:
        return BlackBox(function, variables, direction)
    if space is not None and variables is None:
        return BlackBox(function, read_space(space), direction)
    raise InputError("an objective needs either --variables N or --space FILE")


def load_function(name: str) -> Callable[[Any], Any]:
    """The function that `module:function` names. The working directory is importable."""
    found = load_object(name, Path.cwd())
    if not callable(found):
        raise InputError(f"{name} is not a function")
    return found
