"""A cursor over the lines of an instance file. NumPy parses the numbers; errors know their line."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, cycle, filterfalse, islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from linkmix.errors import InputError
from linkmix.formats.files import MAX_BYTES, FilePath, read_text
from linkmix.problems.numbers import largest
from linkmix.space import MAX_VARIABLES
from linkmix.tolerance import EXACT

MAX_FIELDS = 100  # a header line is never split further
COMMENT = re.compile(rb"#.*")
STATED_OFFSET = re.compile(rb"#[ \t]*+objectiveoffset(.*)")


def parse_rows(lines: Iterable[bytes], dtype: DTypeLike) -> NDArray[Any]:
    """The fields of each line. Raises ValueError as soon as it has read a bad line."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about a table without rows
        warnings.simplefilter("error", DeprecationWarning)  # before 2.3, NumPy read 1.5 as 1
        return np.loadtxt(lines, dtype=dtype, comments=None, ndmin=1, encoding="ascii")


def is_rounded(number: bytes) -> bool:
    """Whether this is an integer, written out in full, that a float cannot hold."""
    return bool(re.fullmatch(rb"[-+]?\d{16,400}", number)) and int(number) != float(number)


def shown(found: bytes) -> str:
    """A piece of a file, short and free of control characters."""
    piece = found.strip()
    return repr(piece[:40].decode(errors="replace") + "..." * (len(piece) > 40))


@dataclass
class Table:
    """Parsed rows, which can still say where each came from."""

    rows: NDArray[Any]
    error: Callable[[int, str], InputError]
    lines: Callable[[], Iterator[bytes]]  # reads the rows' text again

    def refuse(self, bad: NDArray[np.bool_], message: str) -> None:
        """Raise an error at the first bad row, if there is one."""
        if bad.any():
            raise self.error(int(np.unravel_index(bad.argmax(), bad.shape)[0]), message)

    def check_values(self, values: NDArray[np.float64], name: str) -> None:
        """Check the values that end the rows: each is finite, and no integer was rounded."""
        self.refuse(~np.isfinite(values), f"the {name} is not finite")
        if largest(values) >= EXACT:
            bad = np.array([is_rounded(line.split()[-1]) for line in self.lines()])
            self.refuse(bad, f"a float cannot hold this {name}")


