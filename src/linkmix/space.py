"""Search spaces: how many values each variable has, and what users call them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from linkmix.errors import InputError, unknown, whole_number

GENE = np.int16
MAX_VALUES = 32_767
MAX_VARIABLES = 10_000_000


class Space:
    """Made from a number of bits, a number of values for each variable, or named choices."""

    def __init__(self, description: "SpaceLike") -> None:
        self.choices: dict[Any, list] | None = None
        self.sizes: np.ndarray
        if isinstance(description, Space):
            self.choices, self.sizes = description.choices, description.sizes
            return
        if isinstance(description, np.ndarray):
            description = description.tolist()
        if isinstance(description, Mapping):
            self.choices = {name: _choices(name, given) for name, given in description.items()}
            sizes = [len(choices) for choices in self.choices.values()]
        elif isinstance(description, Sequence) and not isinstance(description, str | bytes):
            sizes = [whole_number("a number of values", n, 1, MAX_VALUES) for n in description]
        else:
            sizes = [2] * whole_number("the number of variables", description, 1, MAX_VARIABLES)
        whole_number("the number of variables", len(sizes), 1, MAX_VARIABLES)
        self.sizes = np.array(sizes, np.int64)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def binary(self) -> bool:
        return bool((self.sizes == 2).all())

    @cached_property
    def volume(self) -> float:
        """The number of solutions; infinite where a float cannot hold it."""
        with np.errstate(over="ignore"):
            return float(np.prod(self.sizes, dtype=float))

    def decode(self, genes: np.ndarray) -> Any:
        """A solution as users see it: a new int64 array, or a dict of their own objects."""
        if self.choices is None:
            return genes.astype(np.int64)
        pairs = zip(self.choices.items(), genes.tolist(), strict=True)
        return {name: choices[gene] for (name, choices), gene in pairs}

    def encode(self, x: Any) -> np.ndarray:
        """The genes of a user's solution, checked against the space."""
        if self.choices is not None:
            return np.array(_positions(self.choices, x), GENE)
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

    def encode_all(self, solutions: Any) -> np.ndarray:
        """The genes of one solution or several, one a row."""
        if isinstance(solutions, Mapping) or not isinstance(solutions, Iterable):
            solutions = [solutions]
        solutions = list(solutions)
        if solutions and not isinstance(solutions[0], Iterable):
            solutions = [solutions]
        return np.array([self.encode(x) for x in solutions], GENE).reshape(-1, len(self))


SpaceLike = int | Sequence[int] | np.ndarray | Mapping[Any, Iterable] | Space


def _choices(name: Any, given: Any) -> list:
    # A set has no order, so the same seed would not give the same run.
    if isinstance(given, str | bytes | set | frozenset) or not isinstance(given, Iterable):
        raise InputError(f"the choices of {name!r} must be a list or a range, not {given!r:.80}")
    choices = list(islice(given, MAX_VALUES + 1))
    if not 1 <= len(choices) <= MAX_VALUES:
        raise InputError(f"{name!r} must have 1 to {MAX_VALUES} choices")
    return choices


def _positions(space: dict[Any, list], x: Any) -> list[int]:
    if not isinstance(x, Mapping):
        raise InputError(f"a solution of a named space must be a dict, not {x!r:.80}")
    for name in x.keys() - space.keys():
        raise unknown("variable", name, map(str, space))
    for name in space.keys() - x.keys():
        raise InputError(f"the solution has no value for {name!r}")
    return [_position(name, choices, x[name]) for name, choices in space.items()]


def _position(name: Any, choices: list, value: Any) -> int:
    # Identity first: 1 equals True, and arrays do not compare to a single truth value.
    for matches in (lambda choice: choice is value, lambda choice: np.array_equal(choice, value)):
        for position, choice in enumerate(choices):
            if matches(choice):
                return position
    raise InputError(f"{value!r:.80} is not among the choices of {name!r}")
