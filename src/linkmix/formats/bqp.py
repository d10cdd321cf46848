"""OR-Library's binary quadratic programs: a count, then that many matrices, to be maximized."""

from linkmix.formats.sparse import read_triangle
from linkmix.formats.text import Text
from linkmix.problems import Quadratic

SUFFIXES = (".bqp",)
MAX_PROBLEMS = 10_000


def matches(head: list[list[bytes]]) -> bool:
    return len(head[0]) == 1 and head[0][0].isdigit() and len(head[1]) == 2


def read(text: Text) -> Quadratic:
    (count,) = text.counts(b"N", "the number of problems")
    if not 1 <= count <= MAX_PROBLEMS:
        raise text.error(f"{count:,} problems; a file holds 1 to {MAX_PROBLEMS:,}")
    chosen = text.choose(count)
    matrices = [read_triangle(text) for _ in range(count)]
    return Quadratic.from_entries(*matrices[chosen], "max")
