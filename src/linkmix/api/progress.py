"""The progress display of runs, studies and offline learning, on standard error."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

from linkmix.engine.ledger import NO_LIMIT, Ledger

_QUIET_SECONDS = 1.0  # work that is shorter shows nothing
_REDRAW_SECONDS = 0.2
_LONGEST_SILENCE = 300  # seconds between two lines of a log


def wanted(setting: bool | None) -> bool:
    """The user's setting or, without one, whether somebody is watching."""
    return (sys.stderr.isatty() or "ipykernel" in sys.modules) if setting is None else setting


class ProgressDisplay:
    """A bar on a terminal, one changing line in a notebook, and elsewhere a line now and then."""

    def __init__(self, clock: Callable[[], float] | None = None) -> None:
        """`clock` gives the seconds since the work began, by default on the wall."""
        start = time.monotonic()
        self._clock = clock or (lambda: time.monotonic() - start)
        self._next = _QUIET_SECONDS
        self._bar: Any = None
        self._notebook_line = ""

    @property
    def due(self) -> bool:
        """Whether it is time to call `show`. Callers ask first, to save composing the text."""
        return self._clock() >= self._next

    def show(self, text: str, share: float | None) -> None:
        """Show the text, and the share of the work that is done, if that is known."""
        elapsed, bar = self._clock(), self._bar or self._new_bar()
        self._next = elapsed + _REDRAW_SECONDS
        line = text if share is None else f"{text} ({min(share, 1):.0%})"
        if bar.console.is_jupyter:  # where rich would need ipywidgets
            self._rewrite(line)
        elif bar.console.is_terminal:
            bar.start()
            total = None if share is None else 1.0
            bar.update(0, description=text, total=total, completed=share or 0, refresh=True)
        else:
            print(line, file=sys.stderr, flush=True)
            self._next = elapsed + min(2 * elapsed, _LONGEST_SILENCE)

    def _new_bar(self) -> Any:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
        )
        self._bar.add_task("", total=None)
        return self._bar

    def _rewrite(self, line: str) -> None:
        print(f"\r{line:{len(self._notebook_line)}}", end="", file=sys.stderr, flush=True)
        self._notebook_line = line

    def close(self) -> None:
        if self._notebook_line:
            self._rewrite("")
        if self._bar and self._bar.live.is_started:
            self._bar.stop()


class ProgressBar:
    """Shows a run's best value, and how much of its budget is spent."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._display = ProgressDisplay(lambda: ledger.seconds)

    def tick(self) -> None:
        if not self._display.due:
            return
        ledger = self._ledger
        count, limits = ledger.evaluations, ledger.limits
        bounded = limits.evaluations < NO_LIMIT / 2 or limits.seconds < math.inf
        share = max(count / limits.evaluations, ledger.seconds / max(limits.seconds, 1))
        text = f"best {ledger.value:.10g} after {count:,} evaluations"
        self._display.show(text, share if bounded else None)

    def close(self) -> None:
        self._display.close()
