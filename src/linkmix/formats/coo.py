"""dimod's coordinate lists: lines `i j bias`, counted from 0, where `i i` is a linear bias."""

import re
from functools import partial
from types import SimpleNamespace

from linkmix.formats.text import Text
from linkmix.formats.triples import read_triples
from linkmix.problems.pairwise import Pairwise, Quadratic, SpinSum
from linkmix.space import MAX_VARIABLES

SUFFIXES = (".coo",)
VARTYPE = re.compile(rb"\n[ \t]*+#[ \t]*+vartype[ \t]*+[:=][ \t]*+(\w{0,20})")


def announced(opening: bytes) -> bool:
    return bool(VARTYPE.search(opening))


def read(text: Text, chosen: bytes | None = None) -> Pairwise:
    vartypes = {*VARTYPE.findall(text.opening), chosen} - {None}
    if vartypes not in ({b"spin"}, {b"binary"}):
        raise text.error(
            "the variables must be either SPIN or BINARY; begin the file with '# vartype=SPIN', "
            "or choose --format coo-spin or coo-binary (format= in Python)"
        )
    count = sum(1 for _ in text.lines())
    text.stream.seek(0)
    pairs, biases, _ = read_triples(text, count, MAX_VARIABLES, first=0)
    kind = SpinSum if b"spin" in vartypes else Quadratic
    return kind.from_entries(int(pairs.max()) + 1, pairs, biases)


# By default, dimod leaves out the line that states the type of the variables.
SPIN = SimpleNamespace(SUFFIXES=(), read=partial(read, chosen=b"spin"))
BINARY = SimpleNamespace(SUFFIXES=(), read=partial(read, chosen=b"binary"))
