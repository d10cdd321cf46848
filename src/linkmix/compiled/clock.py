"""A clock that stands still while Numba compiles or loads code."""

import threading
from time import perf_counter

from linkmix.compiled.numba_internals import COMPILER_LOCK, Event, Listener, register


class _CompileTimer(Listener):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._depth = 0
        self._since = 0.0
        self._total = 0.0

    def on_start(self, _: Event) -> None:
        with self._lock:
            if self._depth == 0:
                self._since = perf_counter()
            self._depth += 1

    def on_end(self, _: Event) -> None:
        with self._lock:
            self._depth = max(self._depth - 1, 0)
            if self._depth == 0 and self._since:
                self._total += perf_counter() - self._since

    def read(self) -> float:
        """Seconds from an arbitrary origin, without the time spent on compilation."""
        return (self._since if self._depth else perf_counter()) - self._total


_timer = _CompileTimer()
register(COMPILER_LOCK, _timer)
clock = _timer.read
