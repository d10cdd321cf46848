"""Hill climbing, one variable at a time."""

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Search, together

_MANY_VALUES = 16
_LEAST_WEIGHT, _WEIGHT = 0.05, 2  # the second applies while every step gains
_MEMORY = 0.2  # the weight of the latest step in the success
_STEPS, _LEAST_STEP = 16, 8  # for all changes, and changes in a step: other moves get turns between
_CHUNK = 8  # changes for each worker that are tried before their gains are joined
_JOINED = 0.6 ** np.arange(6)  # shares of the gainers that are tried at once, in case some clash


class Climber:
    """Tries single changes, and leaves until last those that lost most often."""

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.run = incumbent, incumbent.run
        self.strikes = np.zeros(len(incumbent.value), np.int64)  # tries since the last gain
        self.stuck_at: np.ndarray | None = None
        self.success = 0.5  # the recent share of steps that gained

    @property
    def weight(self) -> float:
        return 0.0 if self.stuck_at is self.incumbent.x else _LEAST_WEIGHT + _WEIGHT * self.success

    def sweep(self) -> Search[None]:
        """Try each change once. A sum of single variables is then at its optimum."""
        if self.run.space.variables is None and self.run.sizes.max() > _MANY_VALUES:
            yield from self._stride()
        yield from self._try_in_turn(self.incumbent.changes(self.incumbent.x))

    def _stride(self) -> Search[None]:
        """Many bare values are often ordered: step up and down, by half as far each time."""
        incumbent, sizes = self.incumbent, self.run.sizes
        for halvings in range(1, int(sizes.max()).bit_length() + 1):
            strides = np.where(sizes > _MANY_VALUES, (sizes >> halvings) + 1, 0)
            before = None
            while before != incumbent.score and not (before and self.run.noisy):
                before = incumbent.score
                values = incumbent.x + np.outer([-1, 1], strides)
                changes = incumbent.first + values.clip(0, sizes - 1)
                yield from self._try_in_turn(self.run.rng.permutation(changes.ravel()))

    def step(self) -> Search[bool]:
        incumbent = self.incumbent
        x, before = incumbent.x, incumbent.score
        changes = incumbent.changes(x)
        changes = changes[~incumbent.tried[changes]]
        if not len(changes):
            self.stuck_at = x
            return False
        changes = changes[np.argsort(self.strikes[changes], kind="stable")]
        yield from self._try_in_turn(changes[: max(len(incumbent.value) // _STEPS, _LEAST_STEP)])
        gained = incumbent.score > before
        self.success += _MEMORY * (gained - self.success)
        return gained

    def _try_in_turn(self, changes: np.ndarray) -> Search[None]:
        start = 0
        while start < len(changes):
            chunk = 1 if self.run.width == 1 else _CHUNK * self.run.width
            yield from self._try(changes[start : start + chunk].tolist())
            start += chunk

    def _try(self, changes: list[int]) -> Search[None]:
        """Try each change on its own, and then the best gainers at once."""
        incumbent = self.incumbent
        x, before = incumbent.x, incumbent.score
        undo = {c: incumbent.first[v] + x[v] for c in changes for v in [incumbent.variable[c]]}
        changes = [c for c in undo if undo[c] != c and not incumbent.tried[c]]
        incumbent.tried[changes] = True
        trials = [incumbent.evaluate(incumbent.changed(x, [c])) for c in changes]
        scores = [(yield from trials[0])] if len(trials) == 1 else (yield from together(trials))
        gainers = []
        for change, score in zip(changes, scores, strict=True):
            incumbent.record(change, before, score)
            self.strikes[change] += 1
            if score > before:
                gainers.append((score, change))
                incumbent.record(undo[change], score, before)
                self.strikes[change], self.strikes[undo[change]] = 0, 1
        ranked = [change for _, change in sorted(gainers)]
        if len(ranked) > 1:
            counts = sorted({max(2, round(len(ranked) * share)) for share in _JOINED})
            yield from together(
                incumbent.evaluate(incumbent.changed(x, ranked[-count:])) for count in counts
            )
        elif ranked and incumbent.score == gainers[0][0]:
            incumbent.tried[undo[ranked[0]]] = True
