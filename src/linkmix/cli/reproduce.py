"""`linkmix reproduce`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from linkmix.cli.arguments import Scheduler, Workers
from linkmix.cli.study import Out, TimeLimit, reported
from linkmix.errors import InputError, one_of

if TYPE_CHECKING:
    from linkmix.studies import Results


def reproduce(
    paper: Annotated[str, Argument(metavar="2011|2015", help="The year of the paper.")],
    out: Out,
    quick: Annotated[bool, Option("--quick", help="Small sizes and few runs: minutes.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
) -> None:
    """Repeat the experiments of a paper, and draw its figures. The same command resumes.

    2011: Bosman and Thierens, The roles of local search, model building and optimal mixing.

    2015: de Bokx, Thierens and Bosman, In search of optimal linkage trees.
    """
    if one_of("paper", paper, ("2011", "2015")) == "2011":
        _reproduce_2011(out, quick, workers, scheduler, time_limit)
    elif time_limit is not None:
        raise InputError("--time-limit applies to 2011 only")
    else:
        _reproduce_2015(out, quick, workers, scheduler)


def _reproduce_2011(out: Path, *settings: Any) -> None:
    from linkmix.formats.files import write_lines
    from linkmix.plots.paper2011 import draw_figures
    from linkmix.studies.paper2011 import claims, reproduction

    def report(results: "Results") -> None:
        table = claims.claims_table(results)
        write_lines(table.splitlines(), out / "claims.md")
        print(table)
        draw_figures(results, out)

    reported(lambda: reproduction.reproduce(out, *settings), report, out)


def _reproduce_2015(out: Path, quick: bool, workers: int | None, scheduler: str | None) -> None:
    from linkmix.plots.paper2015 import draw_figures
    from linkmix.studies import paper2015

    draw_figures(paper2015.reproduce(out, quick, workers, scheduler), out)
    print((out / "claims.md").read_text(encoding="utf-8"))
    print(f"wrote the tables and figures to {out}", file=sys.stderr)
