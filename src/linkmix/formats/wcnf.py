"""Weighted MaxSAT: the old dialect with its `p wcnf` header, and that of 2022 without one."""

import re

import numpy as np
from numpy.typing import NDArray

from linkmix.formats import cnf
from linkmix.formats.clauses import HARD, Clauses, Integers
from linkmix.formats.text import Text
from linkmix.problems import MaxSat

SUFFIXES = (".wcnf",)
MAX_COST = 2**53  # up to here a float holds every integer


def matches(head: list[list[bytes]]) -> bool:
    closed = all(line[-1] == b"0" for line in head if line)
    return head[0][0] == b"h" or (len(head[0]) > 2 and head[0][0].isdigit() and closed)


def read(text: Text) -> MaxSat:
    (first,) = text.head(1)
    if first[:2] == [b"p", b"cnf"]:
        return cnf.read(text)
    return _read_old(text) if first[0] == b"p" else _read_2022(text)


def _read_old(text: Text) -> MaxSat:
    length, count, *top = text.counts(
        b"p wcnf N N(?: N)?", "the header 'p wcnf variables clauses top'"
    )
    text.check_length(length)
    text.check_room(count, "clauses")
    clauses = Clauses(text, (b"h", *(b"%d" % weight for weight in top if weight > HARD)))
    literals, starts = clauses.literals(length)
    clauses.check_count(count)
    return MaxSat(length, literals, starts, *_weights(clauses, min([*top, HARD])))


def _read_2022(text: Text) -> MaxSat:
    clauses = Clauses(text, (b"h",))
    literals, starts = clauses.literals()
    # Without a header, these two are the only signs that a file was cut off.
    if not clauses.closed:
        raise text.error("the last clause has no closing 0")
    if stated := re.search(rb'\nc\s*+"ncls":\s*+(\d{1,30})', text.opening):
        clauses.check_count(int(stated[1]), 'the comment "ncls"')
    length = int(np.abs(literals).max(initial=0))
    text.check_length(length)
    return MaxSat(length, literals, starts, *_weights(clauses, HARD))


def _weights(clauses: Clauses, top: int) -> tuple[Integers, NDArray[np.bool_]]:
    """The weight of each clause, 0 for a hard one, and which are hard."""
    weights = clauses.tokens[clauses.bounds[:-1]]
    clauses.refuse(weights < 0, "a clause has a negative weight")
    hard = weights >= top
    weights[hard] = 0
    # Capped, the running sum cannot overflow before it has passed the limit.
    costs = np.cumsum(np.minimum(weights, MAX_COST + 1))
    clauses.refuse(costs > MAX_COST, "the soft weights add up to over 2^53, so costs are not exact")
    return weights, hard
