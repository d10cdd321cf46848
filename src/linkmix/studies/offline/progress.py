"""How far learning has got: a bar on a terminal, and elsewhere a line for each stage."""

import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn


class StageProgress:
    """Call it with the share of the budget that is spent, and with what is going on."""

    def __init__(self) -> None:
        self.subject = ""
        self._due, self._shown = time.monotonic() + 1, ""
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
        self._console = Console(stderr=True)
        self._bar = Progress(
            *columns,
            console=self._console,
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=1.0)

    def __call__(self, used: float, activity: str) -> None:
        if time.monotonic() < self._due:
            return
        self._due, text = time.monotonic() + 0.2, self.subject + activity
        if self._console.is_terminal or self._console.is_jupyter:
            self._bar.start()
            self._bar.update(self._task, description=text, completed=used, refresh=True)
        elif text != self._shown:
            self._console.out(f"{text} ({used:.0%} spent)" if used else text, highlight=False)
        self._shown = text

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
