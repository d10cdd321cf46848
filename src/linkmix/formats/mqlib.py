"""MQLib's QUBO files, which are laid out like Biq Mac's matrices but are maximized."""

from linkmix.formats.sparse import read_matrix
from linkmix.formats.text import Text
from linkmix.problems import Quadratic

SUFFIXES = (".mqlib",)


def read(text: Text) -> Quadratic:
    return read_matrix(text, "max")
