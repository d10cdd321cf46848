"""Goldman's Ising spin glasses: the ground state, a count, then couplings, counted from 0.

Question marks stand for an unknown energy and for unknown spins: `? ????`.
"""

import math
from collections.abc import Iterator

from linkmix.formats.optimum import NUMBER, adopt_optimum, stored_bits
from linkmix.formats.text import Text
from linkmix.formats.triples import number, read_triples, triple_lines
from linkmix.problems import Ising

SUFFIXES = (".ising",)


def matches(head: list[list[bytes]]) -> bool:
    return len(head[0]) == 2 and not head[0][1].strip(b"01?") and len(head[1]) == 1


def read(text: Text) -> Ising:
    energy, spins = text.match(rb"(\?|%b) ([01]++|\?++)" % NUMBER, "'energy ground-state'")
    stated, offset = math.nan if energy == b"?" else float(energy), text.stream.tell() - 1
    text.check_length(len(spins))
    (count,) = text.counts(b"N", "the number of couplings")
    edges, couplings, _ = read_triples(text, count, len(spins), first=0)
    problem = Ising(len(spins), edges, couplings)
    if b"?" not in spins:
        adopt_optimum(text, problem, spins, stated, offset)
    elif math.isfinite(stated):
        problem.optimum = stated
    return problem


def write(problem: Ising) -> Iterator[str]:
    energy = "?" if problem.optimum is None else number(problem.optimum)
    yield f"{energy} {stored_bits(problem) or '?' * problem.length}"
    yield str(len(problem.edges))
    yield from triple_lines(problem.edges, problem.couplings, first=0)
