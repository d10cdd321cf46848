"""A run's evaluations in the user's terms: as a table, as the best few, and as data for another."""

import math
import sys
from collections import ChainMap, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from linkmix.history.frames import frame, measured_columns
from linkmix.history.front import Member
from linkmix.history.log import EVALUATION, MAXCV, SECONDS, SERIAL
from linkmix.history.rows import Rows
from linkmix.objective import Outcome
from linkmix.space import Space

if TYPE_CHECKING:
    import pandas as pd


class Snapshot:
    def __init__(
        self,
        space: Space,
        signs: np.ndarray,
        averaged: bool,
        evaluations: int,
        first: Rows,
        leaders: Rows,
        details: tuple[dict[int, Outcome], ...],
        front: list[Member],
    ) -> None:
        self.space, self.signs, self.sign = space, signs, float(signs[0])
        self._averaged, self._evaluations = averaged, evaluations
        self._first, self._leaders, self._details = first, leaders, ChainMap(*details)
        self.front = front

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
        if len(self.signs) > 1:
            kept = f"the first {first:,}, and {leaders:,} of the rest; front() is whole"
        elif numbers.max(initial=0) > first or not leaders:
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
            value=math.nan if failed else (details.values or [self.sign * value])[0],
            violation=0.0 if failed else math.inf if violation == sys.float_info.max else violation,
            maxcv=facts[MAXCV],
            seconds=facts[SECONDS],
            constraints=details.constraints or tuple(measured[~np.isnan(measured)].tolist()),
            reason=details.reason or ("the objective gave NaN" if failed else None),
            earlier=not facts[EVALUATION],
        )

    def values(self) -> np.ndarray:
        """A row of values for each row, in the user's terms. They are not finite for a failure."""
        if len(self.signs) == 1:
            return self.sign * self.rows.scores[:, 1:]
        failure = (math.nan,) * len(self.signs)
        values = [self.outcome(row).values or failure for row in range(len(self.rows.genes))]
        return np.reshape(values, (-1, len(self.signs)))

    def solution(self, row: int) -> Any:
        details = self._details.get(int(self.rows.facts[row, SERIAL]))
        return self.space.decode(self.rows.genes[row], details and details.exact)

    def __iter__(self) -> Iterator[tuple[Any, Outcome]]:
        return ((self.solution(row), self.outcome(row)) for row in range(len(self.rows.genes)))

    def replicates(self) -> list[list[int]]:
        """For each solution, its rows that did not fail."""
        rows = self.rows
        groups: dict[tuple, list[int]] = defaultdict(list)
        for row in np.flatnonzero(rows.scores[:, 0] > -math.inf).tolist():
            details = self._details.get(int(rows.facts[row, SERIAL]))
            groups[rows.genes[row].tobytes(), repr(details and details.exact)].append(row)
        return list(groups.values())

    def ranked(self) -> list[tuple[tuple[float, float], int]]:
        """The score and the first row of each solution, best first."""

        def score(group: list[int]) -> tuple[float, float]:
            scores = self.rows.scores[group]
            scores = mean_score(scores)[None] if self._averaged and group[1:] else scores
            return max(map(tuple, scores.tolist()))

        scored = ((score(group), group[0]) for group in self.replicates())
        return sorted(scored, key=lambda each: each[0], reverse=True)

    def top(self, k: int) -> list[tuple[Any, float]]:
        """The k best distinct solutions with their values, which are means under noise."""
        ranked = self.ranked()[:k] if k else []
        ranked = [each for each in ranked if each[0][0] == 0] or ranked
        return [(self.solution(row), self.sign * score[1]) for score, row in ranked]

    def table(self) -> "pd.DataFrame":
        rows = self.rows
        outcomes = [self.outcome(row) for row in range(len(rows.genes))]
        ours = measured_columns(outcomes, len(self.signs))
        ours["status"] = [*map(status_of, outcomes)]
        ours["reason"] = [each.reason or "" for each in outcomes]
        ours["seconds"] = rows.facts[:, SECONDS]
        ours["evaluation"] = rows.facts[:, EVALUATION].astype(int)
        if len(self.signs) > 1:
            members = {(each.genes.tobytes(), repr(each.outcome.exact)) for each in self.front}
            pairs = zip(rows.genes, outcomes, strict=True)
            ours["front"] = [(genes.tobytes(), repr(o.exact)) in members for genes, o in pairs]
        table = frame(self.space, rows.genes, outcomes, ours)
        table.attrs["kept"] = self.omission or "every evaluation"
        return table

    def front_table(self) -> "pd.DataFrame":
        genes = np.reshape([each.genes for each in self.front], (-1, len(self.space))).astype(int)
        outcomes = [each.outcome for each in self.front]
        return frame(self.space, genes, outcomes, measured_columns(outcomes, len(self.signs)))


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
