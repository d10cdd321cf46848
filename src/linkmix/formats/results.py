"""Tables of evaluations: a column for each variable, and one for the value."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

import numpy as np

from linkmix.errors import InputError
from linkmix.formats.cells import ValueReader, decimal_mark, folded, is_blank, to_measurement
from linkmix.formats.files import FilePath
from linkmix.formats.sheets import Sheet, holds_more_than_values, is_workbook, read_sheets
from linkmix.objective import Outcome, to_outcome
from linkmix.space import GENE, Integer, Space

_TITLE_LINES = 100  # that may stand above the header
WITHDRAWN = Outcome(math.nan, reason="withdrawn")  # of a row that has this word for its value


class Measured(NamedTuple):
    """A row that has a value, or has failed."""

    line: int
    genes: np.ndarray
    outcome: Outcome

    @property
    def withdrawn(self) -> bool:
        return self.outcome.reason == WITHDRAWN.reason


def variable_names(space: Space) -> list:
    return space.names or [f"x{i}" for i in range(len(space))]


def column_name(ours: str, space: Space) -> str:
    """The name of one of our columns, which gives way to a variable of that name."""
    taken = set(map(folded, space.names or ()))
    while ours in taken:
        ours += "_"
    return ours


def value_names(space: Space, objectives: int = 1) -> list[str]:
    names = ["value"] if objectives == 1 else [f"value_{i}" for i in range(objectives)]
    return [column_name(name, space) for name in names]


def read_results(path: FilePath, space: Space, objectives: int = 1) -> list[Measured]:
    """The measured rows of a CSV file or a workbook. Rows with a blank value are passed over."""
    wanted, tables = [*variable_names(space), *value_names(space, objectives)], []
    missing = wanted
    for sheet in read_sheets(path):
        rows = iter(sheet.rows)
        for _, header in islice(rows, _TITLE_LINES):
            present = set(map(folded, header))
            lacking = [name for name in wanted if folded(name) not in present]
            missing = min(missing, lacking, key=len)
            if not lacking:
                tables.append((header, sheet._replace(rows=list(rows))))
                break
    if not tables:
        raise InputError(f"{path}: no column named {', '.join(map(repr, missing[:10]))}")
    if len(tables) > 1 and tables[0][1].title:
        titles = " and ".join(repr(sheet.title) for _, sheet in tables)
        raise InputError(f"{path}: the sheets {titles} all hold results; save each as a file")
    return list(Table(*tables[0], space, f"{path}, line").measured(objectives))


def holds_only(path: FilePath, columns: list) -> bool:
    """Whether a file has no title, further column, further worksheet, formula or comment."""
    ours = {*map(folded, columns)}

    def bare(sheet: Sheet) -> bool:
        rows = (row for _, row in sheet.rows)
        header = next(rows, ())
        names = [*map(folded, header)]
        cells = (pair for row in chain([header], rows) for pair in zip_longest(names, row))
        return all(
            is_blank(cell) or (name in ours and not sheet.is_formula(cell)) for name, cell in cells
        )

    if is_workbook(path):
        return all(map(bare, read_sheets(path))) and not holds_more_than_values(path)
    return any(map(bare, read_sheets(path)))


def frame_results(frame: Any, space: Space, objectives: int = 1) -> list[Measured]:
    """The rows of a pandas DataFrame, where a missing value is a failure."""
    header, values = list(frame.columns), value_names(space, objectives)
    if space.names is None and "x0" not in header and len(header) == len(space) + objectives:
        numbered = iter(variable_names(space))
        header = [name if folded(name) in values else next(numbered, name) for name in header]
    cells = frame.astype(object).to_numpy(copy=True)
    cells[frame.isna().to_numpy()] = None
    table = Table(header, Sheet([*enumerate(cells.tolist())]), space, "data, row")
    return list(table.measured(objectives, blank=math.nan))


class Table:
    """Rows under a header. Each mistake is named by its line and its column."""

    def __init__(self, header: Sequence[Any], sheet: Sheet, space: Space, where: str) -> None:
        self._header, self._space, self._where = header, space, where
        self._delimiter, self._names = sheet.delimiter, variable_names(space)
        self._rows = [
            (line, [*row, *[None] * (len(header) - len(row))]) for line, row in sheet.rows
        ]
        self._marks: dict[int, str | None] = {}
        self._named: dict[str, list[int]] = {}
        for column, name in enumerate(header):
            self._named.setdefault(folded(name), []).append(column)

    def _find(self, name: Any) -> int | None:
        columns = self._named.get(folded(name), [])
        columns = [each for each in columns if self._header[each] == name] or columns
        if len(columns) > 1:
            raise InputError(f"{self._where.rpartition(',')[0]}: two columns are named {name!r}")
        return columns[0] if columns else None

    def _require(self, name: Any) -> int:
        if (column := self._find(name)) is None:
            raise InputError(f"{self._where.rpartition(',')[0]}: no column named {name!r}")
        return column

    def _ours(self, name: str) -> int | None:
        return self._find(column_name(name, self._space))

    def _mark(self, column: int) -> str | None:
        if column not in self._marks:
            cells = (row[column] for _, row in self._rows)
            self._marks[column] = decimal_mark(cells, self._delimiter)
        return self._marks[column]

    def _fault(self, line: int, column: int, cause: object) -> InputError:
        return InputError(f"{self._where} {line}, column {self._header[column]!r}: {cause}")

    def _numbers(self, line: int, row: list, columns: Iterable[int]) -> list[Any]:
        """The numbers in these columns, with None for a blank."""
        numbers = []
        for column in columns:
            try:
                cell = row[column]
                numbers.append(None if is_blank(cell) else to_measurement(cell, self._mark(column)))
            except InputError as error:
                raise self._fault(line, column, error) from None
        return numbers

    def measured(self, objectives: int, blank: float | None = None) -> Iterator[Measured]:
        """`blank` is what a missing value means; None passes the row over."""
        space, status, reason = self._space, self._ours("status"), self._ours("reason")
        values = [*map(self._require, value_names(space, objectives))]
        variables = [*map(self._require, self._names)]
        kinds = (space.variables or {}).values() or [
            Integer(0, n - 1) for n in space.sizes.tolist()
        ]
        readers = [ValueReader(k, self._mark(c)) for k, c in zip(kinds, variables, strict=True)]
        constraints = self._constraint_columns()
        for line, row in self._rows:
            if self._delimiter and not all(map(is_blank, row[len(self._header) :])):
                raise InputError(
                    f"{self._where} {line}: more cells than the header has; "
                    f"put quotes around a cell that holds {self._delimiter!r}"
                )
            if folded(row[values[0]]) == WITHDRAWN.reason:
                x, genes = self._solution(line, row, variables, readers)
                yield Measured(line, genes, WITHDRAWN._replace(exact=space.off_grid(x, genes)))
                continue
            numbers = self._numbers(line, row, values)
            failed = status is not None and folded(row[status]) == "failed"
            missing = math.nan if failed or any(n != n for n in numbers) else blank
            if missing is None and None in numbers:
                if any(number is not None for number in numbers):
                    raise self._fault(line, values[numbers.index(None)], "the value is missing")
                continue
            numbers = [missing if number is None else number for number in numbers]
            failed = any(number != number for number in numbers)
            limits = [] if failed else self._numbers(line, row, constraints)
            if None in limits and any(limit is not None for limit in limits):
                raise self._fault(line, constraints[limits.index(None)], "the number is missing")
            x, genes = self._solution(line, row, variables, readers)
            limits = [limit for limit in limits if limit is not None]
            outcome = to_outcome(
                numbers if numbers[1:] else numbers[0], limits, x, objectives=objectives
            )
            if failed and reason is not None and not is_blank(row[reason]):
                outcome = outcome._replace(reason=str(row[reason]))
            yield Measured(line, genes, outcome._replace(exact=space.off_grid(x, genes)))

    def _constraint_columns(self) -> list[int]:
        """Those of the constraints in their order, or else that of the summed violation."""
        taken = set(map(folded, self._space.names or ()))
        names = [
            n for n in self._named if re.fullmatch(r"constraint(_\d+)?_*", n) and n not in taken
        ]
        if names:
            return [self._require(name) for name in sorted(names, key=lambda n: (len(n), n))]
        if (violation := self._ours("violation")) is None:
            return []
        # An export has these zeros even if its run had no constraint, so they prove nothing.
        cells = (self._numbers(line, row, [violation])[0] for line, row in self._rows)
        return [violation] if any(cells) else []

    def _solution(
        self, line: int, row: list, columns: list[int], readers: list[ValueReader]
    ) -> tuple[Any, np.ndarray]:
        space, x, faults = self._space, {}, {}
        genes = np.zeros(len(space), GENE)
        for i, name in enumerate(self._names):
            try:
                x[name], genes[i] = readers[i].read(row[columns[i]])
            except InputError as error:
                faults[i] = "it is empty" if is_blank(row[columns[i]]) else error
        active = space.active(genes)
        for i in filter(active.__getitem__, faults):
            raise self._fault(line, columns[i], faults[i])
        return x, genes * active
