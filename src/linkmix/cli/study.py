"""`linkmix study`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from linkmix.cli.arguments import Scheduler, Workers

if TYPE_CHECKING:
    from linkmix.studies import Results

Out = Annotated[
    Path, Option(metavar="DIR", help="The folder for the results. Runs stored there are reused.")
]
TimeLimit = Annotated[
    float | None, Option(metavar="SECONDS", help="Start no run after this long, and report.")
]
_PROBLEMS_IN_A_FIGURE = 6


def study(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="Algorithms, problems and sizes.")],
    out: Out,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
) -> None:
    """Run algorithms on problems at several sizes, with many seeds. The same command resumes."""
    from linkmix.plots.scaling import plot_scaling
    from linkmix.studies import run_study

    def report(results: "Results") -> None:
        print(results)
        for page, start in enumerate(range(0, len(results.problems), _PROBLEMS_IN_A_FIGURE), 1):
            problems = results.problems[start : start + _PROBLEMS_IN_A_FIGURE]
            name = "scaling.png" if page == 1 else f"scaling-{page}.png"
            plot_scaling(results, out / name, problems=problems)

    pool: dict = {"workers": workers, "scheduler": scheduler}
    reported(
        lambda: run_study(file, out, time_limit=time_limit, progress=True, **pool), report, out
    )


def reported(run: Callable[[], "Results"], report: Callable[["Results"], None], out: Path) -> None:
    """Report what is done, also after Ctrl-C."""
    status = 0
    try:
        results = run()
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "linkmix_result"):
            raise
        results, status = interrupt.linkmix_result, 130
    report(results)
    rest = "" if results.finished else "; the same command goes on with the rest"
    print(f"wrote the tables and figures to {out}{rest}", file=sys.stderr)
    raise Exit(status)
