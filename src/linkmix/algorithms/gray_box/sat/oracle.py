"""python-sat's solver, called in pieces between which the engine looks at the clock."""

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np

from linkmix.algorithms.gray_box.portfolio import Steps
from linkmix.algorithms.gray_box.sat.formula import Clause, Formula

_BATCH = 2**12  # clauses
_PROPAGATIONS = 100_000  # in one call
# Nanoseconds.
_CLAUSE, _CALL, _PROPAGATION, _CONFLICT, _LITERAL = 800, 10_000, 60, 3000, 40


class Oracle:
    def __init__(self, formula: Formula) -> None:
        from pysat.solvers import Solver  # slow to import, and most runs never need it

        self.formula, self._solver = formula, Solver(name="glucose4")
        self._counts = 0, 0

    def add(self, clauses: Iterable[Clause]) -> Steps[None]:
        clauses, add = iter(clauses), self._solver.solver.add_clause
        while count := len([add(clause) for clause in islice(clauses, _BATCH)]):
            yield _CLAUSE * count

    def solve(self, assumed: list[int], conflicts: float = math.inf) -> Steps[bool | None]:
        """Whether the clauses and these literals can all hold; None after so many conflicts."""
        solver, answer = self._solver, None
        while answer is None and conflicts > 0:
            solver.prop_budget(_PROPAGATIONS + 2 * self.formula.variables)
            solver.conf_budget(int(min(conflicts, 2**30)))
            # Otherwise python-sat takes over Ctrl-C, and turns it into an error of its own.
            answer = solver.solve_limited(assumed, expect_interrupt=True)
            stats, before = solver.accum_stats(), self._counts
            self._counts = stats["propagations"], stats["conflicts"]
            propagations, met = (now - then for now, then in zip(self._counts, before, strict=True))
            conflicts -= met
            yield _CALL + _PROPAGATION * propagations + _CONFLICT * met + _LITERAL * len(assumed)
        return answer

    def solution(self) -> Steps[np.ndarray]:
        """The genes of the latest model."""
        x = self.formula.decode(self._solver.get_model())
        yield 3 * _LITERAL * self.formula.variables
        return x

    def core(self) -> list[int]:
        """Some of the latest assumptions, which cannot all hold."""
        return self._solver.get_core() or []
