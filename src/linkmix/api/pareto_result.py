"""What a run with several objectives returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from linkmix.api.result import Ranked, Result
from linkmix.errors import InputError
from linkmix.history.front import scaled

if TYPE_CHECKING:
    import pandas as pd

_EXACT_STEPS = 10**12  # a loose bound on the work; this many take a few seconds


@dataclass
class ParetoResult(Result):
    """The solutions that no other evaluated one dominates, best first by the first objective.

    `x` is an array with a solution a row, or a list of dicts. `fun` has a row of values for each.
    """

    fun: Any

    @property
    def direction(self) -> tuple[str, ...]:
        return tuple("max" if sign > 0 else "min" for sign in self._evaluations.signs)

    def front(self) -> "pd.DataFrame":
        """The solutions of `x` and their values, as a table."""
        return self._evaluations.front_table()

    def top(self, k: int = 10) -> list[Ranked]:
        """The k solutions of the front that are best by equal weights, best first."""
        order = np.argsort(self._regrets(None), kind="stable")[:k]
        return [Ranked(self.x[i].copy(), self.fun[i].copy()) for i in order]

    def pick(self, weights: Any = None, limits: Any = None) -> Ranked:
        """One solution of the front.

        limits: for each objective, the worst value to accept, or None.
        weights: how much each objective counts, once each is scaled to its range on the front.
            By default, those without a limit count equally.
        """
        signs, within = self._evaluations.signs, np.ones(len(self.fun), bool)
        if limits is not None:
            limits = self._per_objective("limits", limits)  # None becomes NaN
            within = ~(signs * self.fun < signs * limits).any(axis=1)
            if weights is None and np.isnan(limits).any():
                weights = np.isnan(limits)
        if not within.any():
            raise InputError("no solution of the front is within the limits")
        best = np.flatnonzero(within)[self._regrets(weights)[within].argmin()]
        return Ranked(self.x[best].copy(), self.fun[best].copy())

    def _regrets(self, weights: Any) -> np.ndarray:
        signs = self._evaluations.signs
        weights = (
            np.ones(len(signs)) if weights is None else self._per_objective("weights", weights)
        )
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError(f"weights must be at least 0, and not all 0, unlike {weights}")
        return scaled(-(signs * self.fun)) @ weights if len(self.fun) else np.empty(0)

    def hypervolume(self, reference: Any) -> float:
        """The volume between the front and a point of worse values; 0 if nothing is feasible."""
        import moocore

        signs, reference = self._evaluations.signs, self._per_objective("reference", reference)
        gains = signs * (self.fun - reference)
        gains = gains[(gains > 0).all(axis=1)]
        if not (self.success and len(gains)):
            return 0.0
        if len(gains) ** (len(signs) - 2) <= _EXACT_STEPS:
            return float(moocore.hypervolume(gains, ref=0, maximise=True))
        units = gains.max(axis=0)  # the estimate is good only where all have one scale
        return float(moocore.hv_approx(gains / units, ref=0, maximise=True) * units.prod())

    def _per_objective(self, name: str, given: Any) -> np.ndarray:
        count = self.fun.shape[1]
        try:
            return np.array(given, float).reshape(count)
        except (TypeError, ValueError):
            raise InputError(f"{name} must be {count} numbers, not {given!r:.80}") from None
