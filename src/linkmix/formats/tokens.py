"""The rest of a file as a stream of numbers, whatever its lines."""

import re
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkmix.errors import InputError
from linkmix.formats.text import Text, parse_rows, shown

CHUNK = 1 << 16
TOKEN = re.compile(rb"\S+")
SPACE = re.compile(rb"\s")


class Tokens:
    """The numbers from the cursor up to `end`. The cursor moves to the end of the file."""

    expected = "an integer below 2^63"

    def __init__(self, text: Text, end: int) -> None:
        self.text, self.start, self.end = text, text.stream.tell(), end
        self.tokens = self._tokens()
        text.stream.seek(len(text.data))

    def _tokens(self) -> NDArray[Any]:
        data, start = self.text.data, self.start
        chunks = [np.empty(0, dtype=np.int64)]
        while start < self.end:
            space = SPACE.search(data, start + CHUNK, self.end)
            end = space.start() if space else self.end
            try:
                chunks.append(self._numbers(data[start:end].replace(b"\n", b" ")))
            except ValueError:
                raise self._bad_token(start, end) from None
            start = end
        return np.concatenate(chunks)

    def _numbers(self, line: bytes) -> NDArray[Any]:
        return parse_rows([line], np.int64)

    def _bad_token(self, start: int, end: int) -> InputError:
        for token in TOKEN.finditer(self.text.data, start, end):
            try:
                self._numbers(token[0])
            except ValueError:
                break
        return self.text.error(f"expected {self.expected}, found {shown(token[0])}", token.start())

    def offset(self, token: int) -> int:
        """Where a token stands in the text."""
        tokens = TOKEN.finditer(self.text.data, self.start)
        return next(islice(tokens, token, None)).start()
