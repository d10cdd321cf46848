"""`Auto`: which moves there are, and how a run begins."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from linkmix.algorithms.auto.blocks import Blocks
from linkmix.algorithms.auto.climber import Climber
from linkmix.algorithms.auto.crossover import Crossover
from linkmix.algorithms.auto.diagnosis.cubes import diagnose
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.interactions import Interactions
from linkmix.algorithms.auto.kriging import Kriging
from linkmix.algorithms.auto.plateau import Plateau
from linkmix.algorithms.auto.probing.move import Probing
from linkmix.algorithms.auto.regression.features import Features
from linkmix.algorithms.auto.regression.move import MAX_COLUMNS, Regression
from linkmix.algorithms.auto.resampling import Resampling
from linkmix.algorithms.auto.safety_net import SafetyNet
from linkmix.algorithms.auto.scheduler import Move, schedule
from linkmix.algorithms.auto.soft import Soft
from linkmix.algorithms.gray_box import GrayBox
from linkmix.algorithms.pyramid import P3
from linkmix.engine import Run, Search, evaluate
from linkmix.errors import one_of
from linkmix.linkage import Fixed, LinkageTree, Model

_SIMPLE: dict[str, Callable[[Incumbent], Move]] = {
    "blocks": Blocks,
    "soft": Soft,
    "crossover": Crossover,
}
MOVES = ("probing", "regression", "kriging", "plateau", *_SIMPLE)


@dataclass(frozen=True, kw_only=True)
class Auto:
    """Climbs, learns the objective's terms where it can, and mixes as P3 does.

    model: what the pyramid mixes along. Fixed sets are also the first guesses at terms.
    without: names of moves to switch off, to measure what they contribute.
    """

    model: Model = field(default_factory=lambda: LinkageTree("nmi", filtered=True))
    without: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        names = [self.without] if isinstance(self.without, str) else self.without
        object.__setattr__(self, "without", tuple(one_of("move", name, MOVES) for name in names))

    def search(self, run: Run) -> Search[str | None]:
        given = self.model.family if isinstance(self.model, Fixed) else None
        if run.terms is not None and given is None and not run.space.rules:
            return (yield from GrayBox().search(run))
        if run.terms is not None or run.sizes.max() == 1:  # nothing is left to learn
            yield from P3(model=self.model).search(run)
        findings = run.linkage = Interactions(run.length, given)
        # Any further starts of the user's are left for the pyramid.
        others = run.rng.integers(0, run.sizes, (run.width - 1, run.length))
        first = yield from evaluate(np.vstack([run.random(1), others]))
        incumbent = Incumbent(run, *first.best(), findings)
        climber = Climber(incumbent)
        yield from climber.sweep()
        moves: list[Move] = [climber, SafetyNet(incumbent, self.model)]
        if "plateau" not in self.without:
            moves.append(plateau := Plateau(incumbent))
            yield from plateau.start()
        moves += yield from self._learners(incumbent)
        moves += [move(incumbent) for name, move in _SIMPLE.items() if name not in self.without]
        if run.noisy:
            moves.append(Resampling(incumbent))
        yield from schedule(incumbent, moves)
        return None

    def _learners(self, incumbent: Incumbent) -> Search[list[Move]]:
        """The moves that fit a model, chosen by whether the objective is a sum."""
        run, origin, diagnosis = incumbent.run, Origin(incumbent), None
        if len(incumbent.movable) >= 8 and incumbent.score[0] == 0 and not run.noisy:
            diagnosis = yield from diagnose(origin)
        regression = probing = None
        if "regression" not in self.without and Features.count(run.space).sum() <= MAX_COLUMNS:
            regression = Regression(incumbent, diagnosis)
        if diagnosis and "probing" not in self.without:
            probing = Probing(origin, diagnosis, regression)
            if probing.weight:
                yield from probing.start()
        kriging = None if diagnosis or "kriging" in self.without else Kriging(incumbent)
        return [move for move in (probing, regression, kriging) if move]
