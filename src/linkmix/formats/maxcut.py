"""Max-cut graphs as rudy, Gset and Biq Mac write them: `n m`, then m edges, counted from 1."""

from collections.abc import Iterator

from linkmix.formats.text import Text
from linkmix.formats.triples import read_triples, triple_lines
from linkmix.problems import MaxCut

SUFFIXES = (".mc", ".maxcut", ".rudy")


def matches(head: list[list[bytes]]) -> bool:
    return len(head[0]) == 2 and head[0][0].isdigit()


def read(text: Text) -> MaxCut:
    length, count = text.counts(b"N N", "the header 'vertices edges'")
    text.check_length(length)
    edges, weights, table = read_triples(text, count, length, first=1)
    if text.format_was_guessed:
        table.refuse(
            edges[:, 0] == edges[:, 1],
            "ambiguous; choose --format maxcut, sparse (minimized) or mqlib (maximized) "
            "(format= in Python), as this is either a loop or a diagonal entry",
        )
    return MaxCut(length, edges, weights)


def write(problem: MaxCut) -> Iterator[str]:
    yield f"{problem.length} {len(problem.edges)}"
    yield from triple_lines(problem.edges, problem.weights, first=1)
