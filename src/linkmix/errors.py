"""Errors that name a user's mistake."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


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
