"""What a study found."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from linkmix.formats.sheets import as_text
from linkmix.studies import estimates
from linkmix.studies.estimates import Estimate
from linkmix.studies.setups import RunRecord
from linkmix.studies.state import CellState
from linkmix.writing import replacing

DONE, UNFINISHED, BEYOND = "done", "unfinished", "no population size within the limits"
COSTS = ("evaluations", "best_at", "cpu_seconds", "seconds")
_PLAIN = ("algorithm", "problem", "size", "status", "population_size", "runs", "solved")
_ESTIMATED = ("success_rate", *COSTS, "value")


@dataclass
class CellSummary:
    """An algorithm on a problem at a size. Where runs have a goal, costs are per success."""

    algorithm: str
    problem: str
    size: int
    status: str
    population_size: int | None = None
    runs: int = 0
    solved: int | None = None
    success_rate: Estimate = field(default=Estimate())
    evaluations: Estimate = field(default=Estimate())
    best_at: Estimate = field(default=Estimate())  # like evaluations, but up to the first hit
    cpu_seconds: Estimate = field(default=Estimate())
    seconds: Estimate = field(default=Estimate())
    value: Estimate = field(default=Estimate())  # of the runs that found a feasible solution
    feasible: int = 0
    records: list[RunRecord] = field(default_factory=list, repr=False)
    # The runs that led to the population size, each with the size that it tried.
    search: list[tuple[int, RunRecord]] = field(default_factory=list, repr=False)

    def estimate(self, measure: str) -> Estimate:
        if measure == "population_size":
            return Estimate(self.population_size or math.nan)
        return getattr(self, measure)


def row_of(state: CellState) -> CellSummary:
    cell, result = state.cell, state.result
    status = UNFINISHED if result is None else BEYOND if result.population is None else DONE
    row = CellSummary(cell.algorithm, cell.problem, cell.setup.size, status, search=state.search)
    if result is None or result.population is None:
        return row
    row.population_size = result.population or getattr(
        cell.setup.algorithm, "population_size", None
    )
    row.records, row.runs = result.records, len(result.records)
    successes = [record.solved is not False for record in row.records]
    if any(record.solved is not None for record in row.records):
        row.solved = sum(successes)
        row.success_rate = estimates.proportion(row.solved, row.runs)
    for name in COSTS:
        costs = [_cost(record, name) for record in row.records]
        setattr(row, name, estimates.cost_per_success(costs, successes))
    values = [record.value for record in row.records if record.feasible]
    row.feasible, row.value = len(values), estimates.mean(values or [math.nan])
    return row


def _cost(record: RunRecord, name: str) -> float:
    """One of a run's costs. If it never hit its goal, all its evaluations count as `best_at`."""
    return (
        record.evaluations
        if name == "best_at" and record.solved is False
        else getattr(record, name)
    )


class Results:
    """A study's summary. `results[algorithm, problem, size]` is one of its `rows`."""

    def __init__(self, rows: Iterable[CellSummary]) -> None:
        self.rows = list(rows)
        self._series: dict[tuple[str, str], dict[int, CellSummary]] = {}
        for row in self.rows:
            self._series.setdefault((row.algorithm, row.problem), {})[row.size] = row
        self.algorithms = list(dict.fromkeys(row.algorithm for row in self.rows))
        self.problems = list(dict.fromkeys(row.problem for row in self.rows))
        self.finished = all(row.status != UNFINISHED for row in self.rows)

    def __getitem__(self, place: tuple[str, str, int]) -> CellSummary:
        return self._series[place[:2]][place[2]]

    def curve(self, algorithm: str, problem: str, measure: str) -> dict[int, Estimate]:
        """A measure by size, where it has a finite value."""
        rows = self._series.get((algorithm, problem), {})
        points = {size: row.estimate(measure) for size, row in rows.items()}
        return {size: point for size, point in points.items() if math.isfinite(point.value)}

    def exponent(self, algorithm: str, problem: str, measure: str = "evaluations") -> Estimate:
        """The b for which the measure grows most nearly as size^b."""
        curve = self.curve(algorithm, problem, measure)
        points = {size: point.value for size, point in curve.items() if point.value > 0}
        return estimates.exponent([*points], [*points.values()])

    def write_csv(self, folder: str | PathLike) -> None:
        """Write summary.csv, runs.csv and exponents.csv."""
        _write(Path(folder, "summary.csv"), self._summary())
        _write(Path(folder, "runs.csv"), self._runs())
        _write(Path(folder, "exponents.csv"), self._exponents())

    def _summary(self) -> Iterator[Sequence]:
        yield *_PLAIN, *_columns(_ESTIMATED), "feasible"
        for row in self.rows:
            numbers = (number for name in _ESTIMATED for number in getattr(row, name))
            yield *(getattr(row, name) for name in _PLAIN), *numbers, row.feasible

    def _runs(self) -> Iterator[Sequence]:
        yield "algorithm", "problem", "size", "purpose", "population_size", *RunRecord._fields
        for row in self.rows:
            place = row.algorithm, row.problem, row.size
            yield from ((*place, "search", size, *record) for size, record in row.search)
            yield from ((*place, "measure", row.population_size, *record) for record in row.records)

    def _exponents(self) -> Iterator[Sequence]:
        measures = ("population_size", *COSTS)
        yield "algorithm", "problem", *_columns(measures)
        for series in self._series:
            yield *series, *(number for name in measures for number in self.exponent(*series, name))

    def __str__(self) -> str:
        header = ["problem", "size", "algorithm", "n", "solved", "evaluations", "CPU seconds"]
        table = [[*header, "value"], *map(_texts, self.rows)]
        widths = [max(len(line[i]) for line in table if len(line) > 4) for i in range(8)]
        widths[:3] = [max(len(line[i]) for line in table) for i in range(3)]
        return "\n".join(
            "  ".join(
                text.ljust(width) if i in (0, 2) else text.rjust(width)
                for i, (text, width) in enumerate(zip(line, widths, strict=False))
            )
            for line in table
        )


def _texts(row: CellSummary) -> list[str]:
    place = [row.problem, str(row.size), row.algorithm]
    if row.status != DONE:
        return [*place, row.status]
    solved = "-" if row.solved is None else f"{row.solved}/{row.runs}"
    costs = _shown(row.evaluations, ",.0f"), _shown(row.cpu_seconds, ".3g")
    value = f"{row.value.value:.6g}" + f" ({row.feasible} feasible)" * (row.feasible < row.runs)
    return [*place, str(row.population_size or "-"), solved, *costs, value]


def _shown(estimate: Estimate, spec: str) -> str:
    if math.isnan(estimate.high):
        return f"{estimate.value:{spec}}"
    return f"{estimate.value:{spec}} [{estimate.low:{spec}}, {estimate.high:{spec}}]"


def _columns(names: Sequence[str]) -> list[str]:
    return [name + end for name in names for end in ("", "_low", "_high")]


def _write(path: Path, lines: Iterable[Sequence]) -> None:
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([*map(_field, line)] for line in lines)


def _field(cell: Any) -> Any:
    return "" if isinstance(cell, float) and math.isnan(cell) else as_text(cell)
