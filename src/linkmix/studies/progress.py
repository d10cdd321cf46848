"""How far a study has got: a bar on a terminal, and elsewhere a line now and then."""

import math
import statistics
import time
from collections.abc import Sequence
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from linkmix.studies.work import Work


class StudyProgress:
    def __init__(self, works: Sequence[Work], time_limit: float) -> None:
        self._works, self._time_limit = works, time_limit
        self._start, self._due = time.monotonic(), 1.0
        self._stored = sum(work.spent for work in works)
        console = Console(stderr=True)
        self._live = console.is_terminal or console.is_jupyter
        columns = BarColumn(), TextColumn("{task.description}")
        self._bar = Progress(
            *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False
        )
        self._task = self._bar.add_task("", total=1.0)

    def tick(self) -> None:
        elapsed = time.monotonic() - self._start
        if elapsed < self._due:
            return
        self._due = elapsed + (0.5 if self._live else min(2 * elapsed, 300))
        done = sum(work.result is not None for work in self._works)
        left = max(min(self._seconds_left(elapsed), self._time_limit - elapsed), 0)
        text = f"{done} of {len(self._works)} points done, {_duration(left)} left"
        if self._live:
            self._bar.start()
            share = elapsed / (elapsed + left)
            self._bar.update(self._task, description=text, completed=share, refresh=True)
        else:
            self._bar.console.print(text, highlight=False)

    def _seconds_left(self, elapsed: float) -> float:
        """The pace so far tells how much the workers add, and the overheads take."""
        costs = {work: work.cost() for work in self._works}
        usual = statistics.fmean([cost for cost in costs.values() if cost] or [0])
        left = sum(
            max((usual if cost is None else cost) - work.spent, 0) for work, cost in costs.items()
        )
        spent = sum(work.spent for work in self._works) - self._stored
        return left * elapsed / spent if spent > 0 else math.inf

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def _duration(seconds: float) -> str:
    return (
        f"about {timedelta(seconds=round(seconds))}" if seconds < 30 * 86_400 else "weeks or more"
    )
