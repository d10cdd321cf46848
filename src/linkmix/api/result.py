"""What a run returns."""

import math
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from linkmix.algorithms.auto.interactions import Interaction
from linkmix.engine.ledger import Improvement
from linkmix.errors import whole_number
from linkmix.history.snapshot import Snapshot

if TYPE_CHECKING:
    import pandas as pd

    from linkmix.explaining import Explanation


class Ranked(NamedTuple):
    x: Any
    fun: Any


@dataclass
class Result:
    """The best solution found, with SciPy's names."""

    x: Any  # an int64 array, or a dict for a named space; None before the first evaluation
    fun: float
    nfev: int
    success: bool  # x is feasible, has a value, and reaches the target if one was given
    message: str
    maxcv: float  # the largest constraint violation at x
    seed: int
    seconds: float  # without compilation
    failures: int  # evaluations that gave NaN, or failed and were skipped
    history: list[Improvement] = field(repr=False)
    linkage: Any = field(repr=False)
    _evaluations: Snapshot = field(repr=False, compare=False)

    def table(self) -> "pd.DataFrame":
        """A row for each evaluation, and for each row of `data`.

        A run too fast to keep them all warns which it kept; `attrs["kept"]` says so too.
        """
        if omission := self._evaluations.omission:
            warnings.warn(omission, stacklevel=2)
        return self._evaluations.table()

    def top(self, k: int = 10) -> list[Ranked]:
        """The k best distinct solutions with their values, beginning with `x` and `fun`.

        Infeasible ones appear only if no solution is feasible. Under noise, values are means.
        """
        k = whole_number("k", k, 0)
        if math.isnan(self.fun):
            return []
        others = (
            each
            for each in self._evaluations.top(k + 1 if k > 1 else 0)
            if not _same(each[0], self.x)
        )
        return [Ranked(self.x.copy(), self.fun), *map(Ranked._make, others)][:k]

    @cached_property
    def _explanations(self) -> list["Explanation"]:
        """One for each objective."""
        from linkmix.explaining import explain

        space, rows = self._evaluations.space, self._evaluations.rows
        feasibility, explanations = rows.scores[:, 0], []
        for sign, values in zip(self._evaluations.signs, self._evaluations.values().T, strict=True):
            ranking = np.lexsort((-sign * values, -feasibility))
            explanations.append(explain(space, rows.genes, values, sign, ranking))
        return explanations

    @property
    def importance(self) -> Any:
        """How much each variable matters among the good solutions, as shares that add up to 1.

        It is an array, or for a named space a dict that begins with the most important.
        """
        shares = np.sum([each.importance for each in self._explanations], axis=0)
        shares, names = shares / (shares.sum() or 1), self._evaluations.space.names
        if names is None:
            return shares
        return {names[v]: shares.item(v) for v in np.argsort(-shares, kind="stable")}

    @property
    def explained(self) -> float:
        """The share of the values' variance that the model behind `importance` predicts."""
        return float(np.mean([each.explained for each in self._explanations]))

    def effects(self) -> "pd.DataFrame":
        """For each value of each variable, by how much it changes a good solution's value."""
        import pandas as pd

        from linkmix.explaining import Effect

        rows = [(*e, i) for i, each in enumerate(self._explanations) for e in each.effects]
        table = pd.DataFrame(rows, columns=[*Effect._fields, "objective"], dtype=object)
        table = table.astype({"effect": float, "evaluations": int, "objective": int})
        return table if self._explanations[1:] else table.drop(columns="objective")

    @property
    def interactions(self) -> list[Interaction]:
        """The variables whose effects depend on each other, strongest first."""
        if getattr(self.linkage, "exact", False):
            return self.linkage.interactions
        pairs = {pair: s for each in self._explanations for pair, s in each.pairs.items()}
        name_of, strongest = self._evaluations.space.name_of, sorted(pairs, key=pairs.__getitem__)
        return [Interaction(tuple(map(name_of, pair)), pairs[pair]) for pair in strongest[::-1]]

    def _repr_html_(self) -> str:
        from linkmix.api.markup import notebook_view

        return notebook_view(self)


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second)
    # Choices are the space's own objects, and 1 equals True.
    return first.keys() == second.keys() and all(
        value is second[name] or (type(value) in (int, float) and repr(value) == repr(second[name]))
        for name, value in first.items()
    )
