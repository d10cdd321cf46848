"""Tables as spreadsheet programs read and save them: CSV and .xlsx."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from linkmix.errors import InputError
from linkmix.formats.files import FilePath, open_text, read_text, suffix
from linkmix.writing import replacing

MAX_SHEET_BYTES = 200_000_000
_FORMULA_STARTS = tuple("=+-@\t\r")
_DRAWN = "xl/comments", "xl/charts/", "xl/media/"  # parts of a workbook beside its cells


class Sheet(NamedTuple):
    """One way to read a file: a worksheet, or a text with one choice of delimiter."""

    rows: Iterable[tuple[int, Sequence[Any]]]  # each with its line number
    delimiter: str | None = None
    title: str | None = None

    def is_formula(self, cell: Any) -> bool:
        """A workbook gives its formulas' values, so only `holds_more_than_values` finds those."""
        return bool(self.delimiter) and cell.startswith("=")


def read_sheets(path: FilePath) -> Iterator[Sheet]:
    """Each way to read the file. The caller knows which header it looks for."""
    _refuse_other_formats(path)
    if is_workbook(path):
        with _workbook(path, data_only=True) as workbook:
            sheets = [Sheet([*_contents(sheet)], title=sheet.title) for sheet in workbook]
        yield from sheets
        return
    text = read_text(path, MAX_SHEET_BYTES)
    for delimiter in ",;\t":
        yield Sheet(_lines(text, delimiter, path), delimiter)


def is_workbook(path: FilePath) -> bool:
    return suffix(path) in (".xlsx", ".xlsm")


def holds_more_than_values(path: FilePath) -> bool:
    """Whether a workbook has a formula, a comment, a chart or a picture."""
    with _workbook(path, data_only=False) as workbook, zipfile.ZipFile(path) as archive:
        cells = (cell for sheet in workbook for row in sheet.iter_rows() for cell in row)
        drawn = any(part.startswith(_DRAWN) for part in archive.namelist())
        return drawn or any(cell.data_type == "f" for cell in cells)


def _refuse_other_formats(path: FilePath) -> None:
    if suffix(path) in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: save it as .xlsx or CSV")


def _lines(text: str, delimiter: str, path: FilePath) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


@contextmanager
def _workbook(path: FilePath, data_only: bool) -> Iterator[Any]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_SHEET_BYTES:
                raise InputError(f"larger than the limit of {MAX_SHEET_BYTES / 1e6:g} MB unpacked")
        with open(path, "rb") as file:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=data_only)
            for sheet in workbook:
                sheet.reset_dimensions()  # other programs store wrong ones
            yield workbook
    except (OSError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read it as a workbook: {cause}") from None


def _contents(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    """A percentage counts as it is shown, as in CSV. Its number is a hundredth of that."""

    def content(cell: Any) -> Any:
        scaled = type(cell.value) in (int, float) and cell.number_format.endswith("0%")
        return f"{100 * cell.value:.15g}%" if scaled else cell.value

    return enumerate(([*map(content, row)] for row in sheet.iter_rows()), 1)


def write_sheet(rows: Iterable[Sequence[Any]], path: FilePath, encoding: str = "utf-8") -> None:
    """Write CSV, or a workbook if the name ends in .xlsx. Text never becomes a formula."""
    _refuse_other_formats(path)
    if suffix(path) == ".xlsm":
        raise InputError(f"{path}: end the name in .xlsx or .csv")
    with replacing(path) as draft:
        if suffix(path) == ".xlsx":
            _write_workbook(rows, draft)
            return
        with open_text(draft, "wt", newline="", encoding=encoding) as file:
            csv.writer(file).writerows(map(as_text, row) for row in rows)


def _write_workbook(rows: Iterable[Sequence[Any]], path: FilePath) -> None:
    import openpyxl
    from openpyxl.utils.exceptions import IllegalCharacterError

    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for line, row in enumerate(rows, 1):
        for column, content in enumerate(row, 1):
            exact = isinstance(content, str | None) or abs(content) < 1e15  # NaN is not
            try:
                cell = sheet.cell(line, column, content if exact else str(content))
            except IllegalCharacterError:
                raise InputError(f"a workbook cannot hold the text {content!r:.80}") from None
            if isinstance(cell.value, str):
                cell.data_type, cell.number_format = "s", "@"
    sheet.freeze_panes = "A2"
    workbook.save(path)


def as_text(cell: Any) -> Any:
    """Keep a spreadsheet from reading a user's text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def unguarded(text: str) -> str:
    """The text without the mark that `as_text` put before it."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text
