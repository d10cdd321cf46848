"""The search of problems whose terms are known; docs/structure.md explains it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkmix.algorithms.gray_box.annealing import Annealer, new_annealer
from linkmix.algorithms.gray_box.clipping import Clipping
from linkmix.algorithms.gray_box.couplings import is_dense, is_pairwise
from linkmix.algorithms.gray_box.crossover import connected_parts, cross
from linkmix.algorithms.gray_box.elimination import Exact
from linkmix.algorithms.gray_box.methods import for_constraints, for_penalties
from linkmix.algorithms.gray_box.pacing import PIECE, indexed
from linkmix.algorithms.gray_box.portfolio import Method, Steps, incumbent, set_patience, take_turns
from linkmix.algorithms.gray_box.tabulation import tabulate
from linkmix.algorithms.pyramid import P3
from linkmix.compiled.vectors import WIDTH
from linkmix.engine import Climbing, Population, Run, Search, evaluate, together
from linkmix.errors import InputError
from linkmix.linkage import Family, GraphTree
from linkmix.problems.terms import CONJUNCTIONS, FUNCTIONS, LARGE, Terms, by_term, is_constrained

_HOT, _COLD = 0.05, 0.0005  # shares of the losing moves that an anneal accepts
_WARM = 0.015  # in place of the first, where crossover can keep each part of a gain
_MANY_PARTS = 100  # of a difference; with fewer, or with a giant one, resampling does better
_FAILURES = 5  # rounds without a gain that end a lineage
_LEARNABLE = 1000  # values of all variables, beyond which a tree is not learned but derived
_LARGEST_BLOCK = 12  # bits of a term whose instances are all tried
_AMONG_SPECIALISTS = 0.15  # the plain annealer's share of the work under hard terms
_MAX_PENALIZED = 2**23  # entries of a QUBO in which penalties are looked for


@dataclass(frozen=True)
class GrayBox:
    """Exact where that is affordable; otherwise anneals, beside methods for constraints."""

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
        tabulated = yield from tabulate(run, terms, best)
        if tabulated is None:
            learns = (run.sizes - 1).sum() <= _LEARNABLE
            yield from P3(model=P3().model if learns else GraphTree(), growth=1.2).search(run)
            return None
        return (yield from _search_tables(run, tabulated, best))


def _search_tables(run: Run, terms: Terms, best: Population) -> Search[str | None]:
    annealing = _anneal(run, terms, best)
    if len(terms.low) or run.space.rules:  # of which the plain annealer knows nothing
        methods = for_constraints(run, terms)
    elif is_constrained(terms):
        methods = [
            Method(annealing, _AMONG_SPECIALISTS, head_start=1),
            *for_constraints(run, terms),
        ]
    elif is_pairwise(terms) and len(terms.variables) <= _MAX_PENALIZED:
        methods = [Method(annealing, cheap=True), for_penalties(run, terms)]
    else:
        methods = [Method(annealing, cheap=True)]
    return (yield from take_turns(run, methods))


def _anneal(run: Run, terms: Terms, best: Population) -> Steps[str]:
    clipping, rounds, exact = Clipping(terms, run.sign), None, None
    while True:
        # Even planning takes long on a very large sum, so a short run climbs first.
        due = rounds is not None or len(terms.variables) <= 4 * LARGE
        if due and not _is_large_matrix(terms):
            yield from indexed(terms, best)
            exact = exact or Exact(terms, run.sign, climbed=rounds is not None)
            if proof := (yield from exact.attempt(best, run.evaluations)):
                return proof
        yield 1  # ends the head start, which is for a first try at elimination
        clipped = clipping.tighter(*best.member(0).score)
        if clipped or rounds is None:
            annealer = yield from new_annealer(clipped or terms, run.sign, best, run.rng)
            rounds = _Rounds(run, terms, annealer)
        best = yield from rounds.next(best)
        yield annealer.spent() + 200_000 + 5 * len(terms.variables)
        if run.best.score > best.member(0).score:
            best = incumbent(run)


def _is_large_matrix(terms: Terms) -> bool:
    """Neither elimination nor crossover helps on one, and their index would double its memory."""
    return len(terms.variables) > LARGE and is_pairwise(terms) and is_dense(terms)


class _Rounds:
    def __init__(self, run: Run, terms: Terms, annealer: Annealer) -> None:
        self._run, self._terms, self._annealer = run, terms, annealer
        self._crosses = not _is_large_matrix(terms)
        self._credit = 0.0  # sweeps that climbing along terms may take
        self._first_sweeps = self._sweeps = 16
        self._parent: Population | None = None
        self._failures = 0
        # Whether replicas differ in many separate parts. Crossing them then beats resampling them.
        self._local = False

    @cached_property
    def _blocks(self) -> tuple[list[Family], float]:
        return _blocks(self._terms, self._run.sign)

    def next(self, best: Population) -> Search[Population]:
        """A round of the current lineage; one that has stalled makes way for a longer one."""
        run = self._run
        set_patience(run, WIDTH if self._annealer.replicates else 1, run.length)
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
        local, sweeps = self._local, self._sweeps
        hot = (_WARM if local else _HOT) * 8 ** self._run.rng.random() ** 2
        alone, ends = yield from self._annealer.anneal(parent, sweeps, hot, _COLD, not local)
        child = yield from self._absorb(alone, ends[: 1 + sweeps // (4 if local else 32)])
        if len(ends) > 1 and self._crosses:
            parts = yield from connected_parts(self._terms, ends[0] != ends[1], child)
            self._local = len(parts) >= _MANY_PARTS and 2 * parts.sizes.max() < parts.sizes.sum()
        self._credit += self._sweeps / 4
        portions, cost = self._blocks
        if self._credit >= 0:
            self._credit -= cost
            for blocks in portions:
                child = yield from Climbing().climb(child, blocks, self._run.sizes)
        return child

    def _absorb(self, parent: Population, donors: Iterable[np.ndarray]) -> Search[Population]:
        for donor in donors if self._crosses else ():
            parent = yield from cross(self._terms, parent, donor)
            if self._annealer.symmetric:
                parent = yield from cross(self._terms, parent, 1 - donor)
        return parent


def _scopes(terms: Terms) -> Family:
    return Family(terms.variables, terms.starts[:-1], terms.starts[1:])


def _blocks(terms: Terms, sign: float) -> tuple[list[Family], float]:
    """The tables that could deceive single changes, and the sweeps that climbing them costs.

    They come in portions, between which the engine looks at the clock.
    """
    weights = sign * terms.weights[: terms.soft] if terms.arity > 2 else np.empty(0)
    # Among conjunctions, only a reward can be a needle.
    needles = weights > 0 if terms.kind == CONJUNCTIONS else weights != 0
    if not needles.any():
        return [], 0
    family, bits = _scopes(terms), np.log2(terms.sizes)[terms.variables]
    # A term that names a variable twice counts as too large.
    again = (np.diff(terms.uses) == 0) & (np.diff(terms.variables[terms.use_entries]) == 0)
    bits[terms.use_entries[1:][again]] = 64
    bits = by_term(terms.starts, bits)
    chosen = (family.sizes > 2) & (bits < _LARGEST_BLOCK + 0.5)
    blocks = np.flatnonzero(chosen[: terms.soft] & needles)
    visits = np.cumsum(4 * np.exp2(bits[blocks]) * family.sizes[blocks])
    if not len(blocks):
        return [], 0
    pieces = visits * len(terms.variables) / len(terms.sizes) // PIECE
    portions = np.split(blocks, np.flatnonzero(np.diff(pieces)) + 1)
    return [family.select(portion) for portion in portions], visits[-1] / len(terms.sizes)
