"""Running the experiment, with most of the time going to the verdicts that are in doubt."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from linkmix.studies.cells import Cell
from linkmix.studies.paper2011.claims import in_doubt
from linkmix.studies.paper2011.experiment import PAPER, QUICK, cells
from linkmix.studies.results import Results
from linkmix.studies.running import run_cells

_DOUBT_UP_TO = 100  # variables
_DOUBT_URGENCY = 8


def reproduce(
    out: Path, quick: bool, workers: int | None, scheduler: Any, time_limit: float | None = None
) -> Results:
    """Make the runs that the folder lacks. Those that it holds say which verdicts are in doubt."""
    grid = cells(QUICK if quick else PAPER)
    doubtful = in_doubt(run_cells(grid, out, None, None, 0, False))
    return run_cells(favouring(grid, doubtful), out, workers, scheduler, time_limit, True)


def favouring(grid: list[Cell], series: set[tuple[str, str]]) -> list[Cell]:
    """The same cells, with those of these algorithms and problems more urgent."""
    changed: dict[Cell | None, Cell] = {}
    for cell in grid:
        favoured = (cell.algorithm, cell.problem) in series and cell.setup.size <= _DOUBT_UP_TO
        urgency = cell.urgency * (_DOUBT_URGENCY if favoured else 1)
        changed[cell] = replace(cell, after=changed.get(cell.after), urgency=urgency)
    return list(changed.values())
