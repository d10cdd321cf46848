"""Guesses at terms from the known ones. A right guess costs one evaluation, a bisection ten."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from linkmix.algorithms.auto.bisection import LARGEST
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.algorithms.auto.probing.polynomial import Polynomial, Term

Kind = tuple[int, str]  # the order of the guessed term, and the rule that suggests it
_LEAST_RATE = 0.12  # below this, bisection is cheaper
_FIRST_TALLY = 0.8, 1.0  # right and made guesses that a new kind starts with, so that it is tried
_MEMORY = 0.98  # of a tally is kept at each guess, since a kind runs dry
_REVIVAL = 0.02  # right guesses that each kind is credited with after a bisection


class Guesses:
    """Queues of guesses by kind. A kind is used while its guesses are right often enough."""

    def __init__(self, model: Polynomial, origin: Origin) -> None:
        self.neighbours, self.incumbent, self.base = model.neighbours, origin.incumbent, origin.x
        self.variable = origin.incumbent.variable.tolist()
        self.queues: dict[Kind, list[Iterator[Iterable[int]]]] = defaultdict(list)
        self.tallies: dict[Kind, tuple[float, float]] = defaultdict(lambda: _FIRST_TALLY)
        self.made: set[Term] = set()
        self.paired: dict[int, set[int]] = defaultdict(set)

    def suggest(self, sets: list[list[int]]) -> None:
        """Queue sets of variables that are said to interact, and their pairs."""
        movable = self.incumbent.run.sizes > 1
        scopes = [np.array(each)[movable[each]] for each in sets if len(each) <= LARGEST]
        terms = [self.incumbent.random_changes(self.base, s).tolist() for s in scopes if len(s) > 1]
        self.queues[2, "given pair"].extend(combinations(term, 2) for term in terms)
        self.queues[LARGEST, "given set"].append(iter(terms))

    def follow(self, term: Term) -> None:
        """Queue what a new term suggests."""
        self.made.add(term)
        if not self.incumbent.run.space.binary:
            self.queues[len(term), "values"].append(self._other_values(term))
        self.queues[len(term) + 1, "clique"].append(self._cliques(term))
        if len(term) == 2:
            self.queues[2, "wedge"].append(self._wedges(term))
        else:
            self.queues[len(term) - 1, "subset"].append(combinations(term, len(term) - 1))

    def next(self) -> tuple[Kind, Term] | None:
        """The next guess, lowest order first."""
        for kind in sorted(self.queues):
            queue, (right, made) = self.queues[kind], self.tallies[kind]
            while queue and right > _LEAST_RATE * made:
                for changes in queue[-1]:
                    guess = tuple(sorted(changes))
                    if guess not in self.made:
                        self.made.add(guess)
                        if len({self.variable[change] for change in guess}) == len(guess):
                            self.tallies[kind] = _MEMORY * right, _MEMORY * made + 1
                            return kind, guess
                queue.pop()
        return None

    def reward(self, kind: Kind) -> None:
        right, made = self.tallies[kind]
        self.tallies[kind] = right + 1, made

    def revive(self) -> None:
        """After a bisection, give the kinds that fell out of use a little credit."""
        for kind, (right, made) in self.tallies.items():
            self.tallies[kind] = right + _REVIVAL, made

    def _wedges(self, pair: Term) -> Iterator[Term]:
        """Two changes with a neighbour in common."""
        for end, middle in (pair, pair[::-1]):
            for other in self.neighbours[middle] - self.paired[end] - {end}:
                self.paired[end].add(other)
                self.paired[other].add(end)
                yield end, other

    def _cliques(self, term: Term) -> Iterator[Term]:
        """The term and one more change that interacts with all of it."""
        for other in set.intersection(*(self.neighbours[change] for change in term)):
            yield *term, other

    def _other_values(self, term: Term) -> Iterator[Term]:
        """The same variables, one of them at another value."""
        for i, change in enumerate(term):
            variable = self.variable[change]
            first = int(self.incumbent.first[variable])
            for value in range(self.incumbent.run.sizes[variable]):
                if value != self.base[variable]:
                    yield *term[:i], first + value, *term[i + 1 :]
