"""Simulated annealing, between temperatures that are read off a local optimum."""

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors
from linkmix.algorithms.gray_box.potentials import Potentials
from linkmix.algorithms.gray_box.spins import Spins, couplings_of, is_pairwise
from linkmix.algorithms.gray_box.walk import advance
from linkmix.engine import Population, Search
from linkmix.engine.jobs import run_lanes

_SAMPLE = 2000  # losses that a temperature is fitted to


class Annealer:
    """Several coroutines may anneal at once."""

    def __init__(self, factors: Factors) -> None:
        self._factors = factors
        self._couplings = couplings_of(factors) if is_pairwise(factors) else None
        self._idle: list[Potentials | Spins] = []
        self._losses = np.ones(1)

    @property
    def symmetric(self) -> bool:
        """Whether flipping all bits leaves the value as it is."""
        return self._couplings is not None and not self._couplings.biases.any()

    def anneal(
        self, start: Population, sweeps: int, hot: float = 0.0, cold: float = 0.0
    ) -> Search[tuple[Population, np.ndarray]]:
        """The best solution met, and the last. Without temperatures, this is hill climbing."""
        gains = self._idle.pop() if self._idle else self._new_gains()
        walk = gains.walk
        walk.sweeps, walk.temperature = sweeps, hot
        walk.cooling = (cold / hot) ** (1 / sweeps) if hot else 0.0
        best = yield from run_lanes(start, advance, walk)
        self._idle.append(gains)
        return best, walk.x.copy()

    def _new_gains(self) -> Potentials | Spins:
        if self._couplings is None:
            return Potentials(self._factors)
        return Spins(self._couplings, self._factors.terms.scale)

    def calibrate(self) -> None:
        """Fit the temperatures to the local optimum where the last walk ended."""
        losses = self._idle[-1].losses()
        losses = losses[np.isfinite(losses)]
        losses = losses[losses > 1e-12 * losses.max(initial=0)]
        if len(losses):
            self._losses = losses[:: 1 + len(losses) // _SAMPLE]

    def temperature(self, rate: float) -> float:
        """The temperature at which this share of the losing moves there would be accepted."""
        losses = self._losses
        low, high = losses.min() / -np.log(rate), losses.max() / -np.log(rate)
        while high > 1.02 * low:
            middle = np.sqrt(low) * np.sqrt(high)
            low, high = (middle, high) if np.exp(-losses / middle).mean() < rate else (low, middle)
        return float(high)
