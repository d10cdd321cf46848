"""What `auto` reports about the variables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from linkmix.algorithms.auto.probing.polynomial import Polynomial, Term
from linkmix.linkage import Family, Tree
from linkmix.linkage.clustering import lay_out


class Interaction(NamedTuple):
    variables: tuple
    strength: float


@dataclass
class Fit:
    """A sum of terms, and how it has fared against the objective."""

    source: str  # the move that learned it
    link: str  # the function of the objective that the terms add up to
    variable: np.ndarray = field(repr=False)  # of each number in a term
    terms: dict[Term, float] | Polynomial = field(repr=False)
    explained: float = 1.0  # the share of the variance, for a fit that is not exact
    checks: int = 0  # predictions of whole solutions since the terms last changed
    misses: int = 0


@dataclass(repr=False)
class Interactions:
    """Which variables interact, and how strongly.

    It describes the learned sum of terms where there is one, and else the pyramid's linkage tree.
    """

    length: int
    given: Family | None = None
    fit: Fit | None = None
    mixed: Family | None = None
    names: Sequence | None = None  # of the variables, in a named space

    def named(self, names: Sequence | None) -> "Interactions":
        return self if names is None else replace(self, names=names)

    def _named(self, variables: Sequence[int]) -> list:
        return list(variables) if self.names is None else [self.names[v] for v in variables]

    @property
    def source(self) -> str:
        """Where the strengths come from: "probing", "regression", "mixing" or "nothing"."""
        if self.fit:
            return self.fit.source
        return "mixing" if isinstance(self.mixed, Tree) else "nothing"

    @property
    def checks(self) -> int:
        """How many predictions of the final model were compared with the objective."""
        return self.fit.checks if self.fit else 0

    @property
    def exact(self) -> bool:
        """Whether the final model was checked, and matched every check up to rounding."""
        return self.fit is not None and self.fit.checks > 0 and self.fit.misses == 0

    @property
    def interactions(self) -> list[Interaction]:
        """As `numbered`, but with the variables' names in a named space."""
        return [Interaction(tuple(self._named(v)), strength) for v, strength in self.numbered]

    @property
    def numbered(self) -> list[Interaction]:
        """Sets of two or more variables, strongest first.

        A strength is the size of the set's largest coefficient in the model. In a tree, it is the
        similarity, from 0 to 1, at which the set was merged.
        """
        strengths: dict[tuple[int, ...], float] = defaultdict(float)
        if self.fit:
            variable = self.fit.variable.tolist()
            for term, coefficient in self.fit.terms.items():
                variables = tuple(variable[change] for change in term)
                strengths[variables] = max(strengths[variables], abs(coefficient))
        elif isinstance(tree := self.mixed, Tree):
            leaves = len(tree.variables)
            starts, stops = lay_out(tree.children, leaves)
            merged = Family(tree.members, starts[leaves:-1], stops[leaves:-1])
            strengths.update(zip(map(tuple, merged), tree.levels[:-1].tolist(), strict=True))
        found = [Interaction(*item) for item in strengths.items() if len(item[0]) > 1 and item[1]]
        return sorted(found, key=lambda each: (-each.strength, each.variables))

    @property
    def sets(self) -> list[list]:
        """The sets to vary together, which cover every variable; `linkage=` takes them."""
        family = self.given or (None if self.fit else self.mixed)
        if family:
            return [*map(self._named, family)]
        scopes = [each.variables for each in self.numbered]
        containing: dict[int, list[set[int]]] = defaultdict(list)
        largest = []
        for scope in sorted(scopes, key=len, reverse=True) + [(v,) for v in range(self.length)]:
            if not any(other.issuperset(scope) for other in containing[scope[0]]):
                largest.append(list(scope))
                for variable in scope:
                    containing[variable].append(set(scope))
        return [*map(self._named, sorted(largest))]

    def matrix(self, variables: Any = None) -> np.ndarray:
        """For each pair of these variables, or of all, the strongest set that holds both."""
        numbers = {name: v for v, name in enumerate(self.names or ())}
        chosen = range(self.length) if variables is None else [numbers.get(v, v) for v in variables]
        places = {variable: place for place, variable in enumerate(chosen)}
        matrix = np.zeros((len(chosen), len(chosen)))
        for members, strength in reversed(self.numbered):
            rows = np.array([places[v] for v in members if v in places], int)
            matrix[rows[:, None], rows] = strength
        np.fill_diagonal(matrix, 0)
        return matrix

    @property
    def verdict(self) -> str:
        """How far to trust the interactions, in a few words."""
        fit = self.fit
        if fit is None:
            return "from the linkage tree" if self.source == "mixing" else "none learned"
        if fit.source == "regression":
            return f"a fit that explains {fit.explained:.1%} of the variance"
        if not fit.checks:
            return "not checked yet"
        return f"matched {fit.checks - fit.misses} of {fit.checks} checks"

    def __repr__(self) -> str:
        found, notes = self.interactions, [self.verdict]
        if self.fit and self.fit.link != "identity":
            notes.append(f"link: {self.fit.link}")
        if found:
            notes.append(f"strongest: {found[0].variables!r:.60} at {found[0].strength:.3g}")
        return f"<{len(found)} interactions among {self.length} variables; {'; '.join(notes)}>"
