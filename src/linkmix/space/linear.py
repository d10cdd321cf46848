"""Rules that bound a sum: as users write them, and as rows of entries."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from numbers import Real as Number
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from linkmix.errors import InputError, whole_number
from linkmix.space.variables import is_number
from linkmix.tolerance import EXACT

if TYPE_CHECKING:
    from linkmix.space.space import Space

VALUE = -1  # in place of a counted gene: the entry adds the variable's value
_ROUNDING = 1e-12  # of a row's largest sum; the points of a grid have 13 digits


@dataclass(frozen=True)
class Count:
    """Bounds how many variables have `value`: of those listed in `among`, or of all."""

    value: Any
    among: Iterable[Any] | None = None
    _: KW_ONLY
    min: float | None = None
    max: float | None = None
    equals: float | None = None


@dataclass(frozen=True)
class Total:
    """Bounds a sum of values: `{variable: weight}`, or a list of variables with weight 1."""

    of: Mapping[Any, float] | Iterable[Any]
    _: KW_ONLY
    min: float | None = None
    max: float | None = None
    equals: float | None = None


class Row(NamedTuple):
    """One rule. An entry adds its weight times the variable's value, or where it has a gene."""

    variables: list[int]
    weights: list[float]
    counted: list[int]  # a gene, or VALUE
    low: float
    high: float


def rows_of(rule: Any, space: "Space") -> Iterator[Row]:
    """The rows of a `Count`, a `Total` or SciPy's `LinearConstraint`."""
    if isinstance(rule, Count):
        genes = _counted_genes(rule, space)
        yield Row([*genes], [1.0] * len(genes), [*genes.values()], *_bounds(rule))
    elif isinstance(rule, Total):
        given = rule.of if isinstance(rule.of, Mapping) else dict.fromkeys(_listed(rule.of), 1)
        if not all(map(is_number, given.values())):
            raise InputError(f"the weights of a sum must be numbers, not {rule.of!r:.80}")
        variables = [_number(name, space) for name in given]
        yield Row(variables, [*given.values()], [VALUE] * len(given), *_bounds(rule))
    else:
        from scipy.sparse import csr_array

        matrix = csr_array(rule.A, dtype=float, copy=True)
        if matrix.shape[1] != len(space):
            raise InputError(
                f"a LinearConstraint needs a column for each of the {len(space)} variables, "
                f"not {matrix.shape[1]}"
            )
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        for row, (low, high) in enumerate(zip(rule.lb, rule.ub, strict=True)):
            entries = slice(*matrix.indptr[row : row + 2])
            variables, weights = matrix.indices[entries].tolist(), matrix.data[entries].tolist()
            yield Row(variables, weights, [VALUE] * len(weights), float(low), float(high))


def _listed(variables: Any) -> list:
    if isinstance(variables, str) or not isinstance(variables, Iterable):
        raise InputError(f"a rule needs a list of variables, not {variables!r:.80}")
    return list(variables)


def _number(name: Any, space: "Space") -> int:
    return whole_number("a variable of a rule", space.index(name), 0, len(space) - 1)


def _bounds(rule: Count | Total) -> tuple[float, float]:
    given = [each for each in (rule.min, rule.max, rule.equals) if each is not None]
    if not given or not all(map(is_number, given)) or (rule.equals is not None and given[1:]):
        raise InputError("a rule needs a number for min, for max, for both, or else for equals")
    low, high = (rule.min, rule.max) if rule.equals is None else (rule.equals, rule.equals)
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def _counted_genes(rule: Count, space: "Space") -> dict[int, int]:
    """For each variable that can have the counted value, the gene of that."""
    among = range(len(space)) if rule.among is None else _listed(rule.among)
    genes = {}
    for v in among if rule.among is None else (_number(name, space) for name in among):
        with suppress(InputError):
            genes[v] = space.gene_of(v, rule.value)
        if v not in genes and rule.among is not None:
            raise InputError(f"variable {space.name_of(v)!r} is never {rule.value!r:.80}")
    if not genes:
        raise InputError(f"no variable is ever {rule.value!r:.80}, so there is nothing to count")
    return genes


