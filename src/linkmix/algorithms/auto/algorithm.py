"""`Auto`: which moves there are, and when they join the run."""

from collections.abc import Callable
from dataclasses import dataclass, field

from linkmix.algorithms.auto.blocks import Blocks
from linkmix.algorithms.auto.climber import Climber
from linkmix.algorithms.auto.crossover import Crossover
from linkmix.algorithms.auto.diagnosis.cubes import diagnose, seems_exact
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.interactions import Interactions
from linkmix.algorithms.auto.kriging import Kriging
from linkmix.algorithms.auto.plateau import Plateau
from linkmix.algorithms.auto.policy import Move, Policy
from linkmix.algorithms.auto.probing.move import Probing
from linkmix.algorithms.auto.regression.move import Regression
from linkmix.algorithms.auto.resampling import Resampling
from linkmix.algorithms.auto.restarts import Restarts
from linkmix.algorithms.auto.soft import Soft
from linkmix.algorithms.gray_box import GrayBox
from linkmix.algorithms.pyramid import P3
from linkmix.engine import Run, Search, evaluate, in_every_slot
from linkmix.errors import one_of
from linkmix.linkage import Fixed, LinkageTree, Model

_SIMPLE: dict[str, Callable[[Incumbent], Move]] = {
    "blocks": Blocks,
    "soft": Soft,
    "crossover": Crossover,
}
MOVES = ("kriging", "probing", "regression", "plateau", "climber", "resampling", *_SIMPLE)


@dataclass(frozen=True, kw_only=True)
class Auto:
    """A Gaussian process leads while it gains. Then, or at once if the objective seems to be an
    exact sum, models of sums and a few other moves join it.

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
        if run.terms is not None and given is None:
            return (yield from GrayBox().search(run))
        if run.terms is not None or run.sizes.max() == 1:  # nothing is left to learn
            yield from P3(model=self.model).search(run)
        run.linkage = Interactions(run.length, given)
        portfolio = _Portfolio(self, run)
        if (yield from seems_exact(run)) or not portfolio.kriging:
            yield from portfolio.open()
        yield from in_every_slot(portfolio.slot)
        return None


class _Portfolio:
    """The moves of one run. Until it is opened, it holds kriging alone."""

    def __init__(self, settings: Auto, run: Run) -> None:
        self.settings, self.run, self.policy = settings, run, Policy(run)
        self.opened = False
        self.incumbent: Incumbent | None = None
        self.kriging = Kriging(run) if self._uses("kriging") and Kriging.suits(run) else None
        if self.kriging:
            self.policy.add_model(self.kriging)

    def _uses(self, move: str) -> bool:
        return move not in self.settings.without

    def slot(self) -> Search[None]:
        while True:
            if not self.opened and self.kriging and self.kriging.stalled:
                yield from self.open()
            yield from self.policy.step()
            if self.incumbent and not self.run.noisy:  # it hears of kriging's and of told gains
                self.incumbent.consider(*self.run.best)

    def open(self) -> Search[None]:
        run, policy, self.opened = self.run, self.policy, True
        if not run.history.archive.found:
            yield from evaluate(run.random(1))
        incumbent = Incumbent(run)
        moves: list[Move] = [Restarts(incumbent, self.settings.model)]
        if len(incumbent.movable):
            climber = Climber(incumbent)
            yield from climber.sweep()
            moves += [climber] * self._uses("climber")
            if self._uses("plateau"):
                moves.append(plateau := Plateau(incumbent))
                yield from plateau.start()
            if not run.space.stepped.any():
                yield from self._add_sums(incumbent)
        simple = _SIMPLE if len(incumbent.movable) else ["crossover"]
        moves += [_SIMPLE[name](incumbent) for name in simple if self._uses(name)]
        if run.noisy and self._uses("resampling"):
            moves.append(Resampling(incumbent))
        for move in moves:
            policy.add(move)
        self.incumbent = incumbent

    def _add_sums(self, incumbent: Incumbent) -> Search[None]:
        """Add the models of sums that suit the objective."""
        diagnosis = yield from diagnose(origin := Origin(incumbent))
        if self._uses("regression") and Regression.suits(self.run):
            self.policy.add_model(Regression(incumbent, diagnosis))
        if diagnosis and self._uses("probing"):
            probing = Probing(origin, diagnosis)
            if not self.policy.confidence:
                yield from probing.start()
            self.policy.add_model(probing)
