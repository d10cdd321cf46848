"""Sending a user's function to another process, and its exceptions back."""

import pickle
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any

import cloudpickle

from linkmix.errors import InputError

_KEPT_COPIES = 4  # a worker may alternate between a few functions


class Parcel:
    """A callable that any pickler can send, even if it wraps a closure or a lambda.

    A process unpacks it once, so the function there keeps its state from call to call.
    """

    def __init__(self, function: Callable[..., Any], name: object = None) -> None:
        """`name` says what the function is for, if it is not the objective of a run."""
        self._function, self._name = function, name

    def __call__(self, *args: Any) -> Any:
        return self._function(*args)

    @cached_property
    def packed(self) -> bytes:
        try:
            return cloudpickle.dumps(self._function)
        except Exception as error:
            advice = "" if self._name else "workers=ThreadPoolExecutor(n), or "
            raise InputError(
                f"{self._name or 'the objective'} cannot be sent to another process ({error}); "
                f"use {advice}no workers"
            ) from error

    def __reduce__(self) -> tuple:
        return partial, (call_packed, self.packed)


def call_packed(packed: bytes, *args: Any) -> Any:
    return _unpacked(packed)(*args)


@lru_cache(maxsize=_KEPT_COPIES)
def _unpacked(packed: bytes) -> Callable[..., Any]:
    return pickle.loads(packed)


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
