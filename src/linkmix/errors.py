"""Errors that name a user's mistake."""

import difflib
import importlib
import math
from collections.abc import Collection, Iterable
from numbers import Real
from types import ModuleType
from typing import Any


class InputError(ValueError):
    """A mistake in an argument or a file. The message is one line that names the cause."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a misspelled name, which suggests the nearest valid one."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0)
    if not nearest:
        return InputError(f"unknown {kind} {name!r}; there are none")
    return InputError(
        f"unknown {kind} {name!r}; did you mean {nearest[0]!r}? Valid: {', '.join(names)}"
    )


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{module} is not installed; in the linkmix checkout, run: pip install ".[{extra}]"'
        ) from error


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """`value` as an int, if it is a whole number within the bounds. 1e6 is one."""
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0:
        raise InputError(f"{name} must be a whole number, not {value!r:.80}")
    number = int(value)  # type: ignore[call-overload]
    if not least <= number <= most:
        bounds = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be {bounds}, not {number:,}")
    return number


def check_switch(name: str, value: Any) -> None:
    if value not in (None, True, False):
        raise InputError(f"{name} must be true or false, not {value!r:.80}")


def one_of(kind: str, name: Any, valid: Collection[str]) -> str:
    """`name`, if it is valid."""
    if not isinstance(name, str) or name not in valid:
        raise unknown(kind, name, valid)
    return name
