"""qbsolv's files: a `p qubo` header, then nodes and couplers, counted from 0 and each once."""

import re
from collections.abc import Iterator

import numpy as np

from linkmix.formats.sparse import stated_offset
from linkmix.formats.text import Text
from linkmix.formats.triples import number, read_triples, refuse_repeats, triple_lines
from linkmix.problems.pairwise import Pairwise, Quadratic

SUFFIXES = (".qubo",)
STATED_DIRECTION = re.compile(rb"\nc direction: (min|max)imize\n")


def read(text: Text) -> Quadratic:
    if [len(line) for line in text.head(2)] == [2, 3]:
        next(text.lines())
        raise text.error(
            "no header 'p qubo'; for a matrix that starts with 'n m', choose --format mqlib "
            "(maximized) or --format sparse (minimized) (format= in Python)"
        )
    length, nodes, couplers = text.counts(
        b"p qubo (?:0|unconstrained) N N N", "the header 'p qubo 0 variables nodes couplers'"
    )
    text.check_length(length)
    header = text.stream.tell() - 1
    pairs, weights, table = read_triples(text, nodes + couplers, length, first=0)
    refuse_repeats(table, pairs, length)
    found = int((pairs[:, 0] == pairs[:, 1]).sum())
    if found != nodes:
        raise text.error(f"the header promises {nodes:,} lines 'i i weight', not {found:,}", header)
    if not (stated := STATED_DIRECTION.search(text.opening)):
        text.warn_of_direction("as qbsolv does", header)
    direction = stated[1].decode() if stated else "min"
    return Quadratic.from_entries(length, pairs, weights, direction, stated_offset(text))


def write(problem: Pairwise) -> Iterator[str]:
    """The format has no place for the direction and the constant, so comments hold them."""
    matrix, constant = problem.triangle()
    entries = matrix.tocoo()
    nodes_first = np.argsort(entries.row != entries.col, kind="stable")
    nodes = np.count_nonzero(entries.row == entries.col)
    yield f"c direction: {problem.direction}imize"
    if constant:
        yield f"c # ObjectiveOffset {number(constant)}"
    yield f"p qubo 0 {problem.length} {nodes} {entries.nnz - nodes}"
    pairs = np.stack([entries.row, entries.col], 1)
    yield from triple_lines(pairs[nodes_first], entries.data[nodes_first], first=0)
