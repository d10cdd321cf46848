"""`linkmix solve`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from linkmix.cli import arguments as shared
from linkmix.cli import report
from linkmix.cli.anytime import solve_anytime
from linkmix.errors import InputError


def solve(
    source: Annotated[str | None, Argument(metavar="[PROBLEM]", help=shared.PROBLEM_HELP)] = None,
    format: shared.Format = None,
    index: shared.Index = None,
    maximize: shared.Maximize = None,
    directions: shared.Directions = None,
    black_box: Annotated[
        bool, Option("--black-box", help="Hide the problem's structure, as the papers do.")
    ] = False,
    objective: shared.ObjectiveName = None,
    command: Annotated[
        str | None,
        Option(metavar="PROGRAM", help="A program as the objective; {name} is a variable's value."),
    ] = None,
    measure: Annotated[
        str,
        Option(metavar="WHAT", help="Of --command: the number or bytes printed, or seconds."),
    ] = "number",
    variables: shared.Variables = None,
    space: shared.SpaceFile = None,
    constraint: Annotated[
        str | None, Option(metavar="MODULE:FUNCTION", help="Feasible where all it gives is <= 0.")
    ] = None,
    require: Annotated[
        list[str] | None,
        Option(metavar="MODULE:FUNCTION", help="A rule: evaluate only where it gives true."),
    ] = None,
    noisy: Annotated[bool, Option("--noisy", help="Values vary from call to call.")] = False,
    algorithm: Annotated[
        str, Option(metavar="NAME", help="A preset: gomea, p3, ltga-2015, lt-gomea, ecga, ...")
    ] = "auto",
    population_size: Annotated[
        int | None, Option(metavar="N", help="Default: sizes double by themselves.")
    ] = None,
    max_evaluations: Annotated[
        float | None, Option(metavar="N", help="Stop after N evaluations.")
    ] = None,
    max_seconds: Annotated[float | None, Option(metavar="S", help="Stop after S seconds.")] = None,
    target: Annotated[float | None, Option(metavar="V", help="Stop at this value.")] = None,
    seed: shared.Seed = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    batch_size: Annotated[
        int | None, Option(metavar="N", help="Trials in flight. Default: twice the workers.")
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="S", help="The time limit of each call of --command.")
    ] = None,
    linkage: Annotated[
        Path | None, Option(metavar="FILE", help="Mix these sets instead of learned ones.")
    ] = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Keep a journal; the same call again resumes.")
    ] = None,
    trust_checkpoint: Annotated[
        bool, Option("--trust-checkpoint", help="Resume although the objective has changed.")
    ] = False,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Evaluate again what failed in the checkpoint.")
    ] = False,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Earlier evaluations: CSV, .xlsx or a journal.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print the result as one JSON object.")] = False,
    anytime: Annotated[
        bool, Option("--anytime", help="Print as in the MaxSAT Evaluation's anytime track.")
    ] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Write a figure, or a report as .html.")
    ] = None,
) -> None:
    """Optimize an instance file, a generated problem, a Python function or a program."""
    _check_combination(source, objective, command, variables or space, timeout, workers, scheduler)
    if source and directions:
        raise InputError("--directions goes with --objective or --command")
    if measure != "number" and not command:
        raise InputError("--measure goes with --command")
    from linkmix import api
    from linkmix.api.planning import count_or_pool
    from linkmix.integrations.command import Command
    from linkmix.workers import dask_client

    if plot:
        from linkmix.plots.run import RESULT_FORMATS
        from linkmix.plots.style import check_path

        check_path(plot, RESULT_FORMATS)
    objectives = len(directions.split(",")) if directions else 1
    sized = {} if population_size is None else {"population_size": population_size}
    chosen = api.preset(algorithm, **sized)
    keywords: dict[str, Any] = {
        "algorithm": chosen,
        "black_box": black_box,
        "max_evaluations": max_evaluations,
        "max_seconds": max_seconds,
        "target": target,
        "seed": seed,
        "batch_size": batch_size,
        "linkage": linkage,
        "checkpoint": checkpoint,
        "trust_checkpoint": trust_checkpoint,
        "retry_failed": retry_failed,
        "data": data,
    }
    if anytime:
        if not source or any([json, plot, constraint, require, noisy, scheduler]):
            raise InputError("--anytime takes a formula alone, and prints no other output")
        load = partial(shared.load_problem, source, format, index, maximize)
        return solve_anytime(load, workers=workers, **keywords)
    with ExitStack() as stack:
        stack.enter_context(report.prints_to_stderr())
        pool: Any = stack.enter_context(dask_client(scheduler)) if scheduler else workers
        if command and (count := count_or_pool(workers)) > 1:
            pool = stack.enter_context(ThreadPoolExecutor(count))
        program = (
            stack.enter_context(Command(command, timeout, measure, objectives=objectives))
            if command
            else None
        )
        if source:
            problem = shared.load_problem(source, format, index, maximize)
        else:
            function = program or shared.load_function(str(objective))
            problem = shared.black_box(function, variables, space, maximize, directions)
        failure = None
        try:
            result = api.solve(
                problem,
                constraint=shared.load_function(constraint) if constraint else None,
                require=[*map(shared.load_function, require or ())],
                noisy=noisy,
                workers=pool,
                **keywords,
            )
        except BaseException as error:
            failure, result = error, getattr(error, "linkmix_result", None)  # type: ignore[assignment]
    if result and (result.history or not failure):
        print((report.as_json if json else report.as_text)(problem, algorithm, result), flush=True)
        if plot:
            from linkmix.plots.run import plot_result

            plot_result(result, plot, problem)
    if failure:
        raise failure
    if result.maxcv or not result.top(1):  # no feasible result
        raise Exit(1)


def _check_combination(
    source: Any,
    objective: Any,
    command: Any,
    space: Any,
    timeout: Any,
    workers: Any,
    scheduler: Any,
) -> None:
    if sum(bool(given) for given in (source, objective, command)) != 1:
        raise InputError("give one of: a problem (FILE or trap:100), --objective, --command")
    if source and space:
        raise InputError("--variables and --space go with --objective or --command")
    if timeout is not None and not command:
        raise InputError("--timeout limits each call of --command; --max-seconds limits the run")
    if workers is not None and scheduler:
        raise InputError("give --workers or --scheduler, not both")
