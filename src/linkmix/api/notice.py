"""Telling the user when a slow run without a budget will stop."""

import math
import sys
from datetime import timedelta

from linkmix.engine.ledger import NO_LIMIT, Ledger

_TIMED = 0.5  # seconds, after which the pace is known
_LONG = 60  # seconds; a run that ends sooner needs no notice


class StopNotice:
    """Prints one line on standard error, as soon as the run turns out to be a long one."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._due = ledger, True

    def tick(self) -> None:
        ledger = self._ledger
        if not self._due or ledger.seconds < _TIMED or not ledger.evaluations or ledger.reason:
            return
        pace, count = ledger.seconds / ledger.evaluations, ledger.allowed
        ending = f"stalls, after {count:,} evaluations or more"
        if ledger.history.cache and ledger.space.volume < count:
            count = int(ledger.space.volume)
            ending = f"has tried all {count:,} solutions"
        if not math.isnan(ledger.limits.goal):
            ending = f"reaches the target or the known optimum, or else {ending}"
        if pace * count > _LONG and ledger.limits.patience < NO_LIMIT:
            self._due = False
            duration = timedelta(seconds=round(min(pace * count, 1e12)))
            print(
                f"linkmix: no budget was given, so this run goes on until it {ending} (about "
                f"{duration} at {pace:.2g} s each). To end sooner, set "
                "max_evaluations or max_seconds.",
                file=sys.stderr,
            )