class Text:
    """A file in lower case, without its comments: `#` to the line's end, and `c` lines."""

    def __init__(self, path: FilePath, direction: str | None, index: int | None) -> None:
        self.path = path
        self.direction, self.index = direction, index  # as the caller asked
        self.problems = 1
        # With a newline before every line, a line's number is the count of those before it.
        data = b"\n" + read_text(path, MAX_BYTES, errors="replace").encode().lower()
        self.opening = data[:10_000]  # with its comments
        # Comments that carry data, as the line's number and the rest of the line.
        self.stated_offsets = [
            (data.count(b"\n", 0, found.start()), found[1].strip(b" \t:="))
            for found in islice(STATED_OFFSET.finditer(data), 2)
        ]
        if b"c" in data:
            data = re.sub(rb"\n[ \t]*+c.*", b"\n", data)
        if b"#" in data:
            data = COMMENT.sub(b"", data)
        self.replace(data)
        self.format_was_guessed = False  # from the shape of the first lines alone

    def replace(self, data: bytes) -> None:
        """Start again on other text, which has as many lines."""
        self.data, self.stream = data, io.BytesIO(data)

    def restore_first_line(self) -> None:
        """Bring back the first line that is not blank, if it was taken for a comment."""
        if first := re.match(rb"(\s*+)c.*", COMMENT.sub(b"", self.opening)):
            start = len(first[1].rstrip(b" \t"))
            self.replace(first[0] + self.data[start:])

    def where(self, offset: int | None = None) -> str:
        """The file and the line that holds an offset; by default, the line last read."""
        offset = self.stream.tell() - 1 if offset is None else offset
        line = self.data.count(b"\n", 0, max(offset, 1))
        return f"{self.path}, line {line}"

    def error(self, message: str, offset: int | None = None) -> InputError:
        return InputError(f"{self.where(offset)}: {message}")

    def warn(self, message: str, offset: int | None = None) -> None:
        warnings.warn(f"{self.where(offset)}: {message}", stacklevel=2)

    def warn_of_direction(self, why: str, offset: int | None = None) -> None:
        """Say that the problem is minimized by default, unless the caller chose a direction."""
        if self.direction is None:
            self.warn(
                f"the file does not state its direction, so it is minimized ({why}); "
                "choose with --maximize or --minimize (direction= in Python)",
                offset,
            )

    def lines(self) -> Iterator[bytes]:
        """Move through the lines that are not blank."""
        return filterfalse(bytes.isspace, self.stream)

    def head(self, count: int) -> list[list[bytes]]:
        """The fields of the next lines, without moving on. Lines past the end have none."""
        start = self.stream.tell()
        lines = [next(self.lines(), b"").split(maxsplit=MAX_FIELDS) for _ in range(count)]
        self.stream.seek(start)
        return lines

    def match(self, pattern: bytes, expected: str) -> tuple[bytes, ...]:
        """The groups of a pattern that the next line must match, its fields one space apart."""
        line = next(self.lines(), None)
        if line is None:
            raise self.error(f"the file ends before {expected}")
        found = re.fullmatch(pattern, b" ".join(line.split(maxsplit=MAX_FIELDS)))
        if not found:
            raise self.error(f"expected {expected}, found {shown(line)}")
        return found.groups()

    def counts(self, pattern: bytes, expected: str) -> list[int]:
        """The whole numbers of the next line, which stand as N in the pattern."""
        groups = self.match(pattern.replace(b"N", rb"(\d{1,30})"), expected)
        return [int(group) for group in groups if group is not None]

    def choose(self, problems: int) -> int:
        """Which of the file's problems the caller wants, counted from 0."""
        self.problems = problems
        if self.index is None and problems == 1:
            return 0
        if self.index is None or self.index not in range(1, problems + 1):
            holds = f"{problems} problems" if problems > 1 else "one problem"
            raise InputError(
                f"{self.path}: the file holds {holds}; "
                f"choose from 1 to {problems} with --index (index= in Python)"
            )
        return int(self.index) - 1

    def check_length(self, length: int) -> None:
        if not 1 <= length <= MAX_VARIABLES:
            raise self.error(f"{length:,} variables; a problem has 1 to {MAX_VARIABLES:,}")

    def check_room(self, count: int, what: str) -> None:
        """Refuse a header that promises more items than the file has bytes left."""
        if count > len(self.data) - self.stream.tell():
            raise self.error(f"the header promises {count:,} {what}, more than the file holds")

    def table(
        self, count: int, dtype: DTypeLike, layout: str, keep: Sequence[bool] = (True,)
    ) -> Table:
        """Parse the next `count` lines, or those of them that the repeating `keep` selects."""
        self.check_room(count, "lines")
        start = self.stream.tell()

        def selected() -> Iterator[bytes]:
            self.stream.seek(start)
            lines = islice(self.lines(), count)
            return lines if all(keep) else compress(lines, cycle(keep))

        def error(row: int, message: str) -> InputError:
            line = next(islice(selected(), row, None))
            return self.error(f"{message}: {shown(line)}")

        try:
            rows = parse_rows(selected(), dtype)
        except ValueError:
            end = self.stream.tell()
            line = self.data[self.data.rfind(b"\n", 0, end - 1) : end]
            raise self.error(f"expected a line {layout}, found {shown(line)}") from None
        promised = count // len(keep) * sum(keep)
        if len(rows) < promised:
            raise self.error(
                f"the file ends after {len(rows):,} of the {promised:,} lines {layout} "
                "that its header promises"
            )
        return Table(rows, error, selected)

    def finish(self) -> None:
        """Check that nothing is left."""
        if line := next(self.lines(), None):
            raise self.error(f"more lines than the header promises: {shown(line)}")
