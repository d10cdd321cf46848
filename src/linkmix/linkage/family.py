"""Families of sets of variables, and the models that provide them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from linkmix.errors import InputError
from linkmix.problems.sums import flatten
from linkmix.problems.terms import Terms
from linkmix.space import Space

MAX_LEARNED = 8192  # variables in one matrix of pairs: 270 MB
PIECE = 2**24  # steps of learning, roughly, between two pauses: some hundredths of a second


@dataclass(frozen=True, eq=False, repr=False)
class Family:
    """Set i is `members[starts[i]:stops[i]]`. Sets may share members, so a tree takes O(l)."""

    members: np.ndarray  # uint32
    starts: np.ndarray
    stops: np.ndarray
    names: Sequence | None = field(default=None, kw_only=True)  # of the variables, for `sets`

    @classmethod
    def of(cls, sets: Iterable[Iterable[int]]) -> "Family":
        try:
            bounds, members = flatten([sorted(set(each)) for each in sets])
        except TypeError:
            raise InputError(
                f"linkage must be a list of sets of variables, not {sets!r:.80}"
            ) from None
        if members.size == 0:
            raise InputError("linkage needs at least one set of variables")
        if members.dtype.kind not in "iu" or members.min() < 0 or members.max() >= 2**32:
            raise InputError("linkage sets must hold the numbers of variables, from 0")
        family = Family(members.astype(np.uint32), bounds[:-1], bounds[1:])
        return family.select(family.sizes > 0)

    @classmethod
    def singletons(cls, variables: np.ndarray) -> "Family":
        bounds = np.arange(len(variables) + 1)
        return Family(variables.astype(np.uint32), bounds[:-1], bounds[1:])

    @classmethod
    def join(cls, families: Sequence["Family"]) -> "Family":
        offsets = np.cumsum([0] + [len(family.members) for family in families])
        return Family(
            np.concatenate([family.members for family in families]),
            np.concatenate([f.starts + at for f, at in zip(families, offsets, strict=False)]),
            np.concatenate([f.stops + at for f, at in zip(families, offsets, strict=False)]),
        )

    @property
    def sizes(self) -> np.ndarray:
        return self.stops - self.starts

    @property
    def sets(self) -> list[list]:
        """Each set's variables: their names in a named space, and else their numbers."""
        return list(self) if self.names is None else [[self.names[v] for v in s] for s in self]

    def named(self, names: Sequence | None) -> Self:
        return self if names is None else replace(self, names=names)

    def check(self, length: int) -> None:
        """Refuse sets that do not fit so many variables. Kernels would reach outside arrays."""
        if self.members.size and not 0 <= self.members.min() <= self.members.max() < length:
            wrong = self.members.max() if self.members.max() >= length else self.members.min()
            raise InputError(f"linkage names variable {wrong}, outside 0 to {length - 1}")
        bounds = (
            (self.starts >= 0) & (self.starts <= self.stops) & (self.stops <= self.members.size)
        )
        if not bounds.all() or self.sizes.max(initial=0) > length:
            raise InputError("linkage has a set that is no list of different variables")

    def select(self, which: np.ndarray) -> Self:
        """The sets at these positions, or under this mask."""
        return replace(self, starts=self.starts[which], stops=self.stops[which])

    def smallest_first(self, rng: np.random.Generator) -> Self:
        """Sets of one size come in random order."""
        return self.select(np.argsort(self.sizes + rng.random(len(self))))

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[list[int]]:
        for start, stop in zip(self.starts, self.stops, strict=True):
            yield sorted(self.members[start:stop].tolist())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} sets>"


class Context(Protocol):
    """The part of a run that a model may use."""

    space: Space
    rng: np.random.Generator
    terms: Terms | None
    spread: Callable[[Callable[[int, int], Any]], Any]
    pause: Callable[[], object]  # for long work to call now and then; it raises once time is up


def no_pause() -> None:
    """What long work calls where no run sets it a time limit."""


@runtime_checkable
class Model(Protocol):
    """Anything that chooses sets of variables from a population."""

    def learn(self, solutions: np.ndarray, run: Context) -> Family:
        """The sets to vary together, given solutions, one a row."""


def learned(model: Model, solutions: np.ndarray, run: Context) -> Family:
    """What a model learns. A user's own model is checked."""
    family = model.learn(solutions, run)
    if not type(model).__module__.startswith("linkmix."):
        if not isinstance(family, Family):
            raise InputError(f"a model's learn must return a Family, not {family!r:.80}")
        family.check(len(run.space))
    return family


def in_blocks(learn: Callable[[np.ndarray], Family], run: Context) -> Family:
    """Call `learn` with the variables in random order, so that no tie favours neighbours.

    Where a matrix of all pairs would be too large, it learns on random blocks instead.
    """
    variables = run.rng.permutation(len(run.space))
    if len(variables) <= MAX_LEARNED:
        return learn(variables)
    blocks = np.array_split(variables, 2 * len(variables) // MAX_LEARNED)
    return Family.join([learn(block) for block in blocks])
