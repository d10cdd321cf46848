"""Simulated annealing, between temperatures that are read off a local optimum."""

import numpy as np

from linkmix.algorithms.gray_box.couplings import Couplings, couplings_of, is_pairwise
from linkmix.algorithms.gray_box.factors import Factors, factors_of
from linkmix.algorithms.gray_box.pacing import indexed
from linkmix.algorithms.gray_box.potentials import Potentials
from linkmix.algorithms.gray_box.replicas import anneal_replicas
from linkmix.algorithms.gray_box.spins import Spins
from linkmix.algorithms.gray_box.walk import advance
from linkmix.engine import Population, Search, evaluate
from linkmix.engine.jobs import run_lanes
from linkmix.problems.terms import Terms

_SAMPLE = 2000  # losses that a temperature is fitted to
_WORTH_REPLICAS = 50_000  # visits; a shorter run is over before they pay for their setup
_SINGLE_RANGE = 1e5  # between the hot and the cold temperature, within float32's precision


def new_annealer(
    terms: Terms, sign: float, scored: Population, rng: np.random.Generator
) -> Search["Annealer"]:
    if is_pairwise(terms):
        return Annealer((yield from couplings_of(terms, sign, scored)), rng)
    yield from indexed(terms, scored)
    return Annealer(factors_of(terms, sign), rng)


class Annealer:
    """Several coroutines may anneal at once."""

    def __init__(self, model: Factors | Couplings, rng: np.random.Generator) -> None:
        self._model, self._rng = model, rng
        self._couplings = pairs = model if isinstance(model, Couplings) else None
        self._idle: list[Potentials | Spins] = []
        self._losses = np.ones(1)
        self._work = 0
        self.symmetric = pairs is not None and not pairs.biases.any()  # under flipping all bits
        self.replicates = pairs is not None and len(pairs.neighbours) > 0

    def spent(self) -> int:
        """The nanoseconds that the walks since the last call took, by estimate."""
        work, self._work = self._work, 0
        return work

    def climb(self, start: Population, sweeps: int = 0) -> Search[Population]:
        """Hill climbing. The temperatures then follow the losses at the solution that it found."""
        best, _ = yield from self._walk(start, sweeps, 0.0, 0.0)
        return best

    def anneal(
        self, start: Population, sweeps: int, hot_rate: float, cold_rate: float, resampled: bool
    ) -> Search[tuple[Population, np.ndarray]]:
        """The best solution met, and the last ones. A rate is the share of losses accepted."""
        hot, cold = self._temperature(hot_rate), self._temperature(cold_rate)
        long = sweeps > 64 and sweeps * start.solutions.size > _WORTH_REPLICAS
        if self._couplings and self.replicates and long and hot < _SINGLE_RANGE * cold:
            schedule = sweeps, hot, cold, resampled
            ends = yield from anneal_replicas(self._couplings, start, *schedule, self._rng)
            self._work += sweeps * (4 * start.solutions.size + len(self._couplings.neighbours))
            return (yield from self.climb((yield from evaluate(ends[:1])))), ends[1:]
        best, ends = yield from self._walk(start, sweeps, hot, (cold / hot) ** (1 / sweeps))
        if best.fitness[0] > start.fitness[0] and (best.solutions != ends).any():
            best = yield from self.climb(best)  # the walk passed it while still warm
        return best, ends

    def _walk(
        self, start: Population, sweeps: int, temperature: float, cooling: float
    ) -> Search[tuple[Population, np.ndarray]]:
        gains = self._idle.pop() if self._idle else self._new_gains()
        walk = gains.walk
        walk.sweeps, walk.temperature, walk.cooling = sweeps, temperature, cooling
        best = yield from run_lanes(start, advance, walk)
        self._idle.append(gains)
        self._work += (walk.total + len(walk.x) * walk.move_work) * (1 if self._couplings else 2)
        losses = gains.losses()
        losses = losses[np.isfinite(losses)]
        losses = losses[losses > 1e-12 * losses.max(initial=0)]
        if len(losses):
            self._losses = losses[:: 1 + len(losses) // _SAMPLE]
        return best, walk.x[None].copy()

    def _new_gains(self) -> Potentials | Spins:
        model = self._model
        return Spins(model) if isinstance(model, Couplings) else Potentials(model)

    def _temperature(self, rate: float) -> float:
        unit = self._losses.max()  # so that losses near the largest float do not overflow
        losses = self._losses / unit
        low, high = losses.min() / -np.log(rate), 1 / -np.log(rate)
        while high > 1.05 * low:
            middle = np.sqrt(low * high)
            accepted = np.exp(losses / -middle).sum()
            low, high = (middle, high) if accepted < rate * len(losses) else (low, middle)
        return float(high * unit)
