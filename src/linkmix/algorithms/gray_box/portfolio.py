"""Several methods that take turns. Work is counted and not timed, so that a seed repeats a run."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from linkmix.engine import Population, Run, Search, evaluate
from linkmix.engine.jobs import run_lanes

T = TypeVar("T")
# A search that also yields numbers: the nanoseconds that its latest work took, by estimate.
Steps = Generator[Any, Any, T]

_LEADER = 4  # times its share, for the method that found the best solution
_TIRED = 8
_USUAL_TRIAL, _SLOW_TRIAL = 15, 20_000  # nanoseconds


@dataclass
class Method:
    """`steps` returns a proof, which ends the run, or None if it has nothing more to offer."""

    steps: Steps[str | None]
    share: float = 1.0
    used: float = 0.0  # work for each unit of the share; a late start is an initial debt
    head_start: float = 0.0  # work for which it goes alone, as long as nothing is feasible
    cheap: bool = False  # whether its trials take so little work that they can be counted instead


def take_turns(run: Run, methods: list[Method]) -> Search[str | None]:
    leader, idle, work, values = None, incumbent(run), 1.0, int(run.sizes.sum()) - run.length
    while methods:
        method, before = min(methods, key=lambda each: each.used), run.best.score
        if before[0] < 0:
            method = next((each for each in methods if each.head_start > 0), method)
        try:
            request = next(method.steps)
            while not isinstance(request, int | float):
                request = method.steps.send((yield request))
        except StopIteration as stop:
            if stop.value:
                return stop.value
            methods.remove(method)
            continue
        if run.best.score > before:
            leader = method
        if before[0] < 0 < method.head_start:
            method.head_start -= request
        else:
            method.used += request / method.share / (_LEADER if method is leader else 1)
        work += request
        if not all(each.cheap for each in methods):
            set_patience(
                run, _USUAL_TRIAL / min(work / max(run.evaluations, 1), _SLOW_TRIAL), values
            )
        yield from run_lanes(idle)  # lets the engine look at the clock
    return None


def set_patience(run: Run, speed: float, size: int) -> None:
    """The stall rule counts trials in proportion to the size. Ours may be far quicker or slower."""
    run.stretch_patience(speed * (500 / max(size, 1)) ** (2 / 3))


def tiring(steps: Steps[T], early: float) -> Steps[T]:
    """The same steps, of whose work all but so much at the start counts several times."""
    answer = None
    while True:
        try:
            request = steps.send(answer)
        except StopIteration as stop:
            return stop.value
        if isinstance(request, int | float):
            early -= request
            request *= 1 if early > 0 else _TIRED
        answer = yield request


def incumbent(run: Run) -> Population:
    return Population.of(run.best)


def offer(run: Run, x: np.ndarray) -> Steps[bool]:
    """Evaluate a solution. Return whether it is feasible, and obeys the rules without repair."""
    scored = yield from evaluate(x[None])
    yield 20_000 + 2 * len(run.terms.variables if run.terms else x)
    return bool(scored.scores[0, 0] == 0 and (scored.solutions == x).all())
