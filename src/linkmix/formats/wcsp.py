"""toulbar2's weighted constraint problems: cost functions as tuples with a default cost."""

import math
import re

import numpy as np

from linkmix.errors import InputError
from linkmix.formats.text import COMMENT, Text
from linkmix.formats.tokens import Tokens
from linkmix.problems import TableSum
from linkmix.space import MAX_VALUES
from linkmix.tolerance import EXACT

SUFFIXES = (".wcsp",)
MAX_CELLS = 50_000_000  # in all tables, with the defaults written out
HEADER = re.compile(rb"\s*+\S++" + rb"\s++(\d{1,30})" * 4 + rb"(?!\S)")
NAMED_HEADER = re.compile(rb"\s*+(?![cp]\s)[^\s\d*+-]\S*+(?:[ \t]++\d++){4}[ \t]*+\n\s*+\d")
# A function in intension has the default cost -1, followed by a keyword.
KEYWORD = re.compile(rb"\s-1\s++([a-z<>=]{1,20})\s")


def announced(opening: bytes) -> bool:
    return bool(NAMED_HEADER.match(COMMENT.sub(b"", opening)))


def read(text: Text) -> TableSum:
    text.restore_first_line()  # a name such as CELAR6 looks like a comment
    if not (header := HEADER.match(text.data)):
        next(text.lines())
        raise text.error("expected the header 'name variables largest-domain functions bound'")
    length, _, count, bound = map(int, header.groups())
    text.stream.seek(header.end())
    text.check_length(length)
    text.check_room(count, "functions")
    if keyword := KEYWORD.search(text.data):
        message = (
            f"the function {keyword[1].decode()!r} is given by a keyword; only tables are read"
        )
        raise text.error(message, keyword.start(1))
    stream = _Stream(text, length, bound)
    functions = [stream.function() for _ in range(count)]
    stream.finish()
    scopes, tables = zip(*functions, strict=True) if functions else ((), ())
    return TableSum(scopes, tables, stream.sizes, "min")


class _Stream(Tokens):
    def __init__(self, text: Text, length: int, bound: int) -> None:
        super().__init__(text, len(text.data))
        self._bound, self._at, self._cells = bound, 0, 0
        self._shared: list[tuple[int, np.ndarray]] = []  # each with its default cost
        self.sizes = sizes = self._take(length, "the domain sizes")
        self._refuse((sizes < 1) | (sizes > MAX_VALUES), f"a domain has 1 to {MAX_VALUES:,} values")

    def function(self) -> tuple[list[int], np.ndarray]:
        """The next function's variables and its table, in which a forbidden cost is infinite."""
        (arity,) = self._take(1, "the last function").tolist()
        scope = self._take(abs(arity), "a function's variables")
        length = len(self.sizes)
        self._refuse((scope < 0) | (scope >= length), f"a variable outside 0 to {length - 1}")
        shape = self.sizes[scope]
        cells = math.prod(shape[shape > 1][:64].tolist())
        self._cells += cells
        if self._cells > MAX_CELLS or len(shape) > 32:
            raise self._error(
                f"the tables have over {MAX_CELLS:,} entries, or one has over 32 axes"
            )
        default = self._take(1, "a default cost")
        filler = self._costs(default, 1)
        (tuples,) = self._take(1, "a number of tuples").tolist()
        if tuples < 0:
            table = self._reuse(-tuples, default.item(), tuple(shape))
        else:
            table = np.full(cells, filler.item())
            rows = self._take(tuples * (len(scope) + 1), "a function's tuples")
            values = rows.reshape(tuples, len(scope) + 1)[:, :-1]
            outside = np.c_[(values < 0) | (values >= shape), np.zeros(tuples, bool)]
            self._refuse(outside.ravel(), "a value outside its variable's domain")
            strides = cells // np.cumprod(shape)
            table[values @ strides] = self._costs(
                rows[len(scope) :: len(scope) + 1], len(scope) + 1
            )
            table = table.reshape(shape)
        if arity < 0:
            self._shared.append((default.item(), table))
        return scope.tolist(), table

    def finish(self) -> None:
        if self._at < len(self.tokens):
            raise self.text.error("more functions than the header promises", self.offset(self._at))

    def _reuse(self, number: int, default: int, shape: tuple[int, ...]) -> np.ndarray:
        """A negative arity defines a table, and a negative number of tuples names one, from 1."""
        if number > len(self._shared):
            raise self._error(f"shared table {number} is not defined")
        its_default, table = self._shared[number - 1]
        if (its_default, table.shape) != (default, shape):
            raise self._error(f"shared table {number} has another default cost or other domains")
        return table

    def _costs(self, costs: np.ndarray, step: int) -> np.ndarray:
        """The costs that were just taken, `step` tokens apart."""
        allowed = costs < self._bound
        wrong = (costs < 0) | (allowed & (costs > EXACT))
        self._refuse(wrong, "a cost below the upper bound must be from 0 to 2^53", step)
        return np.where(allowed, costs, np.inf)

    def _take(self, count: int, what: str) -> np.ndarray:
        if count > len(self.tokens) - self._at:
            raise self.text.error(f"the file ends before {what}")
        self._at += count
        return self.tokens[self._at - count : self._at]

    def _refuse(self, bad: np.ndarray, message: str, step: int = 1) -> None:
        """Raise an error at the first bad one of the tokens that were just taken."""
        if bad.any():
            raise self._error(message, step * (len(bad) - 1 - int(bad.argmax())))

    def _error(self, message: str, back: int = 0) -> InputError:
        return self.text.error(message, self.offset(self._at - 1 - back))
