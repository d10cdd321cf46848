"""De Bokx's NK tables: a header, the optimum, then m blocks of k variables and 2^k keyed values."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from linkmix.errors import InputError
from linkmix.formats.optimum import NUMBER, adopt_optimum, stored_bits
from linkmix.formats.text import Text
from linkmix.formats.triples import number, repeated
from linkmix.problems import TableSum

SUFFIXES = (".nk",)
MAX_ARITY = 24  # one larger table would not fit in a file


def matches(head: list[list[bytes]]) -> bool:
    return len(head[0]) in (3, 4) and b"".join(head[1]).startswith(b'"')


def read(text: Text) -> TableSum:
    length, arity, *_, count = text.counts(b"N N(?: N)? N", "the header 'l k step m'")
    text.check_length(length)
    if not 1 <= arity <= MAX_ARITY or count < 1:
        raise text.error(f"k must be 1 to {MAX_ARITY}, and m at least 1")
    text.check_room(count * (1 + 2**arity), "lines")
    (bits,) = text.match(b'"([01]*+)"', "the optimal bit string in double quotes")
    if len(bits) not in (0, length):
        raise text.error(f"the optimal string has {len(bits):,} bits, not {length:,}")
    (stated,) = text.match(b"(nan|-?infinity|%b)" % NUMBER, "the optimal value")
    start = text.stream.tell()
    # Two passes over the blocks: one for their first lines, one for the others.
    variables = _variables(text, count, arity, length)
    text.stream.seek(start)
    problem = TableSum(variables, _tables(text, count, arity), length)
    if bits:
        adopt_optimum(text, problem, bits, float(stated), start - 1)
    return problem


def _variables(text: Text, count: int, arity: int, length: int) -> NDArray[np.int64]:
    keep = [True] + [False] * 2**arity
    dtype = [("variables", np.int64, (arity,))]
    table = text.table(count * len(keep), dtype, f"with {arity} variables", keep)
    variables = table.rows["variables"]
    table.refuse((variables < 0) | (variables >= length), f"an index outside 0 to {length - 1}")
    return variables


def _tables(text: Text, count: int, arity: int) -> NDArray[np.float64]:
    keep = [False] + [True] * 2**arity
    # A byte to spare, which shows whether a key was too long.
    dtype = [("key", f"S{arity + 3}"), ("value", np.float64)]
    table = text.table(count * len(keep), dtype, "with a key and a value", keep)
    keys = table.rows["key"].copy().view(np.uint8).reshape(-1, arity + 3)
    bits = keys[:, 1:-2] - np.uint8(ord("0"))
    malformed = (bits > 1).any(axis=1) | (keys[:, [0, -2, -1]] != list(b'""\0')).any(axis=1)
    table.refuse(malformed, f"the key is not {arity} bits in double quotes")
    table.check_values(table.rows["value"], "value")
    places = np.repeat(np.arange(count), 2**arity)
    for column in bits.T:
        places = 2 * places + column
    table.refuse(repeated(places), "the key occurs twice in its table")
    values = np.empty(len(places))
    values[places] = table.rows["value"]
    return values.reshape(count, -1)


def write(problem: TableSum) -> Iterator[str]:
    terms = list(zip(problem.variables, problem.tables, strict=True))
    arity = len(terms[0][0]) if terms else 0
    if not arity or not problem.space.binary or any(len(each) != arity for each, _ in terms):
        raise InputError("an nk file holds only tables over bits, all with the same number of them")
    if problem.constrained:
        raise InputError("an nk file cannot hold forbidden combinations")
    steps = set(np.diff([variables[0] for variables, _ in terms]).tolist())
    step = f" {min(steps)}" if len(steps) == 1 and min(steps) > 0 else ""
    yield f"{problem.length} {arity}{step} {len(terms)}"
    yield f'"{stored_bits(problem)}"'
    yield "NaN" if problem.optimum is None else number(problem.optimum)
    keys = [f'"{key:0{arity}b}"' for key in range(2**arity)]
    for variables, table in terms:
        yield " ".join(map(str, variables))
        yield from (f"{key} {number(value)}" for key, value in zip(keys, table, strict=True))
