"""Many runs of population-size-free LTGA with one fixed model, which share the engine's jobs.

By itself, a run of a few thousand evaluations would spend most of its time in Python.
"""

from dataclasses import dataclass

import numpy as np

from linkmix.algorithms import LTGA
from linkmix.engine import Population, Run, Search, evaluate
from linkmix.linkage import Family

_MAX_GENES = 2**22  # in one job


@dataclass
class StackedRuns:
    """An algorithm for `solve`, after which `spent`, `solved` and `best` describe each run.

    A run ends at the first evaluation that reaches `goal`, a signed value, or after the
    generation in which it has spent `cap`. `whole_generations` also counts the rest of the
    generation that reaches the goal, as the paper does.
    """

    family: Family
    goal: float
    runs: int
    cap: float
    whole_generations: bool = False

    def search(self, run: Run) -> Search[str]:
        self.spent = np.zeros(self.runs, np.int64)
        self.solved = np.zeros(self.runs, bool)
        self.best = np.full(self.runs, -np.inf)
        size = LTGA.smallest_population
        while len(going := np.flatnonzero(~self.solved & (self.spent < self.cap))):
            at_once = max(_MAX_GENES // (size * run.length), 1)
            for start in range(0, len(going), at_once):
                yield from self._evolve(run, going[start : start + at_once], size)
            size = min(2 * size, run.max_population)
        return "all runs have ended"

    def _evolve(self, run: Run, runs: np.ndarray, size: int) -> Search[None]:
        ltga, stagnation = LTGA(), np.zeros(len(runs), int)
        population = yield from evaluate(run.random(len(runs) * size))
        tally = np.ones((len(population), 2), np.int64)
        while (going := self._account(runs, population, tally)).any():
            if not going.all():
                runs, stagnation = runs[going], stagnation[going]
                population = population[np.repeat(going, size)]
            tally = tally[: len(population)]
            population = yield from ltga.advance(population, stagnation, self.family, tally)

    def _account(self, runs: np.ndarray, population: Population, tally: np.ndarray) -> np.ndarray:
        """Charge each run for its generation. Return which of the populations go on."""
        fitness = population.fitness.reshape(len(runs), -1)
        values = np.where(fitness.real == 0, fitness.imag, -np.inf)
        trials, to_last_gain = tally.T.reshape(2, len(runs), -1)
        best, spent = values.max(1), trials.sum(1)
        solved = best >= self.goal
        if solved.any() and not self.whole_generations:
            first = np.flatnonzero(solved), (values[solved] >= self.goal).argmax(1)
            spent[solved] = (trials.cumsum(1) - trials + to_last_gain)[first]
        self.spent[runs] = spent = self.spent[runs] + spent
        self.solved[runs] = solved
        self.best[runs] = np.maximum(self.best[runs], best)
        return ~solved & (spent < self.cap) & (fitness != fitness[:, :1]).any(1)
