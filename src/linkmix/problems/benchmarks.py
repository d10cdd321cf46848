"""The field's test functions, all to be maximized."""

import numpy as np

from linkmix.compiled import Struct, kernel
from linkmix.errors import InputError, whole_number
from linkmix.problems.problem import CompiledProblem
from linkmix.problems.sums import TableSum
from linkmix.problems.trial import Evaluator, Trial
from linkmix.space import MAX_VARIABLES

_MAX_ORDER = 16
_MAX_ENTRIES = 100_000_000


def _windows(length: int, k: int, shift: int) -> np.ndarray:
    """The variables of terms that read k neighbours and start `shift` apart."""
    k = whole_number("k", k, 1, _MAX_ORDER)
    length = whole_number("the length", length, k, MAX_VARIABLES)
    shift = whole_number("the shift", shift, 1)
    whole_number("the number of table entries", ((length - k) // shift + 1) << k, 1, _MAX_ENTRIES)
    return np.arange(0, length - k + 1, shift)[:, None] + np.arange(k)


class OneMax(TableSum):
    """The number of ones."""

    def __init__(self, length: int) -> None:
        variables = _windows(length, 1, 1)
        super().__init__(variables, np.tile([0, 1], (len(variables), 1)), optimum=float(length))
        self.best_solution = np.ones(self.length, np.int64)


class Trap(TableSum):
    """Deceptive traps of order k: a block with u ones scores 1 if u = k, else (k - 1 - u) / k."""

    def __init__(self, length: int, k: int = 5, shuffle: bool = False, seed: int = 0) -> None:
        blocks = _windows(length, k, k)
        if length % k:
            raise InputError(f"the length of a trap must be a multiple of k = {k}, not {length}")
        if shuffle:
            blocks = np.random.default_rng(seed).permutation(length)[blocks]
        ones = np.bitwise_count(np.arange(2**k)).astype(int)
        table = np.where(ones == k, k, k - 1 - ones)
        super().__init__(blocks, np.tile(table, (len(blocks), 1)), optimum=float(len(blocks)))
        self.scale = float(k)
        self.best_solution = np.ones(self.length, np.int64)


class NK(TableSum):
    """Random tables over k adjacent bits, `shift` apart, without wraparound. NK-S1 by default."""

    def __init__(self, length: int, k: int = 5, shift: int = 1, seed: int = 0) -> None:
        variables = _windows(length, k, shift)
        tables = np.random.default_rng(seed).random((len(variables), 2**k))
        super().__init__(variables, tables, length)
        self.best_solution = np.zeros(self.length, np.int64)
        rows = np.array(_best_rows(tables, max(k - shift, 0)))
        self.best_solution[variables] = rows[:, None] >> np.arange(k)[::-1] & 1
        self.optimum = self(self.best_solution)


def _best_rows(tables: np.ndarray, overlap: int) -> list[int]:
    """Dynamic programming over the bits that each table shares with the next."""
    states = 2**overlap
    best, choices = np.zeros(states), np.empty((len(tables), states), np.int64)
    for t, table in enumerate(tables):
        totals = (table.reshape(states, -1) + best[:, None]).reshape(-1, states)
        choices[t], best = totals.argmax(0), totals.max(0)
    rows, state = [], int(best.argmax())
    for choice in choices[::-1]:
        rows.append(int(choice[state]) * states + state)
        state = rows[-1] // (tables.shape[1] // states)
    return rows[::-1]


class HIFF(CompiledProblem):
    """Hierarchical if-and-only-if: each aligned block of 2^h equal bits scores its size."""

    def __init__(self, length: int) -> None:
        super().__init__(length, "max")
        if self.length.bit_count() != 1:
            raise InputError(f"the length of HIFF must be a power of two, not {length}")
        self.optimum = float(self.length * self.length.bit_length())

    def evaluator(self) -> Evaluator:
        return Evaluator(_evaluate_hiff, Struct())


@kernel
def _evaluate_hiff(_: Struct, trial: Trial) -> int:
    level, blocks = trial.argument, len(trial.x)
    for i in range(blocks):
        level[i] = trial.x[i]
    total, size = blocks, 1
    while blocks > 1:
        blocks, size = blocks // 2, size * 2
        for i in range(blocks):
            level[i] = level[2 * i] if level[2 * i] == level[2 * i + 1] else -1
            total += size * (level[i] >= 0)
    trial.value = total
    return 0
