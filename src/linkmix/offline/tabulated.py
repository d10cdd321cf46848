"""A faster evaluator for small sums of tables, which scoring evaluates billions of times."""

import numpy as np

from linkmix.compiled import Floats2D, Ints, Struct, kernel, struct
from linkmix.problems import Problem, Sum
from linkmix.problems.problem import CompiledProblem
from linkmix.problems.terms import TABLES
from linkmix.problems.trial import Evaluator, Trial

_BITS = 5  # in a chunk; the table of two chunks takes 8 kB
_MAX_TABLES = 128  # more would not stay in the processor's cache


class Tabulated(CompiledProblem):
    """The same function, with all terms within two chunks of adjacent bits added up beforehand.

    A complete graph of 25 vertices then takes 10 look-ups instead of 300.
    """

    def __init__(self, problem: Problem, tables: dict[tuple[int, int], np.ndarray], scale: float):
        super().__init__(problem.space, problem.direction, problem.optimum)
        self.name, self.scale = problem.name, scale
        self.firsts, self.seconds = np.array(list(zip(*tables, strict=True)), np.int64)
        self.tables = np.array(list(tables.values()))

    def evaluator(self) -> Evaluator:
        data = _Tables(
            firsts=self.firsts, seconds=self.seconds, tables=self.tables, scale=self.scale
        )
        return Evaluator(_evaluate, data)


def tabulated(problem: Problem) -> Problem:
    """The problem in its fastest form. Fractional values may differ in their last bits."""
    if not (isinstance(problem, Sum) and problem.space.binary):
        return problem
    terms = problem.terms()
    plain = terms.kind == TABLES and terms.soft == len(terms.weights) and not terms.constant
    if not plain or not 0 < len(terms.weights) <= _MAX_TABLES << _BITS:
        return problem
    rows = np.arange(1 << 2 * _BITS)
    tables: dict[tuple[int, int], np.ndarray] = {}
    for t, variables in enumerate(np.split(problem.members.astype(int), problem.starts[1:-1])):
        chunks, places = np.divmod(variables, _BITS)
        if not 1 <= len(set(chunks)) <= 2:
            return problem
        pair = chunks.min(), chunks.max()
        bits = rows[:, None] >> places + _BITS * (chunks == pair[0]) & 1
        entries = terms.offsets[t] + bits @ (1 << np.arange(len(variables))[::-1])
        tables[pair] = tables.get(pair, 0.0) + terms.weights[t] * terms.tables[entries]
        if len(tables) > _MAX_TABLES:
            return problem
    return Tabulated(problem, tables, terms.scale)


@struct
class _Tables(Struct):
    firsts: Ints
    seconds: Ints
    tables: Floats2D
    scale: float


@kernel
def _evaluate(data: _Tables, trial: Trial) -> int:
    x, codes, firsts, seconds = trial.x, trial.argument, data.firsts, data.seconds
    whole = len(x) // _BITS
    for chunk in range(whole):
        code = 0
        for place in range(_BITS):
            code |= x[np.uint64(_BITS * chunk + place)] << place
        codes[chunk] = code
    if _BITS * whole < len(x):
        codes[whole] = 0
        for place in range(len(x) - _BITS * whole):
            codes[whole] |= x[_BITS * whole + place] << place
    value, tables = 0.0, data.tables
    for t in range(len(firsts)):
        row = codes[np.uint64(firsts[t])] << _BITS | codes[np.uint64(seconds[t])]
        value += tables[t, np.uint64(row)]
    trial.value = value / data.scale
    return 0
