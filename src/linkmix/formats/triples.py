"""The lines `i j weight` that graphs and matrices are made of."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkmix.formats.text import Table, Text

TRIPLE = np.dtype([("pair", np.int32, (2,)), ("weight", np.float64)])


def read_triples(
    text: Text, count: int, length: int, first: int
) -> tuple[NDArray[np.int32], NDArray[np.float64], Table]:
    """Pairs counted from 0, their weights, and the table for further checks."""
    table = text.table(count, TRIPLE, "of the form 'i j weight'")
    pairs, weights = table.rows["pair"] - first, table.rows["weight"]
    table.refuse(
        (pairs < 0) | (pairs >= length), f"an index outside {first} to {length - 1 + first}"
    )
    table.check_values(weights, "weight")
    return pairs, weights, table


def refuse_repeats(table: Table, pairs: NDArray[np.int32], length: int) -> None:
    """Programs disagree on whether a repeated matrix entry adds to the first or replaces it."""
    i, j = pairs.T.astype(np.int64)
    keys = np.minimum(i, j) * length + np.maximum(i, j)
    table.refuse(repeated(keys), "a second entry for this pair of variables")


def repeated(keys: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which keys have occurred before."""
    again = np.ones(len(keys), dtype=bool)
    again[np.unique(keys, return_index=True)[1]] = False
    return again


def number(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


def triple_lines(pairs: NDArray[Any], weights: NDArray[Any], first: int) -> Iterator[str]:
    for (i, j), weight in zip((pairs + first).tolist(), weights.tolist(), strict=True):
        yield f"{i} {j} {number(weight)}"
