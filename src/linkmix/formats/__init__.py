"""Reading and writing problems, linkage sets and search spaces."""

from linkmix.formats.files import read_toml
from linkmix.formats.space import read_space

__all__ = ["read_space", "read_toml"]