class Linear:
    """Rows as arrays: row r has the entries from `starts[r]` up to `starts[r + 1]`.

    A row holds where its sum lies from `low` to `high`, give or take `slack` for rounding.
    """

    def __init__(self, rows: list[Row], space: "Space") -> None:
        self.rows, self.sizes = rows, space.sizes
        self.starts = np.cumsum([0, *(len(row.variables) for row in rows)])
        self.row_of = np.repeat(np.arange(len(rows)), np.diff(self.starts))
        self.variables = np.array([v for row in rows for v in row.variables], np.int64)
        self.weights = np.array([weight for row in rows for weight in row.weights], float)
        self.counted = np.array([gene for row in rows for gene in row.counted], np.int64)
        self.low = np.array([row.low for row in rows], float)
        self.high = np.array([row.high for row in rows], float)
        if not np.isfinite(self.weights).all() or np.isnan([self.low, self.high]).any():
            raise InputError("a rule has a weight that is not finite, or a bound that is NaN")
        # Variable v has the value `values[value_starts[v] + gene]`.
        self.values, self.value_starts = _values(space, self.variables[self.counted == VALUE])
        self.least, self.most = self._ranges(space)  # of each entry
        largest = self.totals(np.maximum(-self.least, self.most))
        whole = not (self.values % 1).any() and not (self.weights % 1).any()
        self.slack = np.where(whole & (largest < EXACT), 0.0, _ROUNDING * largest)

    def _ranges(self, space: "Space") -> tuple[np.ndarray, np.ndarray]:
        ends = np.tile([0.0, 1.0], (len(space), 1))
        for v in np.unique(self.variables[self.counted == VALUE]).tolist():
            values = self.values[self.value_starts[v] :][: self.sizes[v]]
            ends[v] = values.min(), values.max()
        for v in {condition.child for condition in space.conditions}:  # inactive, it adds nothing
            ends[v] = min(ends[v, 0], 0), max(ends[v, 1], 0)
        ends = np.where((self.counted == VALUE)[:, None], ends[self.variables], [0.0, 1.0])
        least, most = np.sort(ends * self.weights[:, None], axis=1).T
        return least, most

    def totals(self, of_entries: np.ndarray) -> np.ndarray:
        """Add up a number for each entry, row by row."""
        return np.bincount(self.row_of, of_entries, len(self.rows))

    def table(self, entry: int) -> np.ndarray:
        """What an entry adds, for each gene of its variable."""
        v = self.variables[entry]
        if self.counted[entry] != VALUE:
            return self.weights[entry] * (np.arange(self.sizes[v]) == self.counted[entry])
        return self.weights[entry] * self.values[self.value_starts[v] :][: self.sizes[v]]

    def excess(self, genes: np.ndarray, active: np.ndarray, exact: dict[int, float]) -> np.ndarray:
        """By how much each row is broken. `exact` has the values that lie off the grid."""
        own = genes[self.variables]
        values = self.values[self.value_starts[self.variables] + own]
        for v, value in exact.items():
            values[self.variables == v] = value
        added = np.where(self.counted == VALUE, values, own == self.counted) * self.weights
        sums = self.totals(added * active[self.variables])
        return np.maximum(np.maximum(self.low - sums, sums - self.high) - self.slack, 0)


def _values(space: "Space", variables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values of these variables as one array, and where each variable's begin."""
    tables, starts = [np.arange(space.sizes.max(), dtype=float)], np.zeros(len(space), np.int64)
    end = len(tables[0])
    for v in np.unique(variables).tolist() if space.variables else ():
        values = [*map(space.variable(v).value, range(space.sizes[v]))]
        if not all(isinstance(each, Number | np.bool_) and math.isfinite(each) for each in values):
            raise InputError(
                f"a rule adds up {space.name_of(v)!r}, whose values are not all numbers; "
                "to bound how many variables have a value, use a count"
            )
        tables.append(np.array(values, float))
        starts[v], end = end, end + len(values)
    return np.concatenate(tables), starts
