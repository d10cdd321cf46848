"""A constrained sum as clauses, with literals as in DIMACS files."""

from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np

from linkmix.algorithms.gray_box.slots import (
    Cells,
    Rows,
    cells_of,
    count_cells,
    first_slots,
    hard_terms,
)
from linkmix.problems.extremes import extremes
from linkmix.problems.terms import CONJUNCTIONS, Terms
from linkmix.space import GENE

Clause = list[int]

_MAX_HARD_CELLS = 2**23
_MAX_NODES = 200_000  # in the diagrams of all rows
_FEW_VALUES = 8  # for which each pair is excluded by a clause of its own


class Formula:
    """A bit is a variable of the formula, and so is each value of any other gene.

    Constraints that are too large are left out. All that follows from the rest is still true.
    """

    def __init__(self, terms: Terms, rows: Rows | None) -> None:
        self._terms, self._rows = terms, rows
        self._first, self._bits = first_slots(terms.sizes), terms.sizes == 2
        self._owners = np.repeat(np.arange(len(terms.sizes)), terms.sizes)
        negated = np.zeros(len(self._owners), bool)
        negated[self._first[:-1][self._bits]] = True
        numbers = np.cumsum(~negated)
        self.literals = np.where(negated, -1 - numbers, numbers)  # of each slot
        self.own = self.variables = int(numbers[-1])
        self._nodes = 0

    def new_variable(self) -> int:
        self.variables += 1
        return self.variables

    def chosen(self, x: np.ndarray) -> list[int]:
        """The literals that say what each gene of x is."""
        return self.literals[self._first[:-1] + x].tolist()

    def decode(self, model: list[int]) -> np.ndarray:
        true = np.zeros(self.own + 1, bool)
        true[1 : 1 + len(model)] = np.fromiter(model, np.int64, min(len(model), self.own)) > 0
        slots = np.flatnonzero(true[np.abs(self.literals)] == (self.literals > 0))
        x, owners = np.zeros(len(self._bits), GENE), self._owners[slots]
        x[owners] = slots - self._first[owners]
        return x

    def hard_clauses(self) -> Iterator[Clause]:
        for v in np.flatnonzero(~self._bits):
            yield from self._exactly_one(
                self.literals[self._first[v] : self._first[v + 1]].tolist()
            )
        hard = hard_terms(self._terms)
        if count_cells(self._terms, hard) <= _MAX_HARD_CELLS:
            yield from self._negations(cells_of(self._terms, hard))
        if rows := self._rows:
            for r in np.delete(np.arange(len(rows.low)), rows.product_rows):
                start, stop = rows.matrix.indptr[r : r + 2]
                steps = self._steps(rows.matrix.indices[start:stop], rows.matrix.data[start:stop])
                yield from self._bound(steps, rows.low[r], rows.high[r])

    def soft_clauses(self, sign: float) -> Iterator[tuple[list[Clause], float]]:
        """Lists of clauses, each with what it costs unless all of its clauses hold."""
        terms = self._terms
        best = None if terms.kind == CONJUNCTIONS else sign * extremes(terms, sign)[0]
        cells = cells_of(terms, np.arange(terms.soft), best)
        for clause, cost in zip(
            self._negations(cells), (-sign * cells.values).tolist(), strict=True
        ):
            if cost:
                yield [clause] if cost > 0 else [[-literal] for literal in clause], abs(cost)

    def _negations(self, cells: Cells) -> Iterator[Clause]:
        literals = -self.literals[cells.slots]
        for at in range(0, len(cells.values), 2**12):  # lists take far more memory than arrays
            starts = cells.starts[at : at + 2**12 + 1]
            piece = literals[starts[0] : starts[-1]].tolist()
            yield from (piece[a:b] for a, b in pairwise((starts - starts[0]).tolist()))

    def _exactly_one(self, literals: Clause) -> Iterator[Clause]:
        yield literals
        while len(literals) > _FEW_VALUES:
            some = self.new_variable()  # is true if one of the last few is
            yield from ([-a, -b] for a, b in combinations([*literals[-3:], -some], 2))
            literals[-3:] = [some]
        yield from ([-a, -b] for a, b in combinations(literals, 2))

    def _steps(self, slots: np.ndarray, values: np.ndarray) -> list[dict[int, float]]:
        """For each variable of a row, the coefficient of each literal. Large ones come first."""
        steps: dict[int, dict[int, float]] = {}
        for slot, value in zip(slots.tolist(), values.tolist(), strict=True):
            if (v := self._owners[slot]) not in steps:
                literals = self.literals[self._first[v] : self._first[v + 1]].tolist()
                steps[v] = dict.fromkeys(literals, 0.0)
            steps[v][int(self.literals[slot])] = value
        return sorted(steps.values(), key=lambda step: min(step.values()) - max(step.values()))

    def _bound(self, steps: list[dict[int, float]], low: float, high: float) -> Iterator[Clause]:
        """A decision diagram (Eén and Sörensson 2006): a node is true if its partial sum is met."""
        least = sum(min(step.values()) for step in steps)
        most = sum(max(step.values()) for step in steps)
        if least > high or most < low:
            yield []
        nodes: dict[float, Clause] = {0.0: []}  # with the literal that denies each
        for step in steps:
            least, most = least - min(step.values()), most - max(step.values())
            self._nodes += len(nodes) * len(step) // 2
            if self._nodes > _MAX_NODES and len(nodes) > 2:
                return
            earlier, nodes = nodes, {}
            for total, denial in earlier.items():
                for literal, value in step.items():
                    reached = total + value
                    if reached + least > high or reached + most < low:
                        yield [*denial, -literal]
                    elif reached + least < low or reached + most > high:
                        nodes[reached] = nodes.get(reached) or [-self.new_variable()]
                        yield [*denial, -literal, -nodes[reached][0]]
