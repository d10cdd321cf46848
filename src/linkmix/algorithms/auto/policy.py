"""The one policy that shares the evaluations among the models and the other moves."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Protocol

import numpy as np

from linkmix.engine import Run, Search, evaluate
from linkmix.space import GENE

LEAD = 30.0  # the weight of a model that expects to gain; all else then gets about a twentieth
_CREDIT = 0.25  # of all credit, which a gain takes from the earlier ones
_MAX_CREDIT = 20  # times a move's weight, so that one lucky gain cannot revive a hopeless move
_COST_MEMORY = 0.2  # the weight of the latest step in a move's cost
_IDLE_STEPS = 16  # in a row that find only cached solutions; then few new ones are left
_LISTED, _LISTED_SHARE = 256, 1 / 64  # solutions at once, at most, and of the evaluations so far


class Move(Protocol):
    """A move judges only itself. It may have a `cost`, which is that of its first step."""

    @property
    def weight(self) -> float:
        """The share of the evaluations that the move asks for, where the pyramid has 1."""

    def step(self) -> Search[bool]:
        """Spend some evaluations; return whether the best solution gained. Steps may overlap."""


class Learning(Move, Protocol):
    """A move that keeps a model of the objective."""

    @property
    def confidence(self) -> float:
        """From 0 to 1: how sure it is that its model is, or will be, the objective itself."""


@dataclass(eq=False)
class _Account:
    move: Move
    cost: float  # of a step, lately
    balance: float = 0.0  # evaluations that the move is owed
    credit: float = 0.0  # its share of the latest gains


class Policy:
    """Moves earn evaluations by their weight and their gains. The one owed most goes next.

    A model yields to one that is more confident: it loses that much of its weight.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self._accounts: list[_Account] = []
        self._models: list[Learning] = []
        self._unseen = _unseen(run)
        self._idle = 0

    def add(self, move: Move) -> None:
        self._accounts.append(_Account(move, getattr(move, "cost", 1.0)))

    def add_model(self, model: Learning) -> None:
        self.add(model)
        self._models.append(model)

    @property
    def confidence(self) -> float:
        """That of the most confident model."""
        return max((model.confidence for model in self._models), default=0.0)

    def _shares(self) -> dict[_Account, float]:
        confidences: dict[Move, float] = {model: model.confidence for model in self._models}
        top, shares = max(confidences.values(), default=0.0), {}
        for account in self._accounts:
            if weight := account.move.weight * (1 - top + confidences.get(account.move, top)):
                shares[account] = weight + min(account.credit, _MAX_CREDIT * weight)
        return shares

    def step(self) -> Search[None]:
        run, shares, before = self.run, self._shares(), self.run.evaluations
        if not shares:  # a free slot, while another one prepares the moves
            yield from evaluate(run.sample(1))
            return
        # A costly step waits until it is earned. It is paid in advance, as other slots go on.
        chosen = max(shares, key=lambda account: account.balance - account.cost)
        advance = chosen.cost
        chosen.balance -= advance
        gained = yield from chosen.move.step()
        # A step that the cache answered still takes time.
        cost = max((run.evaluations - before) / run.width, advance / 2, 1)
        total = sum(shares.values())
        for account, share in shares.items():
            account.balance += cost * share / total
        # Credit fades with the square root of the evaluations.
        fading = (1 - _CREDIT * gained) * (1 + cost / max(run.evaluations, 1)) ** -0.5
        for account in self._accounts:
            account.credit *= fading
        chosen.balance += advance - cost
        chosen.cost += _COST_MEMORY * (cost - chosen.cost)
        chosen.credit += _CREDIT * gained
        self._idle = self._idle + 1 if run.evaluations == before else 0
        if self._idle >= _IDLE_STEPS:
            self._idle = 0
            yield from evaluate(next(self._unseen))


def _unseen(run: Run) -> Iterator[np.ndarray]:
    """Batches of the solutions that the cache lacks, so that a small space is exhausted."""
    while True:
        solutions = product(*(run.rng.permutation(size).tolist() for size in run.sizes))
        while chunk := [*islice(solutions, 1 + int(min(run.evaluations * _LISTED_SHARE, _LISTED)))]:
            rows = np.array(chunk, GENE)
            if new := [i for i, x in enumerate(rows) if not run.seen(x)]:
                yield rows[new]
        yield run.random(1)
