"""Sending a user's function to another process, and its exceptions back."""

import pickle
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import cloudpickle

from linkmix.errors import InputError


class Parcel:
    """A callable that any pickler can send, even if it wraps a closure or a lambda."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *args: Any) -> Any:
        return self._function(*args)

    @cached_property
    def packed(self) -> bytes:
        try:
            return cloudpickle.dumps(self._function)
        except Exception as error:
            raise InputError(
                f"the objective cannot be sent to another process ({error}); "
                "use workers=ThreadPoolExecutor(n), or no workers"
            ) from error

    @staticmethod
    @lru_cache(maxsize=1)
    def unpack(packed: bytes) -> Callable[..., Any]:
        return pickle.loads(packed)

    def __reduce__(self) -> tuple:
        return Parcel.unpack, (self.packed,)


def guarded(function: Callable[..., Any], *args: Any) -> Any:
    """What the function returns, or its exception as `Raised`."""
    try:
        return function(*args)
    except BaseException as error:
        return Raised(error)


class WorkerTraceback(Exception):
    """Where an exception was raised in another process."""


class Raised:
    """An exception that arrives as itself, also if pickle cannot call its constructor."""

    def __init__(self, error: BaseException) -> None:
        self.error = error

    def __reduce__(self) -> tuple:
        trace = "".join(traceback.format_exception(self.error))
        return _arrive, (_pack(self.error), trace)


def _arrive(packed: bytes, trace: str) -> Raised:
    error = pickle.loads(packed)
    error.__cause__ = WorkerTraceback(f"\n{trace}")
    return Raised(error)


def _pack(error: BaseException) -> bytes:
    """The most faithful copy that survives pickling."""
    kind, text = type(error), str(error)
    state = {name: value for name, value in vars(error).items() if _packed(value)}
    for copy in (error, _Bare(kind, error.args, state)):
        if (packed := _packed(copy)) and str(pickle.loads(packed)) == text:
            return packed
    bare = _packed(_Bare(kind, (text,), state))
    return bare or pickle.dumps(RuntimeError(f"{kind.__name__}: {text}"))


def _packed(value: Any) -> bytes | None:
    with suppress(Exception):
        packed = cloudpickle.dumps(value)
        str(pickle.loads(packed))
        return packed
    return None


class _Bare:
    """Unpickles as an exception whose constructor was not called."""

    def __init__(self, kind: type[BaseException], args: tuple, state: dict[str, Any]) -> None:
        self._parts = kind, args, state

    def __reduce__(self) -> tuple:
        return _bare, self._parts


def _bare(kind: type[BaseException], args: tuple, state: dict[str, Any]) -> BaseException:
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(state)
    return error
