"""Shares the evaluations among the moves."""

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import Protocol

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Run, Search, in_every_slot
from linkmix.space import GENE

_REFUND = 0.3  # of all that a move has spent, for each gain
_PATIENCE = 16  # steps in a row that find only cached solutions


class Move(Protocol):
    @property
    def weight(self) -> float:
        """The share of the evaluations that the move asks for, where the pyramid has 1."""

    def step(self) -> Search[bool]:
        """Spend some evaluations; return whether the incumbent gained. Steps may overlap."""


class Account:
    def __init__(self, move: Move) -> None:
        self.move = move
        self.debt = 0.0
        self.cost = getattr(move, "cost", 1.0)  # of a step, lately
        self.running = 0

    def due(self) -> float:
        weight = self.move.weight
        return (self.debt + self.cost * (1 + self.running)) / weight if weight else math.inf

    def charge(self, cost: float, gained: bool) -> None:
        self.cost += 0.2 * (cost - self.cost)
        self.debt = (self.debt + cost) * (1 - _REFUND * gained)


def schedule(incumbent: Incumbent, moves: list[Move]) -> Search[None]:
    """In each free slot, run the move that has spent least for its weight."""
    run, accounts = incumbent.run, [Account(move) for move in moves]
    unseen = _unseen(run)

    def slot() -> Search[None]:
        idle = 0
        while True:
            account, before = min(accounts, key=Account.due), run.evaluations
            account.running += 1
            gained = yield from account.move.step()
            account.running -= 1
            # A step that the cache answered still takes time.
            account.charge(max((run.evaluations - before) / run.width, account.cost / 2, 1), gained)
            if run.starts and not run.noisy:
                incumbent.consider(*run.best)
            idle = idle + 1 if run.evaluations == before else 0
            if idle >= _PATIENCE:
                idle = 0
                yield from incumbent.attempt(next(unseen))

    return in_every_slot(slot)


def _unseen(run: Run) -> Iterator[np.ndarray]:
    """Batches of the solutions that the cache lacks, so that a small space is exhausted."""
    while True:
        solutions = product(*(run.rng.permutation(size).tolist() for size in run.sizes))
        while chunk := list(islice(solutions, 1 + min(run.evaluations // 64, 256))):
            rows = np.array(chunk, GENE)
            if new := [i for i, x in enumerate(rows) if not run.seen(x)]:
                yield rows[new]
        yield run.random(1)
