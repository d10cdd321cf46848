"""The numbers of a sum as floats, and what is lost when they are added up."""

import math
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from linkmix.errors import InputError
from linkmix.tolerance import EXACT

_BLOCK = 1 << 16  # numbers that are checked at once, so that no large copy is made


def floats(name: str, numbers: Any) -> np.ndarray:
    """The numbers as a new array of floats. An integer that would be rounded is refused."""
    try:
        if np.iscomplexobj(given := np.asarray(numbers)):
            raise TypeError
        array = np.array(given, float, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be real numbers, not {numbers!r:.80}") from None
    if largest(array) < EXACT or getattr(numbers, "dtype", np.dtype(object)).kind == "f":
        return array
    for number in np.asarray(numbers, object)[(np.abs(array) >= EXACT) & np.isfinite(array)]:
        if isinstance(number, Integral) and int(number) != float(number):
            raise InputError(
                f"{name}: a float cannot hold the integer {number}; scale the numbers down, "
                "or give floats if rounding does no harm"
            )
    return array


def finite(name: str, numbers: Any) -> np.ndarray:
    """The numbers as a new array of floats, none of which is infinite or NaN."""
    array = floats(name, numbers)
    if not math.isfinite(largest(array)):
        raise InputError(f"{name} must be finite numbers")
    return array


def largest(array: np.ndarray) -> float:
    """The largest absolute value in the array."""
    return float(max(array.max(initial=0), -array.min(initial=0)))


class Precision(NamedTuple):
    largest: float  # no term is further from zero
    rounding: float  # the relative error of adding terms up


def precision_of(numbers: np.ndarray, terms: int) -> Precision:
    """The precision of a sum of so many terms, each of which is one of the numbers."""
    most = largest(numbers)
    blocks = (numbers[at : at + _BLOCK] for at in range(0, len(numbers), _BLOCK))
    exact = most * terms <= EXACT and all((block == np.rint(block)).all() for block in blocks)
    return Precision(most, 0.0 if exact else math.ulp(1))
