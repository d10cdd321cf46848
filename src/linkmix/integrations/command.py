"""An external program as the objective: it is given a solution, and prints a number."""

import json
import math
import os
import platform
import shlex
import sys
import threading
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any, Self

import numpy as np

from linkmix.errors import InputError, one_of
from linkmix.integrations.placeholders import Template
from linkmix.objective import BrokenObjectiveError, Unskippable, failure
from linkmix.space import Space, SpaceLike

# So many failures at the start mean a broken program, and not just a region of invalid solutions.
EARLY_CALLS = 100
MEASURES = "number", "bytes", "seconds"
SUPERVISOR = Path(__file__).with_name("supervisor.py")


class StoppedError(InterruptedError, Unskippable):
    """A call was killed from outside."""


class Command:
    """A program to call once for each solution, without a shell, from any number of threads.

    The solution fills the command's `{name}` placeholders, and is JSON on its standard input.
    `measure` says what the value is: the last "number" printed, the "bytes" printed, or "seconds".
    A call that fails, prints no number or passes `timeout` seconds gives NaN. If the first hundred
    calls all do, the last of them raises InputError with the program's error output.
    """

    def __init__(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        timeout: float | None = None,
        measure: str = "number",
        space: SpaceLike | None = None,
        objectives: int = 1,
    ) -> None:
        """A run supplies its own `space`, unless another function stands between it and this.

        With several `objectives`, the last line has a number for each, between spaces or commas.
        """
        if objectives > 1 and measure != "number":
            raise InputError(f"measuring {measure} gives one objective, not {objectives}")
        self.objectives = objectives
        self.arguments, self.measure = _split(command), one_of("measure", measure, MEASURES)
        self._template: Template | None = None
        if space is not None:
            self.use_space(Space(space))
        if timeout is not None and not timeout > 0:
            raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
        self.timeout = None if timeout is None else min(float(timeout), threading.TIMEOUT_MAX / 2)
        self.__name__ = shlex.join(self.arguments)
        self.last_failure: str | None = None
        self._lock = threading.Lock()
        self._calls = self._early_failures = 0
        self._has_worked = False
        self._idle: list[Popen] = []
        self._supervisors: list[Popen] = []
        self._finalizer = weakref.finalize(self, _stop, self._supervisors)

    def use_space(self, space: Space) -> None:
        """Learn the names of all variables, since a solution holds only the active ones."""
        self._template = Template.for_space(self.arguments, space)

    def __call__(self, x: Any) -> Any:
        text = json.dumps(x, default=_plain)
        template = self._template or Template(self.arguments, x if isinstance(x, Mapping) else ())
        arguments = template.fill(x)
        with self._lock:
            if not self._finalizer.alive:
                raise BrokenObjectiveError(f"the command {self.__name__!r} is closed")
            # Counted as they start, since in parallel the failures tend to come back first.
            self._calls += 1
            early = self._calls <= EARLY_CALLS
            supervisor = self._idle.pop() if self._idle else self._new_supervisor()
        reply = self._ask(supervisor, arguments, text)
        if "cannot_start" in reply:
            raise BrokenObjectiveError(f"cannot start {arguments[0]!r}: {reply['cannot_start']}")
        numbers = _last_numbers(reply["output"], self.objectives)
        reply["number"] = math.nan if any(map(math.isnan, numbers)) else numbers[0]
        value = float(reply[self.measure]) if reply["status"] == 0 else math.nan
        with self._lock:
            if math.isnan(value):
                self.last_failure = self._describe(reply)
                self._early_failures += early
                value = failure(f"the program {self.last_failure}")[0]
            else:
                self._has_worked = True
        if self._early_failures == EARLY_CALLS:
            self.check()
        return value if self.objectives == 1 or math.isnan(value) else numbers

    def check(self) -> None:
        """Raise InputError if calls were made and none has given a number."""
        if self.last_failure and not self._has_worked:
            raise BrokenObjectiveError(
                f"every call of {self.__name__!r} failed; the last {self.last_failure}"
            )

    def close(self) -> None:
        """Kill the running calls, with all that they started, and refuse further ones."""
        with self._lock:
            self._finalizer()

    check_calls = check  # what a run calls if it ends without any value
    stop_calls = close  # what a run calls on the copies that it sent to a cluster

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple:
        if (self.measure, self.objectives) == ("number", 1) and not (
            self._template and self._template.used
        ):
            return type(self), (self.arguments, self.timeout)  # as stored fingerprints know it
        settings = self.arguments, self.timeout, self.measure, None, self.objectives
        return type(self), settings, {"_template": self._template}

    def _new_supervisor(self) -> Popen:
        # In a session of its own, it survives a signal to our process group and can clean up.
        supervisor = Popen(
            [sys.executable, "-I", "-S", SUPERVISOR],
            stdin=PIPE,
            stdout=PIPE,
            text=True,
            start_new_session=True,
        )
        self._supervisors.append(supervisor)
        return supervisor

    def _ask(self, supervisor: Popen, arguments: list[str], text: str) -> dict[str, Any]:
        assert supervisor.stdout
        place = {"cwd": os.getcwd(), "env": dict(os.environ)}
        request = {"arguments": arguments, "text": text, "timeout": self.timeout, **place}
        try:
            print(json.dumps(request), file=supervisor.stdin, flush=True)
            reply = json.loads(supervisor.stdout.readline())
        except BaseException as error:
            _stop([supervisor])
            if isinstance(error, OSError | ValueError):
                # Not NaN: the solution is not to blame, and a journal would keep the verdict.
                raise StoppedError(f"a call of {self.__name__!r} was stopped") from None
            raise
        self._idle.append(supervisor)
        return reply

    def _describe(self, reply: dict[str, Any]) -> str:
        status = reply["status"]
        if status is None:
            cause = f"ran past the time limit of {self.timeout:g} s"
        elif status == 0:
            wanted = "a number" if self.objectives == 1 else f"{self.objectives} numbers"
            cause = f"did not end its output with {wanted}: {reply['output'].strip()[-200:]!r}"
        else:
            cause = f"exited with status {status}" if status > 0 else f"died of signal {-status}"
        errors = reply["errors"].strip()[-1000:]
        return f"{cause}; error output: {errors!r}" if errors else cause


def _split(command: str | Sequence[str | os.PathLike[str]]) -> list[str]:
    try:
        if not isinstance(command, str):
            words = list(map(os.fsdecode, command))
        elif platform.system() == "Windows":  # where a backslash is part of a path
            import mslex

            words = mslex.split(command, like_cmd=False, check=False, ucrt=True)
        else:
            words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot split the command {command!r}: {error}") from None
    if not words or "\0" in "".join(words):
        raise InputError(f"the command must name a program, not {command!r}")
    return words


def _plain(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise BrokenObjectiveError(f"a command's choices must fit in JSON, and {value!r:.80} does not")


def _last_numbers(output: str, count: int) -> list[float]:
    words = output.strip().rpartition("\n")[2].replace(",", " , ").split()
    words = [word for word in words if word != "," or count == 1]
    try:
        return [*map(float, words)] if len(words) == count else [math.nan]
    except ValueError:
        return [math.nan]


def _stop(supervisors: list[Popen]) -> None:
    for supervisor in supervisors:
        if sys.platform != "win32":
            supervisor.terminate()  # A forked copy of this process may hold the pipe open.
        with suppress(OSError):
            supervisor.stdin.close()  # type: ignore[union-attr]
    for supervisor in supervisors:
        supervisor.wait()
        supervisor.stdout.close()  # type: ignore[union-attr]
