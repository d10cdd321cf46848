"""What the moves share: the solution that they try to improve, and what is known around it."""

import math
from operator import itemgetter

import numpy as np

from linkmix.algorithms.auto.interactions import Interactions
from linkmix.engine import FAILED, Run, Score, Search, evaluate, evaluate_one
from linkmix.space import GENE

_MAX_BATCH_GENES = 2**18
_MAX_ARCHIVE_GENES = 2**22
_ELITE = 8, 1000  # solutions that are kept, at least and at most
_BATCHES, _MAX_BATCH = 256, 64  # a batch is so small a part of the run that its waste is no loss


class Incumbent:
    """The best solution so far.

    A *change* is a number that stands for one variable taking one value.
    """

    def __init__(self, run: Run) -> None:
        self.run, (self.x, self.score) = run, run.best
        self.findings: Interactions = run.linkage
        self.gained_at = 0  # the number of evaluations at the last gain
        sizes = np.where(run.space.stepped, 0, run.sizes)  # a wide range is left to other moves
        self.first = np.cumsum(sizes) - sizes  # each variable's first change
        self.variable = np.repeat(np.arange(run.length), sizes)
        self.value = (np.arange(len(self.variable)) - self.first[self.variable]).astype(GENE)
        self.movable = np.flatnonzero(sizes > 1)
        # What each change cost in (violation, value) when it was last tried on its own.
        self.loss = np.full((len(self.value), 2), math.inf)
        self.tried = np.zeros(len(self.value), bool)  # on this very solution
        self._archive: dict[bytes, Score] = {}
        self._archive_size = int(np.clip(_MAX_ARCHIVE_GENES // run.length, *_ELITE))
        self._elite: np.ndarray | None = None
        self._admission: Score = FAILED
        rows = run.history.rows()
        best = rows.select(rows.best_distinct(self._archive_size))
        for x, score in zip(best.genes, best.scores.tolist(), strict=True):
            self._archive[x.tobytes()] = tuple(score)

    @property
    def batch(self) -> int:
        """How many trials a move makes at once. Late in a run, one's outcome seldom matters."""
        run = self.run
        most = min(_MAX_BATCH_GENES // run.length, _MAX_BATCH)
        return max(min(run.evaluations // (_BATCHES * run.width), most), 1)

    def changes(self, x: np.ndarray) -> np.ndarray:
        """Every change that makes a difference to `x`, in random order."""
        return self.run.rng.permutation(np.flatnonzero(x[self.variable] != self.value))

    def changed(self, x: np.ndarray, changes: np.ndarray | list[int]) -> np.ndarray:
        y = x.copy()
        y[self.variable[changes]] = self.value[changes]
        return y

    def random_changes(self, x: np.ndarray, variables: np.ndarray) -> np.ndarray:
        """A change to each of these variables, which must be movable."""
        sizes = self.run.sizes[variables]
        steps = 1 if self.run.space.binary else self.run.rng.integers(1, sizes)
        return self.first[variables] + (x[variables] + steps) % sizes

    def evaluate(self, x: np.ndarray) -> Search[Score]:
        """Score `x`, which takes over if it is better."""
        score = yield from evaluate_one(x)
        self.consider(x, score)
        return score

    def attempt(self, solutions: np.ndarray) -> Search[bool]:
        """Score solutions, one a row; a tie takes over too. Return whether one was a gain."""
        scored = yield from evaluate(solutions)
        before = self.score
        for x, score in zip(scored.solutions, scored.scores.tolist(), strict=True):
            self.consider(x, tuple(score), ties=True)
        return self.score > before

    def consider(self, x: np.ndarray, score: Score, ties: bool = False) -> None:
        if score > self._admission:
            self._archive[x.tobytes()], self._elite = score, None
            if len(self._archive) > 2 * self._archive_size:
                self._trim()
        if score > self.score or (ties and score == self.score and (x != self.x).any()):
            self.tried[:] = False
            if score > self.score:
                self.gained_at = self.run.evaluations
            self.x, self.score = x.copy(), score

    def elite(self) -> np.ndarray:
        """The best solutions seen, best first."""
        if self._elite is None:
            self._trim()
            self._elite = np.frombuffer(b"".join(self._archive), GENE).reshape(-1, self.run.length)
        return self._elite

    def _trim(self) -> None:
        ranked = sorted(self._archive.items(), key=itemgetter(1), reverse=True)
        self._archive = dict(ranked[: self._archive_size])
        if len(ranked) > self._archive_size:
            self._admission = ranked[self._archive_size][1]

    def record(self, change: int, before: Score, after: Score) -> None:
        """Note what a change did. Equal infinities differ by nothing."""
        self.loss[change] = [0.0 if a == b else b - a for a, b in zip(after, before, strict=True)]
