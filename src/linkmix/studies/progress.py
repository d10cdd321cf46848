"""How far a study has got, and how long the rest will take."""

import math
import statistics
import time
from collections.abc import Sequence
from datetime import timedelta

from linkmix.api.progress import ProgressDisplay
from linkmix.studies.state import CellState


class StudyProgress:
    """Shows how many of a study's cells are done, and estimates the time left."""

    def __init__(self, states: Sequence[CellState], time_limit: float) -> None:
        self._works, self._time_limit = states, time_limit
        self._start, self._display = time.monotonic(), ProgressDisplay()
        self._stored = sum(state.spent for state in states)

    def tick(self) -> None:
        if not self._display.due:
            return
        elapsed = time.monotonic() - self._start
        done = sum(state.result is not None for state in self._works)
        left = max(min(self._seconds_left(elapsed), self._time_limit - elapsed), 0)
        text = f"{done} of {len(self._works)} points done, {_duration(left)} left"
        self._display.show(text, elapsed / (elapsed + left))

    def _seconds_left(self, elapsed: float) -> float:
        """The forecast cost of the remaining runs, at the pace of the workers so far."""
        costs = {state: state.cost() for state in self._works}
        usual = statistics.fmean([cost for cost in costs.values() if cost] or [0])
        left = sum(
            max((usual if cost is None else cost) - state.spent, 0) for state, cost in costs.items()
        )
        spent = sum(state.spent for state in self._works) - self._stored
        return left * elapsed / spent if spent > 0 else math.inf

    def close(self) -> None:
        self._display.close()


def _duration(seconds: float) -> str:
    return (
        f"about {timedelta(seconds=round(seconds))}" if seconds < 30 * 86_400 else "weeks or more"
    )
