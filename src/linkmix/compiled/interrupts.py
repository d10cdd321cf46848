"""Keeps Ctrl-C from being lost while Numba compiles or loads code.

LLVM calls back into Python, and Python drops an exception that is raised in such a callback or in
a finalizer. So signals wait for the start of the compiler's next pass, or for its end.
"""

import signal
import threading
from typing import Any

from linkmix.compiled.numba_internals import COMPILER_LOCK, COMPILER_PASS, Event, Listener, register

_SIGNALS = signal.SIGINT, signal.SIGTERM


class _HeldSignals(Listener):
    def __init__(self) -> None:
        self._depth = 0
        self._handlers: dict[int, Any] = {}
        self._arrived: list[tuple[Any, int]] = []

    def notify(self, event: Event) -> None:
        if threading.current_thread() is threading.main_thread():  # where handlers run
            super().notify(event)

    def on_start(self, event: Event) -> None:
        if event.kind == COMPILER_PASS:
            self._deliver()
            return
        if self._depth == 0:
            handlers = {number: signal.getsignal(number) for number in _SIGNALS}
            self._handlers = {number: each for number, each in handlers.items() if callable(each)}
            for number in self._handlers:
                signal.signal(number, self._hold)
        self._depth += 1

    def on_end(self, event: Event) -> None:
        if event.kind == COMPILER_LOCK and self._depth:
            self._depth -= 1
            if self._depth == 0:
                for number, handler in self._handlers.items():
                    signal.signal(number, handler)
                self._deliver()

    def _hold(self, number: int, _: Any) -> None:
        self._arrived.append((self._handlers[number], number))

    def _deliver(self) -> None:
        arrived, self._arrived = self._arrived, []
        for handler, number in arrived:
            handler(number, None)


def hold_signals_while_compiling() -> None:
    listener = _HeldSignals()
    register(COMPILER_LOCK, listener)
    register(COMPILER_PASS, listener)
