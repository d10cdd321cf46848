"""`Auto`, which chooses among its searches by what is known of the problem."""

from dataclasses import dataclass, field

from linkmix.algorithms.auto.interactions import Interactions
from linkmix.algorithms.auto.pareto import FrontPortfolio
from linkmix.algorithms.auto.portfolio import MOVES, Portfolio
from linkmix.algorithms.gray_box import GrayBox
from linkmix.algorithms.pyramid import P3
from linkmix.engine import Run, Search
from linkmix.errors import one_of
from linkmix.linkage import Fixed, LinkageTree, Model


@dataclass(frozen=True, kw_only=True)
class Auto:
    """A Gaussian process leads while it gains. Then, or at once if the objective seems to be an
    exact sum, models of sums and a few other moves join it.

    model: what the pyramid mixes along. Fixed sets are also the first guesses at terms.
    without: names of moves to switch off, to measure what they contribute.
    """

    model: Model = field(default_factory=lambda: LinkageTree("nmi", filtered=True))
    without: tuple[str, ...] = ()

    several_objectives = True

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
        portfolio = Portfolio if run.history.front is None else FrontPortfolio
        yield from portfolio(run, self.model, self.without).search()
        return None
