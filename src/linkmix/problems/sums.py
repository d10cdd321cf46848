"""Problems that are sums of terms over known variables, and so allow partial evaluation."""

import math
from functools import cached_property
from itertools import accumulate, chain
from operator import mul
from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.problems.numbers import Precision, finite, floats, precision_of
from linkmix.problems.problem import CompiledProblem
from linkmix.problems.terms import (
    CONJUNCTIONS,
    TABLES,
    Terms,
    evaluate_bit_tables,
    evaluate_bit_windows,
    evaluate_sum,
    is_constrained,
    new_terms,
    table_sizes,
)
from linkmix.problems.trial import Evaluator
from linkmix.space import GENE, SpaceLike

_UNROLLED = 8


class Sum(CompiledProblem):
    """Base class: term t reads the variables `members[starts[t]:starts[t + 1]]`."""

    calls_python = False
    offset = 0.0  # a constant that is added to every value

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
        if length > self.length or members.min(initial=0) < 0:
            wrong = members[(members < 0) | (members >= self.length)][0]
            raise InputError(f"a term reads variable {wrong}, outside 0 to {self.length - 1}")
        self.starts = np.ascontiguousarray(starts, np.int64)
        self.members = members.astype(np.uint32)

    def term_fields(self) -> dict[str, Any]:
        """The fields of `Terms` that depend on the kind of term."""
        raise NotImplementedError

    @cached_property
    def _arity(self) -> int:
        """The most variables that a term reads."""
        return int(np.diff(self.starts).max(initial=0))

    @cached_property
    def _terms(self) -> Terms:
        fields: dict[str, Any] = {"starts": self.starts, "variables": self.members}
        fields |= {"constant": self.offset, "arity": self._arity} | self.term_fields()
        return new_terms(self.space.sizes, **fields)

    @property
    def constrained(self) -> bool:
        """Whether the problem itself forbids some solutions."""
        return False

    def terms(self) -> Terms:
        """The structure, ready for partial evaluation."""
        return self._terms

    def evaluator(self) -> Evaluator:
        terms = self.terms()
        uniform = terms.arity * terms.soft == len(self.members) and not self.constrained
        unrolls = self.space.binary and uniform and 0 < terms.arity <= _UNROLLED
        if terms.kind != TABLES or not unrolls:
            return Evaluator(evaluate_sum, terms)
        windows = self.members.reshape(-1, terms.arity)
        shift = int(windows[1, 0]) if len(windows) > 1 else 0
        slides = 0 < shift <= terms.arity and (np.diff(windows, axis=0) == shift).all()
        if slides and (windows[0] == np.arange(terms.arity)).all():
            return Evaluator(evaluate_bit_windows(terms.arity, shift), terms)
        return Evaluator(evaluate_bit_tables(terms.arity), terms)


def flatten(sets: Any) -> tuple[np.ndarray, np.ndarray]:
    """Where each of several lists starts, and all their entries in one array."""
    if isinstance(sets, np.ndarray) and sets.ndim == 2:
        return np.arange(len(sets) + 1) * sets.shape[1], sets.ravel()
    try:
        return np.cumsum([0, *map(len, sets)]), np.array(list(chain.from_iterable(sets)))
    except (TypeError, ValueError):
        raise InputError(f"expected a list of lists of variables, not {sets!r:.80}") from None


def _strides(shape: tuple[int, ...]) -> set[int]:
    """Joining neighbouring axes of an array leaves some of these, and adds none."""
    return set(accumulate(reversed(shape), mul, initial=1))


