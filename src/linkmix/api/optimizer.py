"""Ask and tell: the caller evaluates the trials, wherever and in whatever order it likes."""

import time
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np

from linkmix.api.campaign import Campaign
from linkmix.api.concluding import result_of
from linkmix.api.options import Options
from linkmix.api.plates import Told, ask_into, tell_from
from linkmix.api.result import Result
from linkmix.errors import InputError, whole_number
from linkmix.objective import to_number, to_outcome
from linkmix.space import SpaceLike

_NOT_HERE = frozenset(
    {"black_box", "constraint", "on_error", "progress", "retry_failed", "vectorized", "workers"}
)


@dataclass(slots=True, eq=False)
class Trial:
    """A solution to evaluate. `x` is the caller's own, and a pickled copy can be told too."""

    x: Any
    number: int
    _owner: int = field(repr=False)


class Optimizer:
    """Hands out trials and takes their values. It can be pickled.

    Keywords: algorithm, seed, batch_size, x0, data, require, linkage, cache, noisy, callback,
    checkpoint, trust_checkpoint and the limits. `batch_size` is how many trials may be outstanding;
    by default, as many as are asked for. An existing `checkpoint` supplies space and direction.
    """

    def __init__(
        self, space: SpaceLike | None = None, direction: Any = None, **keywords: Any
    ) -> None:
        self._campaign = Campaign(space, direction, Options.of(keywords, refused=_NOT_HERE))
        self._answered: dict[int, np.ndarray] = {}  # by a bare solution; they may still be told

    def ask(self, n: int = 1) -> list[Trial]:
        """n new trials; fewer only where the budget, the space or `batch_size` runs out."""
        n = whole_number("the number of trials", n, 0)
        with self._campaign.current() as campaign:
            return [*map(self._trial, campaign.ask(n))]

    def _trial(self, number: int) -> Trial:
        campaign = self._campaign
        genes = campaign.runner.outstanding[number].genes
        return Trial(campaign.plan.space.decode(genes), number, campaign.id)

    def tell(
        self, trial: Any, value: Any, constraints: Any = (), seconds: float | None = None
    ) -> None:
        """Report the value of a trial, or of any solution; NaN for a failure.

        `constraints` is a number or several, which are all at most zero where it is feasible.
        `seconds` is how long the evaluation took; by default, the time since it was asked for.
        """
        x = trial.x if isinstance(trial, Trial) else trial
        constraints = () if constraints is None else constraints
        with self._campaign.current() as campaign:
            number, genes, exact = self._identify(trial)
            if seconds is None:
                seconds = time.time() - campaign.asked_at.get(number or 0, np.nan)
            else:
                seconds = to_number(seconds, x, "seconds")
            outcome = to_outcome(value, constraints, x, seconds, campaign.plan.objectives)
            campaign.tell(number, genes, outcome._replace(exact=exact) if exact else outcome)
        if isinstance(trial, Trial):
            self._answered.pop(trial.number, None)
        elif number:
            self._answered[number] = genes

    def _identify(self, told: Any) -> tuple[int | None, np.ndarray, dict | None]:
        """The number of the outstanding trial that is meant, the genes, and values off the grid."""
        space, runner = self._campaign.plan.space, self._campaign.runner
        if not isinstance(told, Trial):
            genes = space.encode(told)
            exact = space.off_grid(told, genes)
            numbers = runner.numbers_of(genes) if space.stands_for(genes, exact) else []
            return next(iter(numbers), None), genes, exact
        if told._owner == self._campaign.id and told.number in runner.outstanding:
            genes = runner.outstanding[told.number].genes
            return told.number, genes, space.pinned_values(genes)
        if told._owner == self._campaign.id and told.number in self._answered:
            genes = self._answered[told.number]
            return None, genes, space.pinned_values(genes)
        raise InputError(f"trial {told.number} was told already, or is of another optimizer")

    def ask_file(self, path: str | PathLike, n: int | None = 1) -> list[Trial]:
        """Ask for n trials, and write them as CSV or .xlsx with an empty column for the value.

        With None for n, it writes the outstanding trials instead.
        """
        n = None if n is None else whole_number("the number of trials", n, 0)
        with self._campaign.current() as campaign:
            return [*map(self._trial, ask_into(campaign, path, n))]

    def tell_file(self, path: str | PathLike, replace: bool | None = None) -> Told:
        """Report the rows of a CSV file or a workbook, all or none. Return how they were counted.

        Another value for a solution corrects the old one if this file is a later version of the
        file that held it. Otherwise it is a replicate. `replace` decides this instead.
        """
        with self._campaign.current() as campaign:
            return tell_from(campaign, path, replace)

    @property
    def outstanding(self) -> list[Trial]:
        """The trials that were asked for and not yet told, oldest first."""
        with self._campaign.current() as campaign:
            return [*map(self._trial, campaign.runner.outstanding)]

    @property
    def done(self) -> bool:
        """Whether a limit was reached, or nothing is left to try; `result.message` says which."""
        with self._campaign.current() as campaign:
            return campaign.runner.done

    @property
    def result(self) -> Result:
        with self._campaign.current() as campaign:
            return result_of(campaign.session, campaign.options.target)
