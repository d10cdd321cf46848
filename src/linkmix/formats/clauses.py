"""The body of a DIMACS file: a stream of integers in which 0 closes each clause."""

import re
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from linkmix.errors import InputError
from linkmix.formats.text import Text, parse_rows, shown
from linkmix.space import MAX_VARIABLES

Integers = NDArray[np.int64]

HARD = np.iinfo(np.int64).max  # the weight that stands for `h`
CHUNK = 1 << 16
TOKEN = re.compile(rb"\S+")
SPACE = re.compile(rb"\s")
END_MARK = re.compile(rb"\n[ \t]*+%[ \t]*+(?:\n|\Z)")  # SATLIB's, with a stray 0 after it


class Clauses:
    """The rest of a file as clauses. With `hard_marks`, each begins with a weight or a mark."""

    def __init__(self, text: Text, hard_marks: tuple[bytes, ...] = ()) -> None:
        self.text, self.hard_marks, self.start = text, hard_marks, text.stream.tell()
        mark = END_MARK.search(text.data, max(self.start - 1, 0))
        self.end = mark.start() + 1 if mark else len(text.data)
        self.tokens = self._tokens()
        text.stream.seek(len(text.data))
        ends = _closing_zeros(self.tokens) if hard_marks else np.flatnonzero(self.tokens == 0)
        # Clause c runs from bounds[c] up to its closing zero at bounds[c + 1] - 1.
        self.bounds = np.concatenate([[0], ends + 1])
        self.closed = self.bounds[-1] == len(self.tokens)
        if not self.closed:
            self.bounds = np.append(self.bounds, len(self.tokens) + 1)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def _tokens(self) -> Integers:
        data, start = self.text.data, self.start
        chunks = [np.empty(0, dtype=np.int64)]
        while start < self.end:
            space = SPACE.search(data, start + CHUNK, self.end)
            end = space.start() if space else self.end
            try:
                chunks.append(self._integers(data[start:end]))
            except ValueError:
                raise self._bad_token(start, end) from None
            start = end
        return np.concatenate(chunks)

    def _integers(self, chunk: bytes) -> Integers:
        for mark in self.hard_marks:
            chunk = chunk.replace(mark, b"%d" % HARD)
        return parse_rows([chunk.replace(b"\n", b" ")], np.int64)

    def _bad_token(self, start: int, end: int) -> InputError:
        for token in TOKEN.finditer(self.text.data, start, end):
            try:
                self._integers(token[0])
            except ValueError:
                break
        found = shown(token[0])
        return self.text.error(f"expected an integer below 2^63, found {found}", token.start())

    def offset(self, token: int) -> int:
        """Where a token stands in the text."""
        tokens = TOKEN.finditer(self.text.data, self.start)
        return next(islice(tokens, token, None)).start()

    def refuse(self, bad: NDArray[np.bool_], message: str) -> None:
        """Raise an error at the first bad clause, if there is one."""
        if bad.any():
            raise self.text.error(message, self.offset(self.bounds[bad.argmax()]))

    def check_count(self, promised: int, source: str = "the header") -> None:
        """Too few clauses are what a cut-off file has. Too many are a careless header."""
        if len(self) < promised:
            message = f"{source} promises {promised:,} clauses; the file ends after {len(self):,}"
            raise self.text.error(message, self.end - 1)
        if len(self) > promised:
            message = f"{source} promises {promised:,} clauses; all {len(self):,} are used"
            self.text.warn(message, self.offset(self.bounds[promised]))
        if not self.closed and not self.text.data.endswith(b"\n"):
            self.text.warn("the last clause has no closing 0; is the file cut off?")

    def literals(self, length: int = MAX_VARIABLES) -> tuple[Integers, Integers]:
        """All literals, and where each clause starts among them."""
        is_literal = self.tokens != 0
        if self.hard_marks:
            is_literal[self.bounds[:-1]] = False
        outside = is_literal & ((self.tokens > length) | (self.tokens < -length))
        if outside.any():
            offset = self.offset(int(outside.argmax()))
            raise self.text.error(f"a variable outside 1 to {length:,}", offset)
        others = 2 if self.hard_marks else 1
        return self.tokens[is_literal], self.bounds - others * np.arange(len(self.bounds))


def _closing_zeros(tokens: Integers) -> Integers:
    """A weight may be 0 too, so in a run of zeros every other one closes a clause."""
    zeros = np.concatenate([[-1], np.flatnonzero(tokens == 0)])
    begins_run = np.diff(zeros, prepend=-3) > 1
    run_start = np.maximum.accumulate(np.where(begins_run, zeros, -1))
    return zeros[(zeros - run_start) % 2 == 0][1:]
