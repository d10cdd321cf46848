"""Solutions that obey the rules, for code that runs in Python."""

from collections.abc import Iterable, Iterator

import numpy as np

from linkmix.engine.lane import new_lane
from linkmix.engine.repair import complete, new_repair
from linkmix.errors import InputError
from linkmix.space import GENE
from linkmix.space.feasibility import satisfy
from linkmix.space.rules import Rules

_WALK = 20  # changes from one sample to the next, where random solutions cannot be repaired
_FIRST_TRIES = 5  # random solutions to repair, before slower ways are tried
_CHECKS = 100_000  # random solutions to check at last
_PATHS = 20  # from a corner of the space to a random solution
_PATH_LENGTH = 500


class Sampler:
    """Repairs solutions, and draws random ones. Making it finds a first one, or says why not."""

    def __init__(self, rules: Rules, rng: np.random.Generator, known: Iterable[np.ndarray]) -> None:
        """`known` are solutions of the user's, which may obey the rules."""
        self._rules, self._space, self._rng = rules, rules.space, rng
        self._repair, self._lane = new_repair(rules), new_lane(len(rules.space))
        self._last = next(filter(rules.holds, self._candidates(known)), None)
        if self._last is None:
            raise InputError(
                "found no solution that satisfies the rules; if there is one, give it as x0, or "
                "write the rules with linkmix.Count, linkmix.Total or a LinearConstraint"
            )

    def _candidates(self, known: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        space, rng = self._space, self._rng
        if (listed := self._rules.solutions) is not None:
            if not len(listed):
                raise InputError("no solution satisfies the rules")
            yield from listed
        yield from known
        yield from self.repair(space.sample(rng, _FIRST_TRIES))
        if self._rules.linear.rows and not space.conditional:
            yield from self.repair(satisfy(self._rules.linear))
        # A rule such as "at most three" is met near a corner, where random solutions never are.
        for path, goal in enumerate(space.sample(rng, _PATHS)):
            x = ((space.sizes - 1) * (path % 2)).astype(GENE)
            for v in rng.permutation(len(space))[:_PATH_LENGTH]:
                yield x
                x[v] = goal[v]
        for _ in range(_CHECKS // (1 + len(space) // 100)):
            yield space.sample(rng, 1)[0]

    def _completed(self, x: np.ndarray, parent: np.ndarray | None) -> np.ndarray | None:
        lane, trial = self._lane, self._lane.trial
        trial.x[:], trial.base[:] = x, x if parent is None else parent
        lane.whole, lane.stream.state = parent is None, int(self._rng.integers(2**63))
        return trial.x.copy() if complete.run(self._repair, lane) else None

    def repair(self, rows: np.ndarray, parents: np.ndarray | None = None) -> np.ndarray:
        """The rows, made to obey the rules, without those that cannot be.

        A row keeps the variables in which it differs from its parent. One parent may serve all.
        """
        sources = [None] * len(rows) if parents is None else np.broadcast_to(parents, rows.shape)
        repaired = [x for x in map(self._completed, rows, sources) if x is not None]
        return np.array(repaired, GENE).reshape(-1, len(self._space))

    def sample(self, n: int) -> np.ndarray:
        """n random solutions that obey the rules."""
        if (listed := self._rules.solutions) is not None:
            return listed[self._rng.integers(len(listed), size=n)]
        rows = self._space.sample(self._rng, n)
        for row in rows:
            repaired = self._completed(row, None)
            row[:] = self._last = self._walk_toward(row) if repaired is None else repaired
        return rows

    def _walk_toward(self, goal: np.ndarray) -> np.ndarray:
        x = self._last
        assert x is not None
        for v in self._rng.permutation(np.flatnonzero(x != goal))[:_WALK]:
            changed = x.copy()
            changed[v] = goal[v]
            x = x if (completed := self._completed(changed, x)) is None else completed
        return x
