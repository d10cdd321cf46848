"""Reading and writing problems, linkage sets and search spaces."""

from linkmix.formats.files import read_toml
from linkmix.formats.instances import FORMATS, read_problem, write_problem
from linkmix.formats.linkage import read_linkage, write_linkage
from linkmix.formats.space import read_space

__all__ = [
    "FORMATS",
    "read_linkage",
    "read_problem",
    "read_space",
    "read_toml",
    "write_linkage",
    "write_problem",
]
