"""The methods that join the plain annealer where a sum has constraints, stated or hidden."""

import numpy as np

from linkmix.algorithms.gray_box.annealing import new_annealer
from linkmix.algorithms.gray_box.chains.annealing import anneal_chains
from linkmix.algorithms.gray_box.chains.groups import Recoding, groups_in_clauses, groups_in_rows
from linkmix.algorithms.gray_box.chains.model import model_of, objective_of
from linkmix.algorithms.gray_box.chains.penalties import unpenalized
from linkmix.algorithms.gray_box.clipping import Clipping
from linkmix.algorithms.gray_box.couplings import is_dense
from linkmix.algorithms.gray_box.portfolio import Method, Steps, incumbent, tiring
from linkmix.algorithms.gray_box.sat.cores import find_feasible, relax_cores
from linkmix.algorithms.gray_box.sat.formula import Formula
from linkmix.algorithms.gray_box.sat.oracle import Oracle
from linkmix.algorithms.gray_box.slots import Rows, rows_of
from linkmix.algorithms.gray_box.weighting import weigh_clauses
from linkmix.engine import Run, evaluate
from linkmix.problems.terms import CONJUNCTIONS, Terms

# Work, in nanoseconds.
_AT_ONCE = 5e7  # in which the SAT solver alone may look for a feasible solution
_CLAUSE = 1000  # of loading one
_QUICK_PROOF = 3e8  # cores either end a run early, or seldom help
_BEFORE_PENALTIES = 5e6  # of plain annealing, by when most small problems are solved
_OPTIMA = 7  # on which a hidden equality must hold


def for_constraints(run: Run, terms: Terms) -> list[Method]:
    rows = rows_of(terms, run.space.rules) if len(terms.low) or run.space.rules else None
    clausal = rows is None and terms.kind == CONJUNCTIONS and run.space.binary
    head_start = _AT_ONCE + _CLAUSE * (len(terms.weights) - terms.soft)
    solver = tiring(_with_solver(run, terms, rows), _QUICK_PROOF)
    chains = _with_chains(run, terms, rows, clausal)
    if clausal:
        weighting = Method(weigh_clauses(run, terms))
        return [Method(solver, 2, head_start=head_start), Method(chains), weighting]
    return [Method(chains), Method(solver, 0.15, head_start=head_start)]


def for_penalties(run: Run, terms: Terms) -> Method:
    delay = _BEFORE_PENALTIES + 50 * len(terms.variables)
    return Method(_without_penalties(run, terms), share=4, used=delay)


def _with_solver(run: Run, terms: Terms, rows: Rows | None) -> Steps[str | None]:
    oracle = Oracle(Formula(terms, rows))
    return (yield from find_feasible(run, oracle)) or (yield from relax_cores(run, terms, oracle))


def _with_chains(run: Run, terms: Terms, rows: Rows | None, clausal: bool) -> Steps[None]:
    groups = groups_in_rows(rows, terms.sizes) if rows else groups_in_clauses(terms)
    recoding = Recoding(terms.sizes, groups)
    yield 20 * len(terms.variables)
    if clausal and recoding.grouped.mean() < 0.5:
        return
    clipping = Clipping(terms, run.sign)
    clipped: Terms | None = clipping.tighter(*run.best.score) or terms
    while clipped:
        objective = yield from objective_of(clipped, run.sign)
        model = yield from model_of(clipped, run.sign, objective, rows or rows_of(terms), recoding)
        clipped = yield from anneal_chains(run, model, recoding, clipping)


def _without_penalties(run: Run, terms: Terms) -> Steps[None]:
    annealer = yield from new_annealer(terms, run.sign, incumbent(run), run.rng)
    if annealer.symmetric and not is_dense(terms):  # a cut, whose edges only look like penalties
        return
    optima = np.empty((_OPTIMA, run.length), np.int64)
    for row in optima:
        row[:] = (yield from annealer.climb((yield from evaluate(run.sample(1))), 4)).solutions[0]
        yield annealer.spent()
    if found := (yield from unpenalized((yield from objective_of(terms, run.sign)), optima)):
        objective, rows = found
        recoding = Recoding(terms.sizes, groups_in_rows(rows, terms.sizes))
        model = yield from model_of(terms, run.sign, objective, rows, recoding)
        yield from anneal_chains(run, model, recoding)
