"""A space turns a user's solutions into genes and back, and tells models what the genes mean."""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from linkmix.errors import InputError, unknown, whole_number
from linkmix.space.conditions import Condition, conditions_of, count_solutions
from linkmix.space.rules import Rules
from linkmix.space.variables import MAX_VALUES, Choice, Integer, Real, Variable, as_variable

GENE = np.int16
MAX_VARIABLES = 10_000_000
_WIDE = 32  # values; beyond that, steps of doubling size are far fewer than the values


class Space:
    """Made from a number of bits, a number of values for each variable, or named variables."""

    def __init__(self, description: "SpaceLike") -> None:
        self.variables: dict[Any, Variable] | None = None
        self.conditions: list[Condition] = []
        self.rules: Rules | None = None
        self.sizes: np.ndarray
        self._pinned: dict[bytes, dict[Any, Any]] = {}
        if isinstance(description, Space):
            vars(self).update(vars(description))
            return
        if isinstance(description, np.ndarray):
            description = description.tolist()
        if isinstance(description, Mapping):
            self.variables = {}
            for name, given in description.items():
                with _about(name):
                    self.variables[name] = as_variable(given)
            self.conditions = conditions_of(self.variables)
            sizes = [variable.size for variable in self.variables.values()]
        elif isinstance(description, Sequence) and not isinstance(description, str | bytes):
            sizes = [whole_number("a number of values", n, 1, MAX_VALUES) for n in description]
        else:
            sizes = [2] * whole_number("the number of variables", description, 1, MAX_VARIABLES)
        whole_number("the number of variables", len(sizes), 1, MAX_VARIABLES)
        self.sizes = np.array(sizes, np.int64)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def names(self) -> list | None:
        return None if self.variables is None else list(self.variables)

    @cached_property
    def _listed(self) -> list[Variable]:
        return list((self.variables or {}).values())

    @cached_property
    def binary(self) -> bool:
        return bool((self.sizes == 2).all())

    @property
    def conditional(self) -> bool:
        return bool(self.conditions)

    @cached_property
    def gridded(self) -> bool:
        """Whether some variable has values that no gene stands for."""
        return any(variable.gridded for variable in self._listed)

    @cached_property
    def ordered(self) -> np.ndarray:
        """For each variable, whether neighbouring values are alike."""
        return self._marks(variable.ordered for variable in self._listed)

    @cached_property
    def stepped(self) -> np.ndarray:
        """For each variable, whether it is a range too wide to try each of its values."""
        return self._marks(isinstance(each, Real) and each.size > _WIDE for each in self._listed)

    def _marks(self, marks: Iterable[Any]) -> np.ndarray:
        return np.fromiter(marks, bool) if self.variables else np.zeros(len(self), bool)

    def variable(self, number: int) -> Variable:
        return self._listed[number] if self.variables else Integer(0, int(self.sizes[number]) - 1)

    def name_of(self, variable: int) -> Any:
        return self.names[variable] if self.names else variable

    def gene_of(self, variable: int, value: Any) -> int:
        """The gene that stands for exactly this value."""
        own = self.variable(variable)
        gene = own.gene(int(value) if isinstance(value, bool) and not self.variables else value)
        if isinstance(own, Real) and own.value(gene) != value:
            raise InputError(f"{value!r:.80} is not among its steps")
        return gene

    def positions(self, variable: int) -> np.ndarray:
        """Where each gene of an ordered variable lies, from 0 to 1."""
        return self._listed[variable].positions

    def features(self, variable: int) -> np.ndarray | None:
        """The numbers that describe each of a variable's choices, if the user gave any."""
        return self._listed[variable].features if self.variables else None

    @cached_property
    def volume(self) -> float:
        """The number of solutions, or more under rules; infinite where a float cannot hold it."""
        if self.rules and self.rules.solutions is not None:
            return len(self.rules.solutions)
        if self.conditions:
            return count_solutions(self.sizes, self.conditions)
        with np.errstate(over="ignore"):
            return float(np.prod(self.sizes, dtype=float))

    def active(self, genes: np.ndarray) -> np.ndarray:
        """Which variables exist in a solution, or in several, one a row."""
        active = np.ones(genes.shape, bool)
        for child, parent, allowed in self.conditions:
            active[..., child] &= active[..., parent] & allowed[genes[..., parent]]
        return active

    def canonical(self, genes: np.ndarray) -> np.ndarray:
        """The genes with inactive variables at 0, so that equal solutions have equal genes."""
        return genes * self.active(genes) if self.conditions else genes

    def sample(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """n random solutions, with each variable uniform on its own scale, whatever the rules."""
        genes = rng.integers(0, 2 if self.binary else self.sizes.astype(GENE), (n, len(self)), GENE)
        for i in self._logarithmic:
            positions = self.positions(i)
            genes[:, i] = np.searchsorted((positions[1:] + positions[:-1]) / 2, rng.random(n))
        return genes

    @cached_property
    def _logarithmic(self) -> list[int]:
        return [i for i, each in enumerate(self._listed) if isinstance(each, Real) and each.log]

    def index(self, name: Any) -> Any:
        """The number of a variable that is named, or called x0, x1 and so on, or numbered."""
        if self.variables and name in self.variables:
            return self._numbers[name]
        if self.variables and isinstance(name, str):
            raise unknown("variable", name, map(str, self.variables))
        return int(name[1:]) if isinstance(name, str) and re.fullmatch(r"x\d+", name) else name

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return {name: number for number, name in enumerate(self.variables or ())}

    def decode(self, genes: np.ndarray, exact: Any = None) -> Any:
        """A solution as users see it: a new int64 array, or a dict of the active variables.

        `exact` has its values that lie off the grid, if there are any.
        """
        if self.variables is None:
            return genes.astype(np.int64)
        pairs = zip(self.variables.items(), genes.tolist(), strict=True)
        x = {name: variable.value(gene) for (name, variable), gene in pairs}
        if self.conditions:
            x = {name: x[name] for name, on in zip(x, self.active(genes), strict=True) if on}
        return x | (exact or self.pinned_values(genes) or {}) if exact or self._pinned else x

    def encode(self, x: Any) -> np.ndarray:
        """The genes of a user's solution, checked against the space."""
        if self.variables is not None:
            return self._encode_named(self.variables, x)
        try:
            given = np.asarray(x)
        except ValueError:  # ragged
            given = np.empty(0)
        if given.shape != self.sizes.shape or given.dtype.kind not in "biuf":
            raise InputError(f"a solution must be {len(self)} whole numbers, not {x!r:.80}")
        wrong = (given < 0) | (given >= self.sizes) | (given != np.floor(given))
        if wrong.any():
            i = wrong.argmax()
            raise InputError(f"variable {i} takes 0 to {self.sizes[i] - 1}, not {given[i]}")
        return given.astype(GENE)

    def _encode_named(self, variables: dict[Any, Variable], x: Any) -> np.ndarray:
        if not isinstance(x, Mapping):
            raise InputError(f"a solution of a named space must be a dict, not {x!r:.80}")
        for name in x.keys() - variables.keys():
            raise unknown("variable", name, map(str, variables))
        genes, faults = np.zeros(len(self), GENE), {}
        for i, (name, variable) in enumerate(variables.items()):
            try:
                genes[i] = variable.gene(x[name])
            except KeyError:
                faults[i] = f"the solution has no value for {name!r}"
            except InputError as error:
                faults[i] = f"variable {name!r}: {error}"
        # An inactive variable may be absent, or hold anything.
        active = self.active(genes)
        for i in filter(active.__getitem__, faults):
            raise InputError(faults[i])
        return genes * active

    def off_grid(self, x: Any, genes: np.ndarray) -> dict[Any, Any] | None:
        """The values of a solution that its genes only come near to, if there are any."""
        if all(isinstance(variable, Choice) for variable in self._listed):
            return None
        values, listed = {}, zip(self.names or (), self._listed, genes.tolist(), strict=True)
        for name, variable, gene in compress(listed, self.active(genes).tolist()):
            if isinstance(variable, Real) and (near := variable.value(gene)) != x[name]:
                values[name] = type(near)(x[name])
        return values or None

    def stands_for(self, genes: np.ndarray, exact: dict[Any, Any] | None) -> bool:
        """Whether genes can stand for a solution with these values off the grid.

        On a fine grid they can. A value between two steps is another solution than either step.
        """
        fine = all((self.variables or {})[name].gridded for name in exact or ())
        return fine or exact == self.pinned_values(genes)

    def pinning(self, solutions: Iterable[Any]) -> "Space":
        """A space in which the genes nearest to these solutions decode to exactly them."""
        space = copy.copy(self)
        encoded = [(x, self.encode(x)) for x in solutions]
        exact = ((genes.tobytes(), self.off_grid(x, genes)) for x, genes in reversed(encoded))
        space._pinned = {key: values for key, values in exact if values}
        return space.without_rules().requiring(self.rules) if self.rules else space

    def requiring(self, rules: Iterable[Any]) -> "Space":
        """The space of those solutions that also obey these rules."""
        if not (rules := list(rules)):
            return self
        space = copy.copy(self)
        space.rules = Rules(self.without_rules(), [*(self.rules or ()), *rules])
        vars(space).pop("volume", None)
        return space

    def without_rules(self) -> "Space":
        if not self.rules:
            return self
        space = copy.copy(self)
        space.rules = None
        vars(space).pop("volume", None)
        return space

    def pinned_values(self, genes: np.ndarray) -> dict[Any, Any] | None:
        if not self._pinned:
            return None
        return self._pinned.get(self.canonical(genes).astype(GENE).tobytes())


SpaceLike = int | Sequence[int] | np.ndarray | Mapping[Any, Any] | Space


@contextmanager
def _about(name: Any) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"variable {name!r}: {error}") from None
