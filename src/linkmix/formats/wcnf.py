"""Weighted MaxSAT: the old dialect with its `p wcnf` header, and that of 2022 without one."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from linkmix.formats import cnf
from linkmix.formats.clauses import Clauses
from linkmix.formats.optimum import NUMBER
from linkmix.formats.text import Text
from linkmix.formats.triples import number
from linkmix.problems import MaxSat
from linkmix.tolerance import EXACT

SUFFIXES = (".wcnf",)
STATED_COUNT = re.compile(rb'\nc\s*+"ncls":\s*+(\d{1,30})')
HARD_MARK = re.compile(rb"\n[ \t]*+h\s")


def matches(head: list[list[bytes]]) -> bool:
    closed = all(line[-1] == b"0" for line in head if line)
    return head[0][0] == b"h" or (bool(re.fullmatch(NUMBER, head[0][0])) and closed)


def read(text: Text) -> MaxSat:
    (first,) = text.head(1)
    if first[:2] == [b"p", b"cnf"]:
        return cnf.read(text)
    return _read_old(text) if first[0] == b"p" else _read_2022(text)


def _read_old(text: Text) -> MaxSat:
    *counts, top = text.match(
        rb"p wcnf (\d{1,30}) (\d{1,30})(?: (\d[\d.]{0,40}(?:e[-+]?\d{1,2})?|inf))?",
        "the header 'p wcnf variables clauses top'",
    )
    if top and top.count(b".") > 1:
        raise text.error("top is not a number")
    length, count = map(int, counts)
    text.check_length(length)
    text.check_room(count, "clauses")
    clauses = Clauses(text, Decimal((top or b"inf").decode()))
    literals, starts = clauses.literals(length)
    clauses.check_count(count)
    return MaxSat(length, literals, starts, *_weights(clauses))


def _read_2022(text: Text) -> MaxSat:
    stated = STATED_COUNT.search(text.opening)
    if text.format_was_guessed and not (stated or HARD_MARK.search(text.data)):
        next(text.lines())
        raise text.error(
            "ambiguous: lines that end in 0 may be weighted clauses, plain clauses or the rows "
            "of a matrix; for clauses, choose --format wcnf or --format cnf (format= in Python)"
        )
    clauses = Clauses(text, Decimal(math.inf))
    length, literals, starts = clauses.without_header()
    if stated:
        clauses.check_count(int(stated[1]), 'the comment "ncls"')
    return MaxSat(length, literals, starts, *_weights(clauses))


def _weights(clauses: Clauses) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The weight of each clause, 0 for a hard one, and which are hard."""
    weights = clauses.tokens[clauses.bounds[:-1]]
    clauses.refuse(~(weights > -math.inf), "the weight is not a finite number")
    hard = weights >= clauses.top
    weights[hard] = 0
    # Capped, the running sum cannot overflow before it has passed the limit.
    costs = np.cumsum(np.abs(weights).clip(max=2 * EXACT).astype(np.int64))
    clauses.refuse(costs > EXACT, "the soft weights add up to over 2^53, so costs are not exact")
    return weights, hard


def write(problem: MaxSat) -> Iterator[str]:
    """The dialect of 2022, in which the number of variables is the largest that occurs."""
    literals = ((problem.members + np.int64(1)) * (1 - 2 * problem.wanted)).tolist()
    starts, last = problem.starts.tolist(), problem.length
    unused = last not in map(abs, literals)
    yield f'c "ncls": {len(problem.weights) + unused}'
    for c, weight in enumerate(problem.weights.tolist()):
        words = [
            number(weight) if c < problem.soft else "h",
            *literals[starts[c] : starts[c + 1]],
            0,
        ]
        yield " ".join(map(str, words))
    if unused:
        yield f"h {last} -{last} 0"
