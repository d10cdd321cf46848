"""Which moves there are, and when they join the run."""

from collections.abc import Callable

from linkmix.algorithms.auto.blocks import Blocks
from linkmix.algorithms.auto.climber import Climber
from linkmix.algorithms.auto.crossover import Crossover
from linkmix.algorithms.auto.diagnosis.cubes import diagnose, seems_exact
from linkmix.algorithms.auto.diagnosis.origin import Origin
from linkmix.algorithms.auto.incumbent import Incumbent
from linkmix.algorithms.auto.kriging import Kriging
from linkmix.algorithms.auto.least_squares import LeastSquares
from linkmix.algorithms.auto.plateau import Plateau
from linkmix.algorithms.auto.policy import Move, Policy
from linkmix.algorithms.auto.probing.move import Probing
from linkmix.algorithms.auto.regression.move import Regression
from linkmix.algorithms.auto.resampling import Resampling
from linkmix.algorithms.auto.restarts import Restarts
from linkmix.algorithms.auto.soft import Soft
from linkmix.algorithms.auto.trade import Trade
from linkmix.engine import Run, Search, evaluate, in_every_slot
from linkmix.linkage import Model

_SIMPLE: dict[str, Callable[[Incumbent], Move]] = {
    "blocks": Blocks,
    "soft": Soft,
    "crossover": Crossover,
    "trade": Trade,
}
_MODELS = "kriging", "probing", "regression", "least-squares"
MOVES = (*_MODELS, "plateau", "climber", "resampling", *_SIMPLE)
_SAMPLES = 8  # random solutions that must all obey the rules, for probes to be of use


class Portfolio:
    """The moves of one run. Until it is opened, it holds kriging alone."""

    def __init__(self, run: Run, model: Model, without: tuple[str, ...]) -> None:
        self.run, self.model, self.without, self.policy = run, model, without, Policy(run)
        self.opened = False
        self.incumbent: Incumbent | None = None
        self.kriging = self._kriging() if self._uses("kriging") and Kriging.suits(run) else None
        if self.kriging:
            self.policy.add_model(self.kriging)

    def search(self) -> Search[None]:
        yield from self._learn_history()
        if (yield from seems_exact(self.run)) or not self.kriging:
            yield from self._open()
        yield from in_every_slot(self._slot)

    def _uses(self, move: str) -> bool:
        return move not in self.without

    def _kriging(self) -> Kriging:
        return Kriging(self.run)

    def _learn_history(self) -> Search[None]:
        if self._uses("regression") and Regression.suits_history(self.run):
            yield from Regression(Incumbent(self.run), None).learn_history()

    def _slot(self) -> Search[None]:
        while True:
            if not self.opened and self.kriging and self.kriging.stalled:
                yield from self._open()
            yield from self.policy.step()
            if self.incumbent and not self.run.noisy:  # it hears of kriging's and of told gains
                self.incumbent.consider(*self.run.best)

    def _open(self) -> Search[None]:
        self.opened = True
        if not self.run.history.archive.found:
            yield from evaluate(self.run.random(1))
        for move in (yield from self._moves(Incumbent(self.run))):
            self.policy.add(move)

    def _moves(self, incumbent: Incumbent) -> Search[list[Move]]:
        """Prepare the moves that suit the objective. Models join the policy by themselves."""
        run = self.run
        moves: list[Move] = [Restarts(incumbent, self.model)]
        if len(incumbent.movable):
            climber = Climber(incumbent)
            yield from climber.sweep()
            moves += [climber] * self._uses("climber")
            if self._uses("plateau"):
                moves.append(plateau := Plateau(incumbent))
                yield from plateau.start()
            if not self._tightly_ruled():
                yield from self._add_sums(incumbent)
            elif self._uses("least-squares") and not run.space.stepped.any():
                moves.append(LeastSquares(incumbent))
        simple = _SIMPLE if len(incumbent.movable) else ["crossover"]
        moves += [_SIMPLE[name](incumbent) for name in simple if self._uses(name)]
        if run.noisy and self._uses("resampling"):
            moves.append(Resampling(incumbent))
        self.incumbent = incumbent
        return moves

    def _tightly_ruled(self) -> bool:
        space, rules = self.run.space, self.run.space.rules
        return bool(rules and not all(map(rules.holds, space.sample(self.run.rng, _SAMPLES))))

    def _add_sums(self, incumbent: Incumbent) -> Search[None]:
        diagnosis = yield from diagnose(origin := Origin(incumbent))
        if self._uses("regression") and Regression.suits(self.run):
            self.policy.add_model(Regression(incumbent, diagnosis))
        if diagnosis and self._uses("probing"):
            probing = Probing(origin, diagnosis)
            if not self.policy.confidence:
                yield from probing.start()
            self.policy.add_model(probing)
