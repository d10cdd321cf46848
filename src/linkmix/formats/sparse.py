"""Biq Mac's matrices: `n entries`, then one triangle of a symmetric Q, counted from 1."""

import numpy as np

from linkmix.formats.text import Text
from linkmix.formats.triples import read_triples, refuse_repeats
from linkmix.problems import Quadratic

SUFFIXES = (".sparse",)


def read(text: Text) -> Quadratic:
    return Quadratic.from_entries(*read_triangle(text), "min")


def read_triangle(text: Text) -> tuple[int, np.ndarray, np.ndarray]:
    """The length, pairs and weights of x'Qx, in which an entry off the diagonal counts twice."""
    length, count = text.counts(b"N N", "the header 'variables entries'")
    text.check_length(length)
    pairs, weights, table = read_triples(text, count, length, first=1)
    refuse_repeats(table, pairs, length)
    return length, pairs, weights * np.where(pairs[:, 0] == pairs[:, 1], 1, 2)
