"""The front of several sums that share their terms. Searching it costs no evaluations."""

from collections.abc import Iterator

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.probing.polynomial import Term
from linkmix.algorithms.gray_box import search_model
from linkmix.algorithms.selection import farthest_first
from linkmix.history.front import scaled
from linkmix.problems.sums import Conjunctions, flatten
from linkmix.space.moves import mutate

_MAX_FRONT = 2000  # solutions that a search keeps
_STEP_OFF = 5  # expansions that a step off the front counts as, since it seldom gains
_LAST_CHANGE = 0.4  # the probability that a step off the front makes no further change
_TIE = 1e-6  # the share of the other objectives, where one is optimized alone
_DIGITS = 11  # of a sum that rounding leaves alone
_TINY = 1e-300


class Sums:
    """Term t adds the row `weights[t]` to `constants`, if a solution has all of its changes."""

    def __init__(
        self, incumbent: Incumbent, terms: list[Term], weights: np.ndarray, constants: np.ndarray
    ) -> None:
        self._run, self._variable, self._value = incumbent.run, incumbent.variable, incumbent.value
        self._starts, self._changes = flatten(terms)
        self._members, self._wanted = self._variable[self._changes], self._value[self._changes]
        self._weights, self._constants = weights, constants
        self._term = np.repeat(np.arange(len(weights)), np.diff(self._starts))  # of each member

    def _unmet(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which members lack their value, and how many do in each term."""
        unmet = x[self._members] != self._wanted
        return unmet, np.add.reduceat(unmet, self._starts[:-1], dtype=np.intp)

    def point(self, x: np.ndarray) -> np.ndarray:
        return self._constants + self._weights[self._unmet(x)[1] == 0].sum(axis=0)

    def _added(self, places: np.ndarray, members: np.ndarray, count: int) -> np.ndarray:
        """At each place, the summed weights of the terms of those members."""
        weights = self._weights[self._term[members]].T
        return np.transpose([np.bincount(places[members], each, count) for each in weights])

    def _single_changes(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The solutions that differ from x in one variable, and what each adds to its point."""
        unmet, counts = self._unmet(x)
        counts = counts[self._term]
        lost = self._added(self._members, np.flatnonzero(counts == 0), len(x))
        won = self._added(self._changes, np.flatnonzero(unmet & (counts == 1)), len(self._value))
        changes = np.flatnonzero(x[self._variable] != self._value)
        rows = np.tile(x, (len(changes), 1))
        rows[np.arange(len(changes)), self._variable[changes]] = self._value[changes]
        return rows, won[changes] - lost[self._variable[changes]]

    def _crosses(self, x: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Partition crossover: x with one group of the differences, which share no term."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        members = np.flatnonzero((x != other)[self._members])
        nodes = len(x) + len(self._weights)
        ends = self._members[members], len(x) + self._term[members]
        graph = coo_array((np.ones(len(members)), ends), (nodes, nodes))
        groups = connected_components(graph, directed=False)[1][: len(x)]
        rows = np.where(groups == np.unique(groups[x != other])[:, None], other, x)
        return rows, np.reshape([*map(self.point, rows)], (-1, len(self._constants)))

    def _optima(self, known: np.ndarray, weightings: int, sweeps: int) -> Iterator[np.ndarray]:
        """The best solutions for each objective alone, and for random weightings of them."""
        run, count = self._run, len(self._constants)
        points = np.array([*map(self.point, known)])
        scales = np.abs(self._weights).sum(axis=0).clip(_TINY)
        shares = np.vstack([np.eye(count) + _TIE, run.rng.dirichlet(np.ones(count), weightings)])
        for weighting in run.rng.permutation(shares)[:weightings] / scales:
            run.pause()
            weights, start = self._weights @ weighting, known[(points @ weighting).argmax()]
            model = Conjunctions(self._starts, self._members, self._wanted, weights, run.sizes)
            yield search_model(model, start, sweeps, run.next_seed())[0]

    def front(self, known: np.ndarray, weightings: int, sweeps: int, expansions: int) -> np.ndarray:
        """Search weighted sums, and then around their optima by Pareto local search.

        Each of the solutions that it returns is far from those before it.
        """
        rng, expanded = self._run.rng, set()
        rows = np.vstack([known, *self._optima(known, weightings, sweeps)])
        rows, points = _undominated(rows, np.array([*map(self.point, rows)]))
        while expansions > 0:
            self._run.pause()
            waiting = (i for i in rng.permutation(len(rows)) if rows[i].tobytes() not in expanded)
            if (i := next(waiting, None)) is None:  # the front is locally optimal, so step off it
                x = mutate(self._run.space, rng.choice(rows), rng.geometric(_LAST_CHANGE), rng)
                expansions -= _STEP_OFF
            else:
                expanded.add((x := rows[i]).tobytes())
                expansions -= 1
            changed, gains = self._single_changes(x)
            crossed, places = self._crosses(x, rng.choice(rows))
            rows = np.vstack([rows, changed, crossed])
            rows, points = _undominated(rows, np.vstack([points, self.point(x) + gains, places]))
            if len(rows) > _MAX_FRONT:
                break
        return rows[_coarse_to_fine(points)]


def _undominated(rows: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of solutions whose points differ only by rounding, the first stays."""
    import moocore

    rounded = np.round(points / np.abs(points).max(axis=0).clip(_TINY), _DIGITS)
    kept = np.flatnonzero(moocore.is_nondominated(rounded, maximise=True, keep_weakly=True))
    kept = kept[np.sort(np.unique(rounded[kept], axis=0, return_index=True)[1])]
    return rows[kept], points[kept]


def _coarse_to_fine(points: np.ndarray) -> list[int]:
    """An order that begins in the middle of the front, and covers it ever more finely."""
    points = scaled(points)
    return farthest_first(points, int(points.prod(axis=1).argmax()), len(points), norm=1)
