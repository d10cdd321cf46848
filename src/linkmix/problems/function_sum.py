"""Sums whose terms are users' functions."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from linkmix.compiled import Struct
from linkmix.errors import InputError
from linkmix.objective import Outcome, to_number
from linkmix.problems.numba_calls import term_adapter
from linkmix.problems.python_calls import python_call, term_in_python
from linkmix.problems.sums import Sum, flatten
from linkmix.problems.terms import (
    FUNCTIONS,
)
from linkmix.problems.trial import Trial
from linkmix.space import SpaceLike


class FunctionSum(Sum):
    """A sum of terms that Python or `numba.njit` functions compute.

    `functions` is one function `f(t, values)` for all terms, or a list with one `f(values)` for
    each. `values` is an int64 array of the values of `variables[t]`.
    """

    def __init__(
        self,
        variables: Any,
        functions: Callable[[int, np.ndarray], float] | Sequence[Callable[[np.ndarray], float]],
        space: SpaceLike | None = None,
        direction: str = "max",
        optimum: float | None = None,
    ) -> None:
        super().__init__(*flatten(variables), space, direction, optimum)
        if np.diff(self.starts).max(initial=0) > self.length:
            raise InputError("a term reads more variables than there are")
        if not callable(functions) and len(functions) != len(variables):
            raise InputError(f"{len(variables)} terms need as many functions, not {len(functions)}")
        self.functions = functions

    @cached_property
    def _adapters(self) -> list:
        if callable(self.functions):
            return [term_adapter(self.functions, True)] * (len(self.starts) - 1)
        return [term_adapter(function, False) for function in self.functions]

    @property
    def calls_python(self) -> bool:  # type: ignore[override]
        return None in self._adapters

    def _term(self, t: int, values: np.ndarray) -> Any:
        functions = self.functions
        return functions(t, values) if callable(functions) else functions[t](values)

    def term_fields(self) -> dict[str, Any]:
        fields = {"kind": FUNCTIONS, "rounding": math.ulp(1)}
        if not self.calls_python:
            addresses = np.array([adapter.address for adapter in self._adapters], np.int64)
            return fields | {"offsets": addresses, "context": Struct()}
        arities = np.diff(self.starts).tolist()

        def unpack(argument: np.ndarray) -> Any:
            t = argument.item(0)
            return self._term(t, argument[1 : 1 + arities[t]])

        def convert(returned: Any, argument: np.ndarray) -> Outcome:
            t = argument[0]
            return Outcome(to_number(returned, argument[1 : 1 + arities[t]], f"term {t}"))

        addresses = np.full(len(arities), term_in_python.address)
        context = python_call(unpack, 1 + max(arities), convert)
        return fields | {"offsets": addresses, "context": context}

    def evaluate(self, genes: np.ndarray) -> Trial:
        trial = super().evaluate(genes)
        if trial.failed:  # A compiled function's exception is lost; Python can raise it again.
            self.repeat_failure(trial)
        return trial

    def repeat_failure(self, trial: Trial) -> None:
        self._term(trial.term, trial.argument[: trial.arity].copy())
