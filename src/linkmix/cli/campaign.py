"""`linkmix ask`, `tell` and `show`: a campaign through spreadsheets."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from linkmix.cli import arguments as shared
from linkmix.cli import report
from linkmix.errors import InputError

if TYPE_CHECKING:
    from linkmix.api import Optimizer
    from linkmix.api.reading import Reading

Campaign = Annotated[Path, Argument(metavar="CAMPAIGN", help="The journal that holds it.")]
SpaceFile = Annotated[
    Path | None, Option(metavar="FILE", help="The variables, as TOML; needed on first use.")
]
_SHOWN = 5  # solutions, variables and interactions


def ask(
    campaign: Campaign,
    out: Annotated[Path, Option(metavar="FILE", help="The CSV or .xlsx file to write.")],
    n: Annotated[int, Option("-n", metavar="N", help="How many trials.")] = 1,
    space: SpaceFile = None,
    maximize: shared.Maximize = None,
    directions: shared.Directions = None,
    seed: shared.Seed = None,
    again: Annotated[
        bool, Option("--again", help="Write the outstanding trials, instead of new ones.")
    ] = False,
) -> None:
    """Choose the next trials, and write them with an empty column for their values."""
    optimizer = _open(campaign, space, shared.direction_of(maximize, directions), seed)
    count = len(optimizer.ask_file(out, None if again else n))
    ending = "; nothing more is left to try" if count < n and not again else ""
    print(f"wrote {count:,} trials to {out}{ending}")


def tell(
    campaign: Campaign,
    results: Annotated[Path, Argument(metavar="RESULTS", help="A CSV or .xlsx file.")],
    space: SpaceFile = None,
    maximize: shared.Maximize = None,
    directions: shared.Directions = None,
    seed: shared.Seed = None,
    replace: Annotated[
        bool | None,
        Option(
            "--replace/--replicates",
            help="What another value for a told solution is. Default: a correction if the file "
            "is a later version of one that was told, and else a replicate.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Store measured values: of trials that were asked for, or of any other solutions."""
    optimizer = _open(campaign, space, shared.direction_of(maximize, directions), seed)
    told = optimizer.tell_file(results, replace)
    words = "trials answered", "further rows added", "values corrected", "rows were told before"
    pairs = zip(told[:5], [*words, "earlier values withdrawn"], strict=True)
    counts = [f"{count:,} {word}" for count, word in pairs if count]
    print(*counts or [f"no row of {results} has a value"], sep=", ", end="; ")
    print(f"{len(optimizer.outstanding):,} trials are outstanding")
    if told.averaged and replace is None:
        print(
            f"{told.averaged:,} solutions had another value before, and now count with the mean. "
            "If the new values are corrections, tell this file again with --replace."
        )


def _open(campaign: Path, space: Path | None, direction: Any, seed: int | None) -> "Optimizer":
    from linkmix.api import Optimizer
    from linkmix.formats import read_space

    new = not campaign.exists()
    if new and space is None:
        raise InputError(f"{campaign}: no such campaign; to begin one, give --space FILE")
    variables = read_space(space, listed=0) if space else None  # a range takes rounded settings
    optimizer = Optimizer(variables, direction, checkpoint=campaign, seed=seed)
    if new and direction is None:
        print(f"began {campaign}, to maximize the value")
    return optimizer


def show(
    campaign: Campaign,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Write a report as .html, or a figure.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """The best so far, the progress, the outstanding trials, and what matters."""
    from linkmix.api.reading import read

    reading = read(campaign)
    if plot:
        from linkmix.plots.run import plot_result

        plot_result(reading.result, plot, reading.problem)
    print((_as_json if json else _as_text)(reading))


def _as_text(reading: "Reading") -> str:
    from linkmix.api.markup import most_important, text

    problem, result, outstanding = reading
    earlier = len(result._evaluations.rows.genes) - result.nfev
    counts = [f"{result.nfev:,} evaluations", f"{earlier:,} further rows" * (earlier > 0)]
    counts.append(f"{result.failures:,} failed" * (result.failures > 0))
    gains = [f"{text(each.value)} at {each.evaluations:,}" for each in result.history[-_SHOWN:]]
    waiting = [*map(text, outstanding[:_SHOWN]), "..." * (len(outstanding) > _SHOWN)]
    pairs = (" & ".join(map(str, each.variables)) for each in result.interactions[:_SHOWN])
    rows = {
        "campaign": report.describe(problem),
        "told": ", ".join(filter(None, counts)),
        "progress": ", ".join(gains) if len(problem.signs) == 1 else None,
        "best": "\n".join(f"{text(fun):9} {text(x)}" for x, fun in result.top(_SHOWN)),
        "violation": f"{result.maxcv:g}: nothing is feasible yet" if result.maxcv else None,
        "outstanding": "\n".join([f"{len(outstanding):,}", *filter(None, waiting)]),
        "what matters": most_important(result, 2 * _SHOWN),
        "interactions": ", ".join(pairs),
    }
    return report.aligned(rows)


def _as_json(reading: "Reading") -> str:
    problem, result, outstanding = reading
    record = report.record(problem, result) | {
        "top": [each._asdict() for each in result.top()],
        "history": [{"evaluations": e.evaluations, "value": e.value} for e in result.history],
        "outstanding": outstanding,
        "importance": result.importance,
        "interactions": [each._asdict() for each in result.interactions],
    }
    return json.dumps(report.plain(record), default=str)
