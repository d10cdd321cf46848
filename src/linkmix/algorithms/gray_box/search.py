"""The search of problems whose terms are known; docs/structure.md explains it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from linkmix.algorithms.gray_box.annealing import Annealer
from linkmix.algorithms.gray_box.crossover import cross
from linkmix.algorithms.gray_box.elimination import Exact, eliminate
from linkmix.algorithms.gray_box.factors import Factors
from linkmix.algorithms.gray_box.tabulation import tabulate
from linkmix.algorithms.pyramid import P3
from linkmix.compiled.vectors import WIDTH
from linkmix.engine import Climbing, Population, Run, Search, evaluate, together
from linkmix.errors import InputError
from linkmix.linkage import Family, GraphTree
from linkmix.problems.terms import CONJUNCTIONS, FUNCTIONS, Terms, by_term

PROVED = "proved optimal by exact elimination"
_HOT, _COLD = 0.05, 0.0005  # shares of the losing moves that an anneal accepts
_FAILURES = 5  # rounds without a gain that end a lineage
_LARGEST_BLOCK = 12  # bits of a term whose instances are all tried


@dataclass(frozen=True)
class GrayBox:
    """Exact where that is affordable; otherwise ever longer anneals, merged by crossover."""

    def search(self, run: Run) -> Search[str | None]:
        terms = run.terms
        if terms is None:
            raise InputError("GrayBox needs a problem whose terms are known, evaluated in place")
        run.linkage = _scopes(terms)
        best = yield from evaluate(run.random(1))
        if terms.kind == FUNCTIONS:  # a fair answer for a budget that the tables would use up
            best = yield from Climbing().climb(
                best, Family.singletons(np.arange(run.length)), run.sizes
            )
        factors = yield from tabulate(run, terms, best)
        if factors is None:
            yield from P3(
                model=GraphTree() if run.length > 1000 else P3().model, growth=1.2
            ).search(run)
            return None
        exact, rounds = Exact(factors), None
        while not (ordering := exact.affordable(run.evaluations)):
            rounds = rounds or _Rounds(run, factors)
            best = yield from rounds.next(best)
        yield from evaluate(eliminate(factors, ordering, best.solutions[0])[None])
        return PROVED


class _Rounds:
    def __init__(self, run: Run, factors: Factors) -> None:
        self._run, self._terms = run, factors.terms
        self._annealer = Annealer(factors, run.rng)
        self._blocks, self._block_sweeps = _blocks(factors)
        self._credit = self._block_sweeps
        self._first_sweeps = self._sweeps = 16
        self._parent: Population | None = None
        self._failures = 0
        # The stall rule waits in proportion to the length; these trials are too cheap for that.
        speed = WIDTH if self._annealer.replicates else 1
        run.stretch_patience(speed * (500 / run.length) ** (2 / 3))

    def next(self, best: Population) -> Search[Population]:
        """A round of the current lineage; one that has stalled makes way for a longer one."""
        run = self._run
        if self._parent is None:
            best = yield from self._absorb(best, run.random(len(run.starts)))
            self._parent = yield from self._annealer.climb(best, 4)
            return self._parent
        if self._failures == _FAILURES:
            self._first_sweeps = self._sweeps = self._first_sweeps * 3 // 2
            self._parent, self._failures = (yield from evaluate(run.random(1))), 0
        parent = self._parent
        for child in (yield from together(self._offspring(parent) for _ in range(run.width))):
            self._parent = yield from self._merge(self._parent, child)
        self._failures = 0 if self._parent.fitness[0] > parent.fitness[0] else self._failures + 1
        self._sweeps += self._sweeps // (4 if run.width == 1 else 1)
        return best if self._failures else (yield from self._merge(best, self._parent))

    def _merge(self, old: Population, new: Population) -> Search[Population]:
        worse, better = (old, new) if new.fitness[0] >= old.fitness[0] else (new, old)
        return self._absorb(better, worse.solutions)

    def _offspring(self, parent: Population) -> Search[Population]:
        # Mostly a reheating that keeps the parent's coarse shape, at times a new start.
        hot = _HOT * 8 ** self._run.rng.random() ** 2
        child, ends = yield from self._annealer.anneal(parent, self._sweeps, hot, _COLD)
        child = yield from self._absorb(child, ends[: 1 + self._sweeps // 32])
        self._credit += self._sweeps / 4
        if len(self._blocks) and self._credit >= self._block_sweeps:
            self._credit -= self._block_sweeps
            child = yield from Climbing().climb(child, self._blocks, self._run.sizes)
        return child

    def _absorb(self, parent: Population, donors: Iterable[np.ndarray]) -> Search[Population]:
        for donor in donors:
            parent = yield from cross(self._terms, parent, donor)
            if self._annealer.symmetric:
                parent = yield from cross(self._terms, parent, 1 - donor)
        return parent


def _scopes(terms: Terms) -> Family:
    return Family(terms.variables, terms.starts[:-1], terms.starts[1:])


def _blocks(factors: Factors) -> tuple[Family, float]:
    """The tables that could deceive single changes, and the sweeps that climbing them costs."""
    terms = factors.terms
    family = _scopes(terms)
    if family.sizes.max(initial=0) <= 2:
        return family.select(np.arange(0)), 0
    # A term that names a variable twice counts as too large.
    bits = np.where(factors.strides > 0, np.log2(terms.sizes)[terms.variables], 64)
    bits = by_term(terms.starts, bits)
    chosen = (family.sizes > 2) & (bits < _LARGEST_BLOCK + 0.5)
    if terms.kind == CONJUNCTIONS:  # only a reward can be a needle
        chosen &= factors.weights > 0
    return family.select(chosen), 4 * (np.exp2(bits[chosen]) @ family.sizes[chosen]) / len(
        terms.sizes
    )
