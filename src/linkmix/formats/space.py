"""Search spaces as TOML: a line for each variable, and a table for each rule."""

import json
from typing import Any

from linkmix.errors import InputError, unknown
from linkmix.formats.files import FilePath, read_toml
from linkmix.space import Choice, Count, Integer, Real, Space, Total

_RANGE_KEYS = "min", "max", "step", "log", "when"
_CHOICE_KEYS = "choices", "ordered", "features", "when"
_BOUND_KEYS = "min", "max", "equals"
MAX_RANGES = 2000  # each can have a table of 25,001 points


def read_space(path: FilePath, listed: int = 64) -> int | dict[str, Any] | Space:
    """The named variables, a number of bits for `variables = N`, or a `Space` if it has rules.

    A plain range of up to `listed` integers is given as a list.
    """
    entries = read_toml(path)
    given = entries.get("require")
    tables = [given] if isinstance(given, dict) else given if isinstance(given, list) else []
    if not any(isinstance(each, dict) and each.keys() & {"sum", "count"} for each in tables):
        return _variables(entries, path, listed)  # where `require` is a variable like any other
    del entries["require"]
    space = Space(_variables(entries, path, listed))
    try:
        return space.requiring(map(_rule, tables))
    except InputError as error:
        raise InputError(f"{path}: require: {error}") from None


def _rule(table: Any) -> Count | Total:
    if not isinstance(table, dict) or len(table.keys() & {"sum", "count"}) != 1:
        raise InputError("each rule needs either a sum or a count")
    valid = ("sum", *_BOUND_KEYS) if "sum" in table else ("count", "among", *_BOUND_KEYS)
    for key in table.keys() - valid:
        raise unknown("key", key, valid)
    bounds = {key: table.get(key) for key in _BOUND_KEYS}
    if "count" in table:
        return Count(table["count"], table.get("among"), **bounds)
    return Total(table["sum"], **bounds)


def _variables(entries: dict[str, Any], path: FilePath, listed: int) -> int | dict[str, Any]:
    if not entries:
        raise InputError(f"{path}: no variables; write a line such as depth = [2, 4, 8] for each")
    if list(entries) == ["variables"] and type(entries["variables"]) is int:
        if entries["variables"] < 1:
            raise InputError(f"{path}: variables must be at least 1")
        return entries["variables"]
    space = {}
    for name, entry in entries.items():
        try:
            space[name] = _variable(entry, listed)
        except InputError as error:
            raise InputError(f"{path}: variable {name!r}: {error}") from None
    if len({(v.low, v.high, v.step) for v in space.values() if isinstance(v, Real)}) > MAX_RANGES:
        raise InputError(f"{path}: more than {MAX_RANGES:,} different ranges")
    try:
        Space(space)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return space


def _variable(entry: object, listed: int) -> Any:
    if not isinstance(entry, dict):
        return _choices(entry)
    valid = _CHOICE_KEYS if "choices" in entry else _RANGE_KEYS
    for key in entry.keys() - valid:
        raise unknown("key", key, valid if "choices" in entry else (*valid, "choices"))
    settings = dict(entry)
    if "choices" in entry:
        return Choice(_choices(settings.pop("choices")), **settings)
    if "min" not in entry or "max" not in entry:
        raise InputError("a range needs both min and max")
    low, high, step = settings.pop("min"), settings.pop("max"), entry.get("step", 1)
    if any(type(number) is not int for number in (low, high, step)):
        return Real(low, high, **settings)
    integer = Integer(low, high, **settings)
    plain = not integer.log and not integer.when and (high - low) // step < listed
    return list(range(low, high + 1, step)) if plain else integer


def _choices(entry: object) -> list[Any]:
    if not isinstance(entry, list) or not entry:
        raise InputError("expected a list of choices, [2, 4, 8], or a range, {min = 2, max = 8}")
    try:
        json.dumps(entry)
    except TypeError:
        raise InputError("a date or time must be in quotes") from None
    return entry
