"""Core-guided search: OLL (Morgado, Dodaro and Marques-Silva 2014), heavy clauses first.

A core is a set of soft literals that cannot all hold. One of them is then paid for, and a counter
of the false ones takes their place. Once all that are left can hold, that solution is optimal.
"""

from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np

from linkmix.algorithms.gray_box.portfolio import Steps, offer
from linkmix.algorithms.gray_box.sat.oracle import Oracle
from linkmix.algorithms.gray_box.slots import count_cells
from linkmix.engine import Run
from linkmix.problems.extremes import hidden_difference
from linkmix.problems.terms import Terms

PROVED = "proved optimal by a SAT solver"
INFEASIBLE = "proved infeasible by a SAT solver"
_MAX_SOFT = 20_000  # each is an assumption of every call
_MAX_SHRUNK = 300  # literals of a core that are tried one by one
_SHRINKING = 300  # conflicts for each


def find_feasible(run: Run, oracle: Oracle) -> Steps[str | None]:
    """Load the hard clauses, and solve them."""
    yield from oracle.add(oracle.formula.hard_clauses())
    if not (yield from oracle.solve([])):
        return INFEASIBLE
    yield from offer(run, (yield from oracle.solution()))
    return None


def relax_cores(run: Run, terms: Terms, oracle: Oracle) -> Steps[str | None]:
    if count_cells(terms, np.arange(terms.soft)) > _MAX_SOFT:
        return None
    weights = yield from _soft_literals(oracle, run.sign)
    counters = _Counters(oracle, weights)
    level, waiting = max(weights.values(), default=0), []
    while True:
        if not (yield from oracle.solve([each for each in weights if weights[each] >= level])):
            core = yield from _shrunk(oracle, oracle.core(), weights)
            if not core:
                return INFEASIBLE
            paid = min(weights[literal] for literal in core)
            for literal in core:
                weights[literal] -= paid
                if not weights[literal]:
                    del weights[literal]
            # Counters slow the solver, so they wait until there are no more cores without them.
            waiting.append((core, paid))
            yield 100 * len(weights)
            continue
        feasible = yield from offer(run, (yield from oracle.solution()))
        if waiting:
            while waiting:
                yield from counters.relax(*waiting.pop())
        elif lighter := [weight for weight in weights.values() if weight < level]:
            level = (max(lighter) + 1) // 2
        else:  # of a formula that may lack some constraints
            return PROVED if feasible and not hidden_difference(terms, run.best.score[1]) else None


def _soft_literals(oracle: Oracle, sign: float) -> Steps[Counter[int]]:
    """What each literal costs if it is false, scaled to integers so that the proof is exact."""
    formula, weights, definitions = oracle.formula, Counter[int](), []
    softs = list(formula.soft_clauses(sign))
    scale = max((cost.as_integer_ratio()[1] for _, cost in softs), default=1)
    for clauses, cost in softs:
        if len(clauses) == 1 and len(clauses[0]) == 1:
            literal = clauses[0][0]
        else:
            literal = formula.new_variable()
            definitions += [[-literal, *clause] for clause in clauses]
        weights[literal] += int(Fraction(cost) * scale)
    yield 3000 * len(softs)
    yield from oracle.add(definitions)
    return weights


def _shrunk(oracle: Oracle, core: list[int], weights: Counter[int]) -> Steps[list[int]]:
    """The core without the literals that it is quickly seen not to need. Light ones go first."""
    needed: list[int] = []
    untried = sorted(core, key=weights.__getitem__, reverse=True)
    while 1 < len(needed) + len(untried) <= _MAX_SHRUNK and untried:
        literal = untried.pop()
        if (yield from oracle.solve(needed + untried, _SHRINKING)) is False:
            used = set(oracle.core())
            untried = [each for each in untried if each in used]
        else:
            needed.append(literal)
    return needed + untried


class _Counters:
    """Totalizers, whose literal for a bound says that no more of a core's literals are false."""

    def __init__(self, oracle: Oracle, weights: Counter[int]) -> None:
        self._oracle, self._weights = oracle, weights
        self._bounds: dict[int, tuple[Any, int]] = {}

    def relax(self, core: list[int], paid: int) -> Steps[None]:
        from pysat.card import ITotalizer

        for literal in core:
            if literal in self._bounds:
                totalizer, bound = self._bounds[literal]
                yield from self._charge(totalizer, bound + 1, paid)
        if len(core) == 1:
            yield from self._oracle.add([[-core[0]]])
            return
        formula = self._oracle.formula
        totalizer = ITotalizer([-literal for literal in core], 1, formula.variables)
        formula.variables = totalizer.top_id
        yield from self._oracle.add(totalizer.cnf.clauses)
        yield from self._charge(totalizer, 1, paid)

    def _charge(self, totalizer: Any, bound: int, weight: int) -> Steps[None]:
        """Exceeding the bound costs this much more."""
        formula, known = self._oracle.formula, len(totalizer.cnf.clauses)
        if bound >= len(totalizer.lits):
            return
        if bound > totalizer.ubound:
            totalizer.increase(bound, formula.variables)
            formula.variables = totalizer.top_id
            yield from self._oracle.add(totalizer.cnf.clauses[known:])
        self._bounds[-totalizer.rhs[bound]] = totalizer, bound
        self._weights[-totalizer.rhs[bound]] += weight
