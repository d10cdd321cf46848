"""`linkmix learn-linkage`."""

from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linkmix.cli import arguments as shared
from linkmix.cli.report import prints_to_stderr
from linkmix.errors import InputError


def learn_linkage(
    out: Annotated[Path, Option(metavar="FILE", help="The linkage file to write.")],
    sources: Annotated[
        list[str] | None, Argument(metavar="[PROBLEM]...", help=shared.PROBLEM_HELP)
    ] = None,
    format: shared.Format = None,
    index: shared.Index = None,
    maximize: shared.Maximize = None,
    objective: shared.ObjectiveName = None,
    variables: shared.Variables = None,
    space: shared.SpaceFile = None,
    target: Annotated[
        list[float] | None,
        Option(
            metavar="V",
            help="The value that runs must reach: once, or once for each problem. "
            "Default: the known optimum, or else a value that short runs reach.",
        ),
    ] = None,
    held_out: Annotated[
        list[str] | None,
        Option(metavar="PROBLEM", help="Only measure the gain on this one. May be repeated."),
    ] = None,
    max_evaluations: Annotated[
        float | None, Option(metavar="N", help="The budget of all stages together.")
    ] = None,
    max_seconds: Annotated[
        float | None, Option(metavar="S", help="The budget in seconds. Default: 60.")
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="joint, staged (a tree, then pruning) or paper.")
    ] = "joint",
    cover: Annotated[
        bool, Option(help="Keep every variable in some set, which other instances need.")
    ] = True,
    seed: shared.Seed = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    checkpoint: Annotated[
        Path | None,
        Option(metavar="FILE", help="Keep the results here. Default: OUT.partial, until the end."),
    ] = None,
    json: Annotated[bool, Option("--json", help="Print the result as one JSON object.")] = False,
) -> None:
    """Learn fixed linkage for `solve --linkage` from instances. The same command resumes."""
    if bool(sources) == bool(objective):
        raise InputError("give either problems (FILE or nk:25) or --objective")
    if sources and (variables or space):
        raise InputError("--variables and --space go with --objective")
    _check_out(out, [*(sources or ()), *(held_out or ()), space, checkpoint])
    from linkmix.offline import learning

    partial = checkpoint or out.with_name(f"{out.name}.partial")
    with prints_to_stderr():
        problems, others = (
            [shared.load_problem(source, format, index, maximize) for source in given or ()]
            for given in (sources, held_out)
        )
        if objective:
            function = shared.load_function(objective)
            problems = [shared.black_box(function, variables, space, maximize)]
        learned = learning.learn_linkage(
            problems,
            target=target[0] if target and len(target) == 1 else target or None,
            held_out=others,
            max_evaluations=max_evaluations,
            max_seconds=max_seconds,
            method=method,
            cover=cover,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            checkpoint=partial,
            progress=True,
        )
    learned.save(out)
    if checkpoint is None:
        partial.unlink()
    if json:
        print(dumps(asdict(learned) | {"gain": learned.gain}))
    else:
        print(learned)
        print(f"Use it: linkmix solve PROBLEM --black-box --algorithm ltga-2015 --linkage {out}")


def _check_out(out: Path, inputs: list[str | Path | None]) -> None:
    """Refuse a path that cannot be written before the work, not after it."""
    from linkmix.writing import refuse_database

    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"{out}: {'is a folder' if out.is_dir() else 'no such folder'}")
    if any(each and Path(each).resolve() == out.resolve() for each in inputs):
        raise InputError(f"{out}: --out would overwrite an input")
    refuse_database(out)
