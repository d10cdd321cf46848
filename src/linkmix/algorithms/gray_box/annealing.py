"""Simulated annealing, between temperatures that are read off a local optimum."""

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors
from linkmix.algorithms.gray_box.potentials import Potentials
from linkmix.algorithms.gray_box.replicas import anneal_replicas
from linkmix.algorithms.gray_box.spins import Spins, couplings_of, is_pairwise
from linkmix.algorithms.gray_box.walk import advance
from linkmix.engine import Population, Search, evaluate
from linkmix.engine.jobs import run_lanes

_SAMPLE = 2000  # losses that a temperature is fitted to
_WORTH_REPLICAS = 50_000  # visits; a shorter run is over before they pay for their setup
_SINGLE_RANGE = 1e5  # between the hot and the cold temperature, within float32's precision


class Annealer:
    """Several coroutines may anneal at once."""

    def __init__(self, factors: Factors, rng: np.random.Generator) -> None:
        self._factors, self._rng = factors, rng
        self._couplings = pairs = couplings_of(factors) if is_pairwise(factors) else None
        self._idle: list[Potentials | Spins] = []
        self._losses = np.ones(1)
        self.symmetric = pairs is not None and not pairs.biases.any()  # under flipping all bits
        self.replicates = pairs is not None and len(pairs.neighbours) > 0

    def climb(self, start: Population, sweeps: int = 0) -> Search[Population]:
        """Hill climbing. The temperatures then follow the losses at the solution that it found."""
        best, _ = yield from self._walk(start, sweeps, 0.0, 0.0)
        return best

    def anneal(
        self, start: Population, sweeps: int, hot_rate: float, cold_rate: float
    ) -> Search[tuple[Population, np.ndarray]]:
        """The best solution met, and the last ones. A rate is the share of losses accepted."""
        hot, cold = self._temperature(hot_rate), self._temperature(cold_rate)
        long = sweeps > 64 and sweeps * start.solutions.size > _WORTH_REPLICAS
        if self._couplings and self.replicates and long and hot < _SINGLE_RANGE * cold:
            ends = yield from anneal_replicas(self._couplings, start, sweeps, hot, cold, self._rng)
            return (yield from self.climb((yield from evaluate(ends[:1])))), ends[1:]
        return (yield from self._walk(start, sweeps, hot, (cold / hot) ** (1 / sweeps)))

    def _walk(
        self, start: Population, sweeps: int, temperature: float, cooling: float
    ) -> Search[tuple[Population, np.ndarray]]:
        gains = self._idle.pop() if self._idle else self._new_gains()
        walk = gains.walk
        walk.sweeps, walk.temperature, walk.cooling = sweeps, temperature, cooling
        best = yield from run_lanes(start, advance, walk)
        self._idle.append(gains)
        losses = gains.losses()
        losses = losses[np.isfinite(losses)]
        losses = losses[losses > 1e-12 * losses.max(initial=0)]
        if len(losses):
            self._losses = losses[:: 1 + len(losses) // _SAMPLE]
        return best, walk.x[None].copy()

    def _new_gains(self) -> Potentials | Spins:
        if self._couplings is None:
            return Potentials(self._factors)
        return Spins(self._couplings, self._factors.terms.scale)

    def _temperature(self, rate: float) -> float:
        losses = self._losses
        low, high = losses.min() / -np.log(rate), losses.max() / -np.log(rate)
        while high > 1.05 * low:
            middle = np.sqrt(low) * np.sqrt(high)
            accepted = np.exp(losses / -middle).sum()
            low, high = (middle, high) if accepted < rate * len(losses) else (low, middle)
        return float(high)
