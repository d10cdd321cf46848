"""The body of a DIMACS file: a stream of numbers in which 0 closes each clause."""

import math
import re
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkmix.formats.text import Text, parse_rows
from linkmix.formats.tokens import Tokens
from linkmix.space import MAX_VARIABLES
from linkmix.tolerance import EXACT

Integers = NDArray[np.int64]

END_MARK = re.compile(rb"\n[ \t]*+%[ \t]*+(?:\n|\Z)")  # SATLIB's, with a stray 0 after it


class Clauses(Tokens):
    """The rest of a file as clauses.

    With a `top`, each clause begins with a weight. It is hard if that is `h` or at least `top`.
    """

    def __init__(self, text: Text, top: Decimal | None = None) -> None:
        self.weighted = top is not None
        if self.weighted:
            self.expected = "a number"
        self._exact_top = Decimal(math.inf) if top is None else top
        self.top = float(self._exact_top) if self._exact_top < EXACT else math.inf
        mark = END_MARK.search(text.data, max(text.stream.tell() - 1, 0))
        super().__init__(text, mark.start() + 1 if mark else len(text.data))
        ends = _closing_zeros(self.tokens) if self.weighted else np.flatnonzero(self.tokens == 0)
        # Clause c runs from bounds[c] up to its closing zero at bounds[c + 1] - 1.
        self.bounds = np.concatenate([[0], ends + 1])
        self.closed = self.bounds[-1] == len(self.tokens)
        if not self.closed:
            self.bounds = np.append(self.bounds, len(self.tokens) + 1)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def _numbers(self, line: bytes) -> NDArray[Any]:
        if not self.weighted:
            return super()._numbers(line)
        numbers = parse_rows([line.replace(b"h", b"+inf")], np.float64)
        # A float may round a large weight up to `top`, or down to the limit on soft weights.
        large = np.flatnonzero((np.abs(numbers) >= EXACT) & np.isfinite(numbers))
        words = line.decode().split() if len(large) else []
        for at in large.tolist():
            weight = Decimal(words[at])
            if weight >= self._exact_top:
                numbers[at] = math.inf
            elif abs(weight) > EXACT:
                numbers[at] = 2 * EXACT
        return numbers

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
        if self.weighted:
            is_literal[self.bounds[:-1]] = False
        literals = self.tokens[is_literal]
        outside = (literals > length) | (literals < -length) | (literals != np.floor(literals))
        if outside.any():
            offset = self.offset(int(np.flatnonzero(is_literal)[outside.argmax()]))
            raise self.text.error(f"a variable outside 1 to {length:,}", offset)
        others = 2 if self.weighted else 1
        return literals.astype(np.int64), self.bounds - others * np.arange(len(self.bounds))

    def without_header(self) -> tuple[int, Integers, Integers]:
        """The number of variables, which is the largest that occurs, and `literals()`."""
        literals, starts = self.literals()
        if not self.closed:  # without a header, the only sign that a file was cut off
            raise self.text.error("the last clause has no closing 0")
        length = int(np.abs(literals).max(initial=0))
        self.text.check_length(length)
        return length, literals, starts


def _closing_zeros(tokens: NDArray[Any]) -> Integers:
    """A weight may be 0 too, so in a run of zeros every other one closes a clause."""
    zeros = np.concatenate([[-1], np.flatnonzero(tokens == 0)])
    begins_run = np.diff(zeros, prepend=-3) > 1
    run_start = np.maximum.accumulate(np.where(begins_run, zeros, -1))
    return zeros[(zeros - run_start) % 2 == 0][1:]
