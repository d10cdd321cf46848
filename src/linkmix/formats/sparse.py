"""Biq Mac's and QOBLIB's matrices: `n entries`, then a triangle of a symmetric Q, from 1."""

import math
import re

import numpy as np

from linkmix.errors import InputError
from linkmix.formats.files import suffix
from linkmix.formats.optimum import NUMBER
from linkmix.formats.text import Text, is_rounded, shown
from linkmix.formats.triples import read_triples, refuse_repeats
from linkmix.problems import Quadratic

SUFFIXES = (".sparse", ".qs")


def read(text: Text) -> Quadratic:
    problem = read_matrix(text, "min")
    if suffix(text.path) not in SUFFIXES and not text.stated_offsets:
        text.warn_of_direction("but MQLib's files of this shape are to be maximized", 0)
    return problem


def read_matrix(text: Text, direction: str) -> Quadratic:
    return Quadratic.from_entries(*read_triangle(text), direction, stated_offset(text))


def stated_offset(text: Text) -> float:
    """The constant of QOBLIB's line `# ObjectiveOffset c`, which only looks like a comment."""
    offset = 0.0
    for count, (line, number) in enumerate(text.stated_offsets):
        if count:
            raise InputError(f"{text.path}, line {line}: a second ObjectiveOffset")
        offset = float(number) if re.fullmatch(NUMBER, number) else math.nan
        if not math.isfinite(offset) or is_rounded(number):
            raise InputError(
                f"{text.path}, line {line}: expected an ObjectiveOffset that a float can hold, "
                f"found {shown(number)}"
            )
    return offset


def read_triangle(text: Text) -> tuple[int, np.ndarray, np.ndarray]:
    """The length, pairs and weights of x'Qx, in which an entry off the diagonal counts twice."""
    length, count = text.counts(b"N N", "the header 'variables entries'")
    text.check_length(length)
    pairs, weights, table = read_triples(text, count, length, first=1)
    refuse_repeats(table, pairs, length)
    return length, pairs, weights * np.where(pairs[:, 0] == pairs[:, 1], 1, 2)
