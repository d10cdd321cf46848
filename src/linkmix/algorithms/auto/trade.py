"""Trades: under a constraint, a change that gains value needs another that makes room for it."""

from itertools import filterfalse, islice

import numpy as np

from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.engine import Search

_WEIGHT = 4.0  # no other move looks for the few pairs of changes that keep a constraint
_PATIENCE = 4  # trials without a gain for each change, after which its weight has halved
_DRAWS = 16  # of pairs for each trial, since many have been tried


class Trade:
    """Makes two changes whose effects on the value, each measured alone, add up to a gain."""

    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent, self.run = incumbent, incumbent.run
        self.fruitless = 0

    @property
    def weight(self) -> float:
        if not self.run.constrained or self.incumbent.score[0] < 0:
            return 0.0
        return _WEIGHT / (1 + (self.fruitless / (_PATIENCE * len(self.incumbent.value))) ** 2)

    def step(self) -> Search[bool]:
        incumbent, rng = self.incumbent, self.run.rng
        x, before, changes = incumbent.x, incumbent.score, incumbent.changes(incumbent.x)
        for change in changes[incumbent.loss[changes, 1] == np.inf][:1].tolist():
            score = yield from incumbent.evaluate(incumbent.changed(x, [change]))
            incumbent.record(change, before, score)
        changes = changes[np.argsort(incumbent.loss[changes, 1], kind="stable")]
        losses = incumbent.loss[changes, 1]
        gainers = int(losses.searchsorted(0))
        # A gainer's partner is another gainer, or a change that loses less than it gains.
        affordable = losses.searchsorted(-losses[:gainers]) - gainers
        if gainers:
            count = _DRAWS * incumbent.batch
            first, second = rng.integers(0, gainers, (2, count))
            if affordable.any():
                some = rng.random(count) < 0.5
                first[some] = rng.choice(gainers, some.sum(), p=affordable / affordable.sum())
                second[some] = gainers + rng.integers(0, affordable[first[some]])
            pairs = (incumbent.changed(x, pair) for pair in changes[np.c_[first, second]])
            if trials := [*islice(filterfalse(self.run.seen, pairs), incumbent.batch)]:
                yield from incumbent.attempt(np.array(trials))
        gained = incumbent.score > before
        self.fruitless = 0 if gained else self.fruitless + incumbent.batch
        return gained
