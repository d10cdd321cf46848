"""`run_study`: carries out a study, and writes its results."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from linkmix.api.progress import wanted
from linkmix.errors import InputError
from linkmix.studies.cells import Cell
from linkmix.studies.dispatching import Dispatcher
from linkmix.studies.progress import StudyProgress
from linkmix.studies.results import Results, row_of
from linkmix.studies.store import STUDY, register
from linkmix.studies.study import Study, within
from linkmix.studies.study_file import read_study
from linkmix.workers import WorkStore, open_pool


def run_study(
    study: Study | str | PathLike,
    out: str | PathLike,
    *,
    workers: int | None = None,
    scheduler: Any = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Results:
    """Make the runs that the folder `out` does not hold yet, and write the results there as CSV.

    `workers` is a count (-1: all cores); `scheduler` a Dask client or an address. No run starts
    after `time_limit` seconds. An exception carries the results so far as `linkmix_result`.
    """
    if isinstance(study, Study):
        cells = study.cells()
    else:
        read = read_study(study)
        with within(study):
            cells = read.cells()
    return run_cells(cells, Path(out), workers, scheduler, time_limit, progress)


def run_cells(
    cells: Sequence[Cell],
    out: Path,
    workers: int | None,
    scheduler: Any,
    time_limit: float | None,
    progress: bool | None,
) -> Results:
    seconds = math.inf if time_limit is None else time_limit
    if not isinstance(seconds, int | float) or not seconds >= 0:
        raise InputError(f"time_limit must be a number of seconds, not {time_limit!r:.80}")
    with ExitStack() as stack:
        pool = stack.enter_context(open_pool(workers, scheduler))
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{out}: cannot make this folder: {error.strerror}") from None
        store = stack.enter_context(closing(WorkStore(out / "runs.sqlite", STUDY)))
        register(store, cells, pool)
        dispatcher = Dispatcher(cells, store)
        bar = stack.enter_context(closing(StudyProgress(dispatcher.states, seconds)))
        try:
            dispatcher.run(pool, seconds, bar.tick if wanted(progress) else lambda: None)
        except BaseException as error:
            with suppress(AttributeError, OSError):
                error.linkmix_result = _report(dispatcher, out)  # type: ignore[attr-defined]
            raise
        return _report(dispatcher, out)


def _report(dispatcher: Dispatcher, out: Path) -> Results:
    results = Results(map(row_of, dispatcher.states))
    results.write_csv(out)
    return results
