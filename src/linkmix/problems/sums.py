"""Problems that are sums of terms over known variables, and so allow partial evaluation."""

import math
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.problems.problem import CompiledProblem
from linkmix.problems.terms import (
    CONJUNCTIONS,
    TABLES,
    Terms,
    evaluate_bit_tables,
    evaluate_sum,
    index_uses,
    table_sizes,
)
from linkmix.problems.trial import Evaluator
from linkmix.space import GENE, SpaceLike

_UNROLLED = 8


class Sum(CompiledProblem):
    """Base class: term t reads the variables `members[starts[t]:starts[t + 1]]`."""

    calls_python = False

    def __init__(
        self,
        starts: np.ndarray,
        members: np.ndarray,
        space: SpaceLike | None,
        direction: str,
        optimum: float | None = None,
    ) -> None:
        if members.size and members.dtype.kind not in "iu":
            raise InputError("the variables of a term must be whole numbers")
        length = int(members.max(initial=0)) + 1
        super().__init__(length if space is None else space, direction, optimum)
        for wrong in members[(members < 0) | (members >= self.length)][:1]:
            raise InputError(f"a term reads variable {wrong}, outside 0 to {self.length - 1}")
        self.starts = np.array(starts, np.int64)
        self.members = members.astype(np.uint32)

    def term_fields(self) -> dict[str, Any]:
        """The fields of `Terms` that depend on the kind of term."""
        raise NotImplementedError

    def _new_terms(self) -> Terms:
        count = len(self.starts) - 1
        fields = {"weights": np.ones(count), "soft": count, "scale": 1.0} | self.term_fields()
        return Terms(sizes=self.space.sizes, starts=self.starts, variables=self.members, **fields)

    @cached_property
    def _indexed_terms(self) -> Terms:
        terms = self._new_terms()
        index_uses(terms)
        return terms

    def terms(self) -> Terms:
        """The structure, ready for partial evaluation."""
        return self._indexed_terms

    def evaluator(self) -> Evaluator:
        terms, arities = self._new_terms(), np.diff(self.starts)
        arity = int(arities.max(initial=0))
        uniform = 0 < arity <= _UNROLLED and (arities == arity).all()
        if terms.kind == TABLES and self.space.binary and uniform:
            return Evaluator(evaluate_bit_tables(arity), terms)
        return Evaluator(evaluate_sum, terms)


def flatten(sets: Any) -> tuple[np.ndarray, np.ndarray]:
    """Where each of several lists starts, and all their entries in one array."""
    if isinstance(sets, np.ndarray) and sets.ndim == 2:
        return np.arange(len(sets) + 1) * sets.shape[1], sets.ravel()
    try:
        return np.cumsum([0, *map(len, sets)]), np.array(list(chain.from_iterable(sets)))
    except (TypeError, ValueError):
        raise InputError(f"expected a list of lists of variables, not {sets!r:.80}") from None


def finite(name: str, numbers: Any) -> np.ndarray:
    array = np.array(numbers, float, order="C")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite numbers")
    return array


def rounding(*numbers: np.ndarray) -> float:
    """The relative error of adding such numbers up."""
    return 0.0 if all((array == np.rint(array)).all() for array in numbers) else math.ulp(1)


class TableSum(Sum):
    """The sum over t of `tables[t]`, looked up at the values of `variables[t]`.

    A table has one axis for each variable, or is flat with the first variable most significant.
    """

    scale = 1.0

    def __init__(
        self,
        variables: Any,
        tables: Any,
        space: SpaceLike | None = None,
        direction: str = "max",
        optimum: float | None = None,
    ) -> None:
        super().__init__(*flatten(variables), space, direction, optimum)
        if len(tables) != len(variables):
            raise InputError(f"{len(variables)} terms need as many tables, not {len(tables)}")
        if not isinstance(tables, np.ndarray):
            tables = [np.ravel(table) for table in tables]
        elif len(tables):
            tables = tables.reshape(len(tables), -1)
        self.offsets, entries = flatten(tables)
        self.entries = finite("table entries", entries)
        self._check_table_sizes()

    def _check_table_sizes(self) -> None:
        needed = table_sizes(self.starts, self.space.sizes[self.members])
        given = np.diff(self.offsets)
        for t in np.flatnonzero(~np.isclose(given, needed, rtol=1e-6)):
            raise InputError(f"table {t} has {given[t]} entries, not {needed[t]}")

    @property
    def variables(self) -> list[np.ndarray]:
        return np.split(self.members.astype(np.int64), self.starts[1:])[:-1]

    @property
    def tables(self) -> list[np.ndarray]:
        return np.split(self.entries / self.scale, self.offsets[1:])[:-1]

    def term_fields(self) -> dict[str, Any]:
        return {
            "kind": TABLES,
            "offsets": self.offsets,
            "tables": self.entries,
            "scale": self.scale,
            "rounding": rounding(self.entries),
        }


class Conjunctions(Sum):
    """A sparse polynomial: term t adds `weights[t]` if its members have their `wanted` values."""

    def __init__(
        self,
        starts: np.ndarray,
        members: np.ndarray,
        wanted: np.ndarray,
        weights: np.ndarray,
        space: SpaceLike,
        direction: str = "max",
    ) -> None:
        super().__init__(starts, members, space, direction)
        self.wanted, self.weights = np.array(wanted, GENE), finite("weights", weights)
        self.soft = len(self.weights)

    def term_fields(self) -> dict[str, Any]:
        return {
            "kind": CONJUNCTIONS,
            "weights": self.weights,
            "wanted": self.wanted,
            "soft": self.soft,
            "rounding": rounding(self.weights),
        }
