"""`linkmix generate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linkmix.cli.arguments import generated
from linkmix.errors import InputError


def generate(
    kind: Annotated[
        str, Argument(metavar="KIND", help="nk, maxcut, ising, trap or onemax; or as in nk:50,k=4.")
    ],
    length: Annotated[int | None, Argument(metavar="[LENGTH]", help="How many variables.")] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same instance.")] = 0,
    k: Annotated[int | None, Option("--k", metavar="N", help="nk, trap: bits in a term.")] = None,
    shift: Annotated[int | None, Option(metavar="N", help="nk: distance between terms.")] = None,
    shuffle: Annotated[bool, Option("--shuffle", help="trap: scatter the blocks.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: standard output.")] = None,
) -> None:
    """Write a seeded instance file, which `linkmix solve` reads."""
    if (":" in kind) == (length is not None):
        raise InputError("give the length once, as in: linkmix generate nk 50")
    from linkmix.formats import write_problem

    given = {"k": k, "shift": shift, "shuffle": shuffle or None}
    settings = {name: value for name, value in given.items() if value is not None}
    problem = generated(kind if length is None else f"{kind}:{length}", seed=seed, **settings)
    write_problem(problem, out or sys.stdout)
