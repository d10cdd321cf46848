"""dimod's quadratic models as sums over named variables. dimod itself is never imported."""

import math
from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.problems.constrained import ConstrainedSum, Polynomial, joined
from linkmix.problems.numbers import finite
from linkmix.problems.pairwise import Quadratic, SpinSum
from linkmix.problems.sums import Sum
from linkmix.space import MAX_VALUES, Choice

MAX_TERMS = 20_000_000  # a product of two integer variables has one for each pair of values
_TWO_VALUES = {"BINARY": range(2), "SPIN": range(-1, 2, 2)}


def is_dimod_model(model: Any) -> bool:
    kinds = {kind.__name__ for kind in type(model).__mro__ if kind.__module__.startswith("dimod.")}
    return bool(kinds & {"BinaryQuadraticModel", "QuadraticModel", "ConstrainedQuadraticModel"})


def from_dimod(model: Any) -> Sum:
    """The problem of minimizing the model's energy, under its constraints if it has any."""
    if not len(model.variables):
        raise InputError("the model has no variables")
    problem = _binary(model) if hasattr(model, "to_numpy_vectors") else _constrained(model)
    problem.name = type(model).__name__
    return problem


def _binary(model: Any) -> Sum:
    labels, vartype = list(model.variables), model.vartype.name
    linear, (rows, columns, quadratic), offset = model.to_numpy_vectors(labels)
    own = np.flatnonzero(linear)
    pairs = np.stack([np.append(own, rows), np.append(own, columns)], 1).astype(np.int64)
    space = dict.fromkeys(labels, Choice(list(_TWO_VALUES[vartype])))
    kind = SpinSum if vartype == "SPIN" else Quadratic
    return kind.from_entries(space, pairs, np.append(linear[own], quadratic), offset=offset)


def _constrained(model: Any) -> Sum:
    domains = {label: _domain(model, label) for label in model.variables}
    expand = _Expansion(domains)
    objective = getattr(model, "objective", model)
    polynomials, low, high = [expand(objective)], [], []
    for label, constraint in getattr(model, "constraints", {}).items():
        if constraint.lhs.is_soft():
            raise InputError(f"constraint {label!r} is soft; add its penalty to the objective")
        polynomials.append(expand(constraint.lhs))
        bound = finite(f"the bound of {label!r}", constraint.rhs - constraint.lhs.offset).item()
        low.append(-math.inf if constraint.sense.value == "<=" else bound)
        high.append(math.inf if constraint.sense.value == ">=" else bound)
    choices = {domain: Choice(list(domain)) for domain in set(domains.values())}
    space = {label: choices[domain] for label, domain in domains.items()}
    ends = np.cumsum([len(each.weights) for each in polynomials])
    problem = ConstrainedSum(joined(polynomials), ends, low, high, space, "min")
    problem.offset = finite("the offset", objective.offset).item()
    return problem


def _domain(model: Any, label: Any) -> range:
    vartype = model.vartype(label).name
    if vartype in _TWO_VALUES:
        return _TWO_VALUES[vartype]
    if vartype != "INTEGER":
        raise InputError(f"variable {label!r} is real; a model's variables must be discrete")
    low, high = math.ceil(model.lower_bound(label)), math.floor(model.upper_bound(label))
    if not 0 <= high - low < MAX_VALUES:
        raise InputError(
            f"variable {label!r} runs from {low:,} to {high:,}; "
            f"give it bounds that leave 1 to {MAX_VALUES:,} values"
        )
    return range(low, high + 1)


class _Expansion:
    """Writes an expression as a term for each value, and each pair of values, that is not zero."""

    def __init__(self, domains: dict[Any, range]) -> None:
        self._numbers = {label: number for number, label in enumerate(domains)}
        self._first, self._step, self._size = np.array(
            [(each.start, each.step, len(each)) for each in domains.values()]
        ).T
        self._terms = 0.0

    def __call__(self, expression: Any) -> Polynomial:
        numbers = self._numbers
        linear = [(numbers[v], bias) for v, bias in expression.iter_linear()]
        quadratic = [(numbers[u], numbers[v], bias) for u, v, bias in expression.iter_quadratic()]
        return joined([self._products(linear, 1), self._products(quadratic, 2)])

    def _products(self, entries: list, arity: int) -> Polynomial:
        table = finite("the biases", entries).reshape(-1, arity + 1)
        variables, biases = table[:, :-1].astype(np.int64), table[:, -1]
        sizes = self._size[variables]
        squares = (variables[:, 0] == variables[:, -1]) & (arity == 2)
        sizes[squares, 0] = 1
        cells = sizes.prod(1)
        self._terms += cells.sum()
        if self._terms > MAX_TERMS:
            raise InputError(
                f"the model has over {MAX_TERMS:,} terms, counting one for each pair of values "
                "in a product; give its integer variables tighter bounds"
            )
        entry = np.repeat(np.arange(len(cells)), cells)
        cell = np.arange(len(entry)) - (np.cumsum(cells) - cells)[entry]
        genes = np.stack(np.divmod(cell, sizes[entry, -1])[-arity:], 1)
        genes[squares[entry], 0] = genes[squares[entry], -1]
        members = variables[entry]
        values = self._first[members] + self._step[members] * genes
        weights = biases[entry] * values.prod(1, dtype=float)
        kept = weights != 0
        arities = np.full(kept.sum(), arity)
        return Polynomial(arities, members[kept].ravel(), genes[kept].ravel(), weights[kept])
