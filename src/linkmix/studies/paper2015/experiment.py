"""The cases of `linkmix reproduce 2015`, and the run through them."""

import json
from contextlib import closing
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from linkmix.api.progress import ProgressDisplay
from linkmix.formats.files import write_lines
from linkmix.offline.experiments import CHECKPOINT, Experimenter
from linkmix.studies.paper2015.cases import NAMES, Case, CaseResult, measure
from linkmix.studies.paper2015.claims import report
from linkmix.workers import WorkStore, open_pool


class Extent(NamedTuple):
    """How much the reproduction measures."""

    cases: tuple[Case, ...]
    instances: int  # among which the hardest is sought
    runs: int  # that measure each cost, at most


_FULL = (
    Case("onemax", 10, 1e7),
    Case("onemax", 25, 5e7),
    Case("trap", 15, 5e7),
    Case("trap", 25, 1.5e8),
    Case("maxcut", 6, 4e6, 4e6),
    Case("maxcut", 12, 3e7, 3e7),
    Case("maxcut", 18, 1e8, 1.5e8),
    Case("maxcut", 25, 5e8, 5e9),
    Case("nk", 10, 3e7, 3e7),
    Case("nk", 15, 1e8, 1e8),
    Case("nk", 20, 2.5e8, 4e8),
    Case("nk", 25, 8e8, 2.5e9),
)
_QUICK = (
    Case("maxcut", 6, 1e6, 1e6),
    Case("maxcut", 12, 2e7, 2e7),
    Case("maxcut", 18, 6e7, 6e7),
    Case("nk", 10, 2e7, 2e7),
    Case("nk", 15, 8e7, 1e8),
    Case("trap", 15, 4e7),
    Case("onemax", 10, 5e6),
)
FULL, QUICK = Extent(_FULL, 100, 2000), Extent(_QUICK, 20, 400)


def reproduce(
    out: str | PathLike, quick: bool = False, workers: int | None = None, scheduler: Any = None
) -> list[CaseResult]:
    """Write `claims.md` and `results.json` into the folder. The same call again resumes."""
    folder, results = Path(out), []
    cases, instances, runs = QUICK if quick else FULL
    folder.mkdir(parents=True, exist_ok=True)
    with (
        closing(WorkStore(folder / "checkpoint.sqlite", CHECKPOINT)) as store,
        open_pool(workers, scheduler) as pool,
        closing(ProgressDisplay()) as display,
    ):
        for number, case in enumerate(cases, 1):
            heading = f"{NAMES[case.kind]} {case.length} ({number} of {len(cases)}): "
            experimenter = Experimenter(pool, store, display=display, heading=heading)
            results.append(measure(experimenter, case, instances, runs))
    results.sort(key=lambda result: (list(NAMES).index(result.kind), result.length))
    record = {"format": 1, "outcomes": [asdict(result) for result in results]}
    write_lines([json.dumps(record)], folder / "results.json")
    write_lines(report(results), folder / "claims.md")
    return results
