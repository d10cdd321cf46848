"""`linkmix reproduce`."""

from typing import TYPE_CHECKING, Annotated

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
    if one_of("paper", paper, ("2011", "2015")) == "2015":
        if time_limit is not None:
            raise InputError("--time-limit applies to 2011 only")
        from linkmix.studies import paper2015

        paper2015.reproduce(out, quick, 1 if workers is None else workers, scheduler)
        return
    from linkmix.plots.paper2011 import draw_figures
    from linkmix.studies.paper2011 import claims, experiment

    def report(results: "Results") -> None:
        (out / "claims.md").write_text(claims.claims_table(results), encoding="utf-8")
        draw_figures(results, out)

    reported(lambda: experiment.reproduce(out, quick, workers, scheduler, time_limit), report, out)
