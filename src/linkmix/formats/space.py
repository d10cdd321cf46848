"""Search spaces as TOML: a line for each variable."""

import json
from typing import Any

from linkmix.errors import InputError, unknown
from linkmix.formats.files import FilePath, read_toml
from linkmix.space import MAX_VALUES

MAX_RANGE_VALUES = 10_000_000  # in all the ranges of a file together
RANGE_KEYS = ("min", "max", "step")


def read_space(path: FilePath) -> int | dict[str, list[Any]]:
    """The choices of each named variable, or a number of bits for a lone `variables = N`."""
    entries = read_toml(path)
    if not entries:
        raise InputError(f"{path}: no variables; write a line such as depth = [2, 4, 8] for each")
    if list(entries) == ["variables"] and type(entries["variables"]) is int:
        if entries["variables"] < 1:
            raise InputError(f"{path}: variables must be at least 1")
        return entries["variables"]
    space = {}
    room = MAX_RANGE_VALUES
    for name, entry in entries.items():
        try:
            if isinstance(entry, dict):
                space[name] = _integer_range(entry, room)
                room -= len(space[name])
            else:
                space[name] = _choices(entry)
        except InputError as error:
            raise InputError(f"{path}: variable {name!r}: {error}") from None
    return space


def _choices(entry: object) -> list[Any]:
    if not isinstance(entry, list) or not entry:
        raise InputError("expected a list of choices, [2, 4, 8], or a range, {min = 2, max = 8}")
    try:
        json.dumps(entry)
    except TypeError:
        raise InputError("a date or time must be in quotes") from None
    return entry


def _integer_range(entry: dict[str, Any], room: int) -> list[int]:
    for key, value in entry.items():
        if key not in RANGE_KEYS:
            raise unknown("range key", key, RANGE_KEYS)
        if type(value) is not int:
            raise InputError(f"{key} must be an integer; list other values one by one, [0.1, 0.2]")
    if "min" not in entry or "max" not in entry:
        raise InputError("a range needs both min and max")
    low, high, step = entry["min"], entry["max"], entry.get("step", 1)
    if low > high or step < 1:
        raise InputError("a range needs min <= max and step >= 1")
    if (high - low) // step >= min(room, MAX_VALUES):
        raise InputError(
            f"a range holds up to {MAX_VALUES:,} values, and all together {MAX_RANGE_VALUES:,}; "
            "use a step"
        )
    return list(range(low, high + 1, step))
