"""qbsolv's files: a `p qubo` header, then nodes and couplers, counted from 0 and each once."""

from linkmix.formats.text import Text
from linkmix.formats.triples import read_triples, refuse_repeats
from linkmix.problems import Quadratic

SUFFIXES = (".qubo",)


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
    text.warn_of_direction("as qbsolv does", header)
    return Quadratic.from_entries(length, pairs, weights, "min")
