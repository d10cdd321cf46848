"""Shares the evaluations among the moves."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Protocol

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Run, Search, in_every_slot
from linkmix.space import GENE

_CREDIT = 0.25  # of all credit, which a gain takes from the earlier ones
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
        self.cost = getattr(move, "cost", 1.0)  # of a step, lately
        self.balance = 0.0  # evaluations that the move is owed
        self.credit = 0.0  # its share of the latest gains

    def settle(self, advance: float, cost: float, gained: bool) -> None:
        self.balance += advance - cost
        self.cost += 0.2 * (cost - self.cost)
        self.credit += _CREDIT * gained


def schedule(incumbent: Incumbent, moves: list[Move]) -> Search[None]:
    """Moves earn evaluations by weight and credit. A free slot goes to the one owed most."""
    run, accounts = incumbent.run, [Account(move) for move in moves]
    unseen = _unseen(run)

    def shares() -> dict[Account, float]:
        return {a: w + min(a.credit, 20 * w) for a in accounts if (w := a.move.weight)}

    def slot() -> Search[None]:
        idle = 0
        while True:
            earning, before = shares(), run.evaluations
            account = max(earning, key=lambda a: a.balance - a.cost)
            advance = account.cost
            account.balance -= advance
            gained = yield from account.move.step()
            # A step that the cache answered still takes time.
            cost = max((run.evaluations - before) / run.width, advance / 2, 1)
            total = sum(earning.values())
            for other, share in earning.items():
                other.balance += cost * share / total
            fading = (1 - _CREDIT * gained) * (1 + cost / max(run.evaluations, 1)) ** -0.5
            for other in accounts:
                other.credit *= fading
            account.settle(advance, cost, gained)
            if not run.noisy:  # a solution may have been told from outside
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
