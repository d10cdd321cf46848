"""Linkage sets as the gomea package stores them: one set a line, variables counted from 0."""

import io
import operator
import re
from collections.abc import Iterable
from typing import TextIO

from linkmix.errors import InputError
from linkmix.formats.files import FilePath, read_text, write_lines
from linkmix.formats.text import shown
from linkmix.space import MAX_VARIABLES

MAX_LINKAGE_BYTES = 50_000_000
SET = re.compile(r"(?:[\s,]|[0-9]{1,18}+(?![0-9]))*+")


def read_linkage(path: FilePath, length: int = MAX_VARIABLES) -> list[list[int]]:
    """The file's sets, each sorted. A variable of `length` or more is an error."""
    sets = []
    lines = io.StringIO(read_text(path, MAX_LINKAGE_BYTES, errors="replace"))
    for number, line in enumerate(lines, start=1):
        content = line.partition("#")[0].strip()
        if content.startswith("[") and content.endswith("]"):
            content = content[1:-1]
        if not SET.fullmatch(content):
            raise InputError(
                f"{path}, line {number}: expected a set of variables such as '0 3 4', "
                f"found {shown(line.encode())}"
            )
        if variables := sorted(set(map(int, content.replace(",", " ").split()))):
            if variables[-1] >= length:
                raise InputError(
                    f"{path}, line {number}: variable {variables[-1]} is outside 0 to {length - 1}"
                )
            sets.append(variables)
    if not sets:
        raise InputError(f"{path}: no linkage sets in the file")
    return sets


def write_linkage(sets: Iterable[Iterable[int]], length: int, path: FilePath | TextIO) -> None:
    """Write sets over `length` variables.

    The gomea package takes the largest variable for the last, so if no set holds the last
    variable, it is added as a set of its own.
    """
    family = [sorted(set(map(operator.index, variables))) for variables in sets]
    family = [variables for variables in family if variables]
    if any(variables[0] < 0 or variables[-1] >= length for variables in family):
        raise InputError(f"a linkage set has a variable outside 0 to {length - 1}")
    if all(variables[-1] < length - 1 for variables in family):
        family.append([length - 1])
    write_lines((" ".join(map(str, variables)) for variables in family), path)
