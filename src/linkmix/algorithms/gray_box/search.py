"""The search of problems whose terms are known."""

from dataclasses import dataclass

import numpy as np

from linkmix.algorithms.gray_box.annealing import Annealer
from linkmix.algorithms.gray_box.crossover import cross
from linkmix.algorithms.gray_box.elimination import eliminate
from linkmix.algorithms.gray_box.ordering import plan
from linkmix.algorithms.gray_box.tabulation import tabulate
from linkmix.algorithms.interleaved import InterleavedGOMEA
from linkmix.engine import Run, Search, evaluate
from linkmix.linkage import Family

PROVED = "proved optimal by exact elimination"


@dataclass(frozen=True)
class GrayBox:
    def search(self, run: Run) -> Search[str]:
        terms = run.terms
        assert terms is not None
        run.linkage = Family(terms.variables, terms.starts[:-1], terms.starts[1:])
        best = yield from evaluate(run.random(1))
        factors = yield from tabulate(run, terms, best)
        if factors is None:
            return (yield from InterleavedGOMEA().search(run))
        exact = plan(factors, np.arange(run.length), 2**16, False)
        if exact and exact.cells < 2**25:
            yield from evaluate(eliminate(factors, exact, best.solutions[0])[None])
            return PROVED
        annealer = Annealer(factors)
        best, _ = yield from annealer.anneal(best, 5)
        annealer.calibrate()
        sweeps = 16.0
        while True:
            hot, cold = annealer.temperature(0.2), annealer.temperature(0.005)
            x, last = yield from annealer.anneal(best, int(sweeps), hot, cold)
            annealer.calibrate()
            best = yield from cross(terms, x, last)
            if annealer.symmetric:
                best = yield from cross(terms, best, 1 - last)
            sweeps *= 1.3