class TableSum(Sum):
    """The sum over t of `tables[t]`, looked up at the values of `variables[t]`.

    A table has one axis for each variable, or is flat with the first variable most significant.
    An entry of infinity, or minus infinity when maximizing, forbids its combination of values.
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
        if isinstance(tables, np.ndarray) and tables.dtype != object:
            shapes = [tables.shape[1:]] * len(tables)
            self.entries = floats("table entries", tables).ravel()
            self.offsets = np.arange(len(tables) + 1) * math.prod(tables.shape[1:])
        else:
            tables = [floats("table entries", table) for table in tables]
            shapes = [table.shape for table in tables]
            self.entries = np.concatenate([np.empty(0), *tables], axis=None)
            self.offsets = np.cumsum([0, *(table.size for table in tables)])
        self._check_shapes(shapes)
        if not math.isfinite(self._precision.largest):
            raise InputError("table entries must be finite numbers, or infinite where forbidden")
        self._check_infinities()

    def _check_infinities(self) -> None:
        if self.constrained and (self.entries == self.sign * math.inf).any():
            raise InputError(
                f"a table has the entry {self.sign * math.inf}, which nothing could beat when "
                f"{self.direction}imizing; write {-self.sign * math.inf} to forbid a combination"
            )

    def _check_shapes(self, shapes: list[tuple[int, ...]]) -> None:
        sizes = self.space.sizes[self.members]
        needed, given = table_sizes(self.starts, sizes), np.diff(self.offsets)
        for t in np.flatnonzero(given != needed):
            raise InputError(f"table {t} has {given[t]} entries, not {needed[t]}")
        if self.space.binary:  # every shape of the right size only joins neighbouring axes
            return
        starts, axes = self.starts.tolist(), sizes.tolist()
        for table, shape in enumerate(shapes):
            wanted = tuple(axes[starts[table] : starts[table + 1]])
            if len(shape) > 1 and shape != wanted and not _strides(shape) <= _strides(wanted):
                raise InputError(
                    f"table {table} has the shape {shape}, but its variables have {wanted} values; "
                    "is it transposed?"
                )

    @cached_property
    def _forbidden(self) -> np.ndarray:
        """Where the infinite entries are."""
        return np.flatnonzero(np.isinf(self.entries))

    @property
    def constrained(self) -> bool:
        return len(self._forbidden) > 0

    @cached_property
    def _allowed(self) -> np.ndarray:
        """The entries, with each infinite one replaced by the worst finite one of its table."""
        if not self.constrained:
            return self.entries
        gains = self.sign * self.entries
        gains[self._forbidden] = math.inf
        worst = np.repeat(np.minimum.reduceat(gains, self.offsets[:-1]), np.diff(self.offsets))
        gains[self._forbidden] = np.nan_to_num(worst[self._forbidden], nan=math.nan, posinf=0)
        return self.sign * gains

    @cached_property
    def _precision(self) -> Precision:
        return precision_of(self._allowed, len(self.offsets) - 1)

    @property
    def variables(self) -> list[np.ndarray]:
        return np.split(self.members.astype(np.int64), self.starts[1:])[:-1]

    @property
    def tables(self) -> list[np.ndarray]:
        return np.split(self.entries / self.scale, self.offsets[1:])[:-1]

    def term_fields(self) -> dict[str, Any]:
        fields = {"kind": TABLES, "offsets": self.offsets, "tables": self.entries}
        hard = self._hard_fields() if self.constrained else {}
        return fields | hard | {"scale": self.scale, **self._precision._asdict()}

    def _hard_fields(self) -> dict[str, Any]:
        """A table with infinite entries gets a hard twin, which is 1 at those and 0 elsewhere."""
        self._check_infinities()  # the direction may have been changed
        infinite, cells, arities = (
            np.isinf(self.entries),
            np.diff(self.offsets),
            np.diff(self.starts),
        )
        hard = np.logical_or.reduceat(infinite, self.offsets[:-1])
        soft = np.logical_or.reduceat(self._allowed != 0, self.offsets[:-1])

        def both(for_soft: np.ndarray, for_hard: np.ndarray, counts: Any = 1) -> np.ndarray:
            return np.append(for_soft[soft.repeat(counts)], for_hard[hard.repeat(counts)])

        return {
            "starts": np.append(0, both(arities, arities).cumsum()),
            "variables": both(self.members, self.members, arities),
            "offsets": np.append(0, both(cells, cells).cumsum()),
            "tables": both(self._allowed, infinite, cells),
            "soft": int(soft.sum()),
            "forbidden": -self.sign * math.inf,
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

    @property
    def constrained(self) -> bool:
        return is_constrained(self.terms())

    def term_fields(self) -> dict[str, Any]:
        return {
            "kind": CONJUNCTIONS,
            "weights": self.weights,
            "wanted": self.wanted,
            "soft": self.soft,
            **precision_of(self.weights, len(self.weights))._asdict(),
        }
