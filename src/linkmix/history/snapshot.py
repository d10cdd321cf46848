"""A run's evaluations in the user's terms: as a table, as the best few, and as data for another."""

import math
import sys
from collections import ChainMap, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from linkmix.history.log import EVALUATION, MAXCV, SECONDS, SERIAL
from linkmix.history.rows import Rows
from linkmix.objective import Outcome
from linkmix.space import Integer, Real, Space, Variable

if TYPE_CHECKING:
    import pandas as pd


class Snapshot:
    def __init__(
        self,
        space: Space,
        sign: float,
        noisy: bool,
        evaluations: int,
        first: Rows,
        leaders: Rows,
        details: tuple[dict[int, Outcome], ...],
    ) -> None:
        self.space, self.sign, self._noisy, self._evaluations = space, sign, noisy, evaluations
        self._first, self._leaders, self._details = first, leaders, ChainMap(*details)

    @cached_property
    def rows(self) -> Rows:
        leaders = self._leaders.select(np.argsort(self._leaders.facts[:, SERIAL]))
        return Rows(*map(np.concatenate, zip(self._first, leaders, strict=True)))

    @property
    def omission(self) -> str | None:
        """Which rows were kept, if that is not all."""
        numbers = self._first.facts[:, EVALUATION]
        first, leaders = np.count_nonzero(numbers), len(self._leaders.genes)
        if first + leaders >= self._evaluations:
            return None
        if numbers.max(initial=0) > first or not leaders:
            kept = f"{first + leaders:,} solutions that were evaluated in full"
        else:
            kept = f"the first {first:,} and the best {leaders:,} of the rest"
        return f"of {self._evaluations:,} evaluations, the table has {kept}"

    def outcome(self, row: int) -> Outcome:
        (feasibility, value), facts = self.rows.scores[row].tolist(), self.rows.facts[row].tolist()
        failed, violation = feasibility == -math.inf, 0.0 - feasibility
        details = self._details.get(int(facts[SERIAL])) or Outcome(math.nan)
        measured = self.rows.constraints[row]
        return details._replace(
            value=math.nan if failed else self.sign * value,
            violation=0.0 if failed else math.inf if violation == sys.float_info.max else violation,
            maxcv=facts[MAXCV],
            seconds=facts[SECONDS],
            constraints=details.constraints or tuple(measured[~np.isnan(measured)].tolist()),
            reason=details.reason or ("the objective gave NaN" if failed else None),
            earlier=not facts[EVALUATION],
        )

    def solution(self, row: int) -> Any:
        x = self.space.decode(self.rows.genes[row])
        details = self._details.get(int(self.rows.facts[row, SERIAL]))
        return x | details.exact if details and details.exact else x

    def __iter__(self) -> Iterator[tuple[Any, Outcome]]:
        return ((self.solution(row), self.outcome(row)) for row in range(len(self.rows.genes)))

    def top(self, k: int) -> list[tuple[Any, float]]:
        """The k best distinct solutions with their values, which are means under noise."""
        rows = self.rows
        repeats: dict[tuple, list[int]] = defaultdict(list)
        for row in np.flatnonzero(rows.scores[:, 0] > -math.inf).tolist():
            details = self._details.get(int(rows.facts[row, SERIAL]))
            repeats[rows.genes[row].tobytes(), repr(details and details.exact)].append(row)

        def score(group: list[int]) -> tuple[float, ...]:
            scores = rows.scores[group]
            return tuple(mean_score(scores)) if self._noisy else max(map(tuple, scores.tolist()))

        ranked = sorted(((score(g), -g[0]) for g in repeats.values()), reverse=True)[:k]
        ranked = [each for each in ranked if each[0][0] == 0] or ranked
        return [(self.solution(-row), self.sign * float(score[1])) for score, row in ranked]

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        from linkmix.formats.results import column_name

        rows, names = self.rows, self.space.names
        outcomes = [self.outcome(row) for row in range(len(rows.genes))]
        if names is None:
            variables = pd.DataFrame(rows.genes.astype(np.int64)).add_prefix("x")
        else:
            variables = pd.DataFrame(dict(zip(names, self._columns(outcomes), strict=True)))
        ours: dict[str, Any] = {"value": np.array([each.value for each in outcomes], float)}
        measured = np.flatnonzero(~np.isnan(rows.constraints).all(axis=0))
        for i in measured:
            ours["constraint" if measured.max() == 0 else f"constraint_{i}"] = rows.constraints[
                :, i
            ]
        if len(measured) or any(each.violation for each in outcomes):
            ours["violation"] = [each.violation for each in outcomes]
        ours["status"] = [status_of(each) for each in outcomes]
        ours["reason"] = [each.reason or "" for each in outcomes]
        ours["seconds"] = rows.facts[:, SECONDS]
        ours["evaluation"] = rows.facts[:, EVALUATION].astype(int)
        others = pd.DataFrame({column_name(name, self.space): ours[name] for name in ours})
        table = pd.concat([variables, others], axis=1)
        table.attrs["kept"] = self.omission or "every evaluation"
        return table

    def _columns(self, outcomes: list[Outcome]) -> Iterator[Any]:
        """The values of each named variable, missing where it is inactive."""
        import pandas as pd

        active = self.space.active(self.rows.genes)
        for i, (name, variable) in enumerate((self.space.variables or {}).items()):
            cells = zip(self.rows.genes[:, i].tolist(), active[:, i], outcomes, strict=True)
            values = [
                (outcome.exact or {}).get(name, variable.value(gene)) if on else None
                for gene, on, outcome in cells
            ]
            yield pd.Series(values, dtype=_dtype(variable, bool(active[:, i].all())))


def _dtype(variable: Variable, always_active: bool) -> Any:
    """A column's type, under which each value comes back as itself."""
    if isinstance(variable, Real):
        kinds: set[type] = {int if isinstance(variable, Integer) else float}
    else:
        kinds = set(map(type, variable.values))
    if kinds == {int} and not always_active:
        return "Int64"
    return None if len(kinds) == 1 or kinds == {int, float} else object


def status_of(outcome: Outcome) -> str:
    return "failed" if math.isnan(outcome.value) else "infeasible" if outcome.violation else "ok"


def mean_score(scores: np.ndarray) -> np.ndarray:
    """The mean over the evaluations that did not fail, without overflow."""
    valid = scores[scores[:, 0] > -math.inf]
    if not len(valid):
        return np.full(2, -math.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = (valid / len(valid)).sum(axis=0).clip(valid.min(axis=0), valid.max(axis=0))
    return np.where(np.isnan(mean), -math.inf, mean)  # infinities of both signs
