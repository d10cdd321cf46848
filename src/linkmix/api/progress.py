"""A progress bar on standard error, once a run has lasted a second."""

import math
import sys
from typing import Any

from linkmix.engine.ledger import NO_LIMIT, Ledger


def wanted(setting: bool | None) -> bool:
    return (sys.stderr.isatty() or "ipykernel" in sys.modules) if setting is None else setting


class ProgressBar:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._due = 1.0
        self._bar: Any = None

    def tick(self) -> None:
        ledger = self._ledger
        if ledger.seconds < self._due:
            return
        self._due = ledger.seconds + 0.1
        if self._bar is None:
            self._start()
        count, limits = ledger.gate.evaluations, ledger.limits
        bounded = limits.evaluations < NO_LIMIT / 2 or limits.seconds < math.inf
        self._bar.update(
            0,
            description=f"best {ledger.value:.10g} after {count:,} evaluations",
            total=1.0 if bounded else None,
            completed=max(count / limits.evaluations, ledger.seconds / max(limits.seconds, 1)),
            refresh=True,
        )

    def _start(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self._bar = Progress(
            console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
        )
        self._bar.add_task("", total=None)
        self._bar.start()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
