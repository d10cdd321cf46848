"""Calling a Python function from a kernel.

The C API costs half as much as a ctypes callback, and leaves an exception pending, so that it
reaches the caller of `Kernel.run` as itself.
"""

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
from numba import types

from linkmix.compiled import Floats, Ints, Struct, helper, kernel, struct
from linkmix.compiled.intrinsics import python_api, word_at
from linkmix.objective import Outcome
from linkmix.problems.trial import Trial
from linkmix.tolerance import EXACT

_call = python_api("PyObject_CallOneArg", types.intp(types.intp, types.intp))
_call_bare = python_api("PyObject_CallNoArgs", types.intp(types.intp))
_as_double = python_api("PyFloat_AsDouble", types.float64(types.intp))
_release = python_api("Py_DecRef", types.void(types.intp))
_raised = python_api("PyErr_Occurred", types.intp())
_TYPE = object.__basicsize__ - 8  # where an object's header names its type
_PLAIN = np.array([id(kind) for kind in (float, np.float64, int, np.int64)])
_SLICE = 0.02  # seconds between returns to Python


@struct
class PythonCall(Struct):
    function: object
    argument: Ints
    copy_argument: object
    plain: Ints  # types that need no conversion in Python
    convert: object
    converted: Floats
    clock: object
    deadline: float


def python_call(
    function: Callable[[np.ndarray], Any],
    length: int,
    convert: Callable[[Any, np.ndarray], Outcome],
) -> PythonCall:
    """`convert(returned, argument)` interprets any other result than a plain number."""
    argument, converted = np.zeros(length, np.int64), np.zeros(4)

    def store(returned: Any) -> None:
        converted[0], converted[1], converted[2], converted[3] = convert(returned, argument)[:4]

    return PythonCall(
        function=function,
        argument=argument,
        copy_argument=argument.copy,
        plain=_PLAIN,
        convert=store,
        converted=converted,
        clock=perf_counter,
        deadline=-math.inf,
    )


@helper
def _call_and_release(function: Any, argument: int) -> int:
    if argument == 0:
        return 0
    returned = _call(function, argument)
    _release(argument)
    return returned


@helper
def _read_clock(python: PythonCall) -> float:
    reading = _call_bare(python.clock)
    now = _as_double(reading)
    _release(reading)
    return now


@helper
def invoke(python: PythonCall, trial: Trial) -> float:
    """Call the function on a new copy of the argument. Return the time at which it ended."""
    returned = _call_and_release(python.function, _call_bare(python.copy_argument))
    kind, plain = word_at(returned + _TYPE) if returned else 0, python.plain
    simple = kind == plain[0] or kind == plain[1]
    if simple or kind == plain[2] or kind == plain[3]:
        trial.value, trial.residue = _as_double(returned), 0
        simple |= abs(trial.value) < EXACT
    if simple:
        _release(returned)
    else:
        _release(_call_and_release(python.convert, returned))
        outcome = python.converted
        trial.value, trial.violation, trial.maxcv = outcome[0], outcome[1], outcome[2]
        trial.residue = int(outcome[3])
    if _raised():
        trial.failed = 1
        return np.nan
    # A function can turn slow at any call, so a count of calls cannot stand in for the clock.
    now = _read_clock(python)
    if now > python.deadline:
        python.deadline = now + _SLICE
        trial.overdue = 1
    return now


@kernel
def evaluate_in_python(python: PythonCall, trial: Trial) -> int:
    argument, x = python.argument, trial.x
    for i in range(len(argument)):
        argument[i] = x[i]
    start = _read_clock(python)
    trial.seconds = invoke(python, trial) - start
    return 0


@kernel
def term_in_python(python: PythonCall, trial: Trial) -> int:
    """The function receives the term's number, then its variables' values."""
    argument = python.argument
    argument[0] = trial.term
    for i in range(trial.arity):
        argument[i + 1] = trial.argument[i]
    invoke(python, trial)
    return 0
