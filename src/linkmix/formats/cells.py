"""What a cell of a table means, after people and spreadsheet programs have handled it."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from linkmix.errors import InputError
from linkmix.formats.sheets import unguarded
from linkmix.space import Choice, Variable
from linkmix.space.description import label
from linkmix.space.variables import is_number

_FAILED = re.compile(r"n\.?/?a\.?|nan|fail(ed|ure)?|error|#n/a", re.IGNORECASE)
_PLAIN = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,\s'])\d{3}(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # a thousand and more, or about one
_REMEMBERED = 256


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def folded(cell: Any) -> str:
    """Text without what people change unawares: case, outer space, and how accents are stored."""
    return unicodedata.normalize("NFKC", unguarded(str(cell).strip())).casefold()


def decimal_mark(cells: Iterable[Any], delimiter: str | None) -> str | None:
    """The mark that a column's numbers show it to use. None if they show both."""
    texts = (cell.strip() for cell in {cell for cell in cells if isinstance(cell, str)})
    clear = (text for text in texts if _PLAIN.fullmatch(text) and not _EITHER.fullmatch(text))
    marks = {mark for text in clear for mark in ".," if mark in text}
    if len(marks) > 1:
        return None
    # Programs write semicolons where the comma is the decimal mark.
    return marks.pop() if marks else "," if delimiter == ";" else "."


def to_number(cell: Any, mark: str | None) -> int | float:
    """The number in a cell of a column with this decimal mark."""
    if is_number(cell):
        return cell
    text = unguarded(cell.strip()).replace("\N{MINUS SIGN}", "-") if isinstance(cell, str) else ""
    if (either := _EITHER.fullmatch(text)) and mark != either[1]:
        whole, decimal = text.replace(either[1], ""), text.replace(",", ".")
        raise InputError(f"{cell!r} can mean {whole} or {decimal}; write it without a separator")
    if _PLAIN.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped[1], "").replace(",", "."))
    if text.endswith("%") and _PLAIN.fullmatch(number := text[:-1].strip()):
        raise InputError(f"{cell!r} can mean {number} or a hundredth of it; leave out the % format")
    raise InputError(f"{cell!r:.80} is not a number")


def to_measurement(cell: Any, mark: str | None) -> int | float:
    """A number, or NaN for a word that means a failure."""
    if isinstance(cell, str) and _FAILED.fullmatch(cell.strip()):
        return math.nan
    return float(cell) if isinstance(cell, bool) else to_number(cell, mark)


class ValueReader:
    """Finds the value of one variable that a cell stands for."""

    def __init__(self, variable: Variable, mark: str | None) -> None:
        self._variable, self._mark = variable, mark
        self._read_text = lru_cache(_REMEMBERED)(self._read)  # most columns repeat a few cells
        # Each way to compare is looser than the one before.
        self._indexes: list[dict[Any, list[int]]] = [defaultdict(list) for _ in range(3)]
        for gene, value in enumerate(variable.values if isinstance(variable, Choice) else ()):
            for index, key in zip(self._indexes, self._keys(label(value), "."), strict=True):
                index[key].append(gene)

    @staticmethod
    def _keys(cell: Any, mark: str | None) -> tuple[str, str, Any]:
        text, number = "" if cell is None else str(cell), None
        with suppress(InputError):
            number = float(f"{to_number(cell, mark):.15g}")  # the digits that a spreadsheet keeps
        return unguarded(text), folded(text), number

    def read(self, cell: Any) -> tuple[Any, int]:
        """The value, and its gene."""
        return self._read_text(cell) if isinstance(cell, str) else self._read(cell)

    def _read(self, cell: Any) -> tuple[Any, int]:
        variable = self._variable
        if isinstance(variable, Choice):
            return variable.value(gene := self._choice(variable, cell)), gene
        return (value := to_number(cell, self._mark)), variable.gene(value)

    def _choice(self, variable: Choice, cell: Any) -> int:
        if not isinstance(cell, str | None):
            with suppress(InputError):
                return variable.gene(cell)
        for index, key in zip(self._indexes, self._keys(cell, self._mark), strict=True):
            genes = [] if key is None else index.get(key, [])
            if len({repr(variable.value(gene)) for gene in genes}) > 1:
                values = " or ".join(repr(variable.value(gene)) for gene in genes[:3])
                raise InputError(f"{cell!r:.80} can mean {values}")
            if genes:
                return variable.gene(variable.value(genes[0]))
        if folded(cell) == "none" and self._indexes[0].get(""):
            return self._choice(variable, None)
        raise InputError(f"{cell!r:.80} is not among the choices {variable.values!r:.120}")
