"""What algorithms ask of the engine. Each of these is used with `yield from`."""

from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

import numpy as np

from linkmix.compiled import Kernel, Struct
from linkmix.engine.lane import Job
from linkmix.engine.population import Population, Score
from linkmix.space import GENE

T = TypeVar("T")
# A coroutine that yields jobs, or coroutines to run beside each other, and returns a T.
Search = Generator[Job | list | Callable, Any, T]


def evaluate(solutions: Any) -> Search[Population]:
    """Score solutions, one a row."""
    return run_lanes(solutions)


def evaluate_one(x: np.ndarray) -> Search[Score]:
    scores = np.empty((1, 2))
    yield Job(solutions=np.array(x, GENE, ndmin=2), scores=scores)
    return scores.item(0), scores.item(1)


def together(searches: Iterable[Search[T]]) -> Search[list[T]]:
    """Run coroutines at once, or in turn where one trial is in flight. Return their results."""
    return (yield list(searches))


def in_every_slot(endless: Callable[[], Search[None]]) -> Search[None]:
    """Keep one endless coroutine going for each trial that may be in flight, also as that grows."""
    yield endless


def run_lanes(
    start: Population | np.ndarray,
    propose: Kernel | None = None,
    settings: Struct | None = None,
    room: int = 0,
    tally: np.ndarray | None = None,
) -> Search[Population]:
    """Take a copy of each solution through the kernel's trials; bare rows are scored first."""
    scored = isinstance(start, Population)
    solutions = np.array(
        start.solutions if isinstance(start, Population) else start, GENE, order="C"
    )
    scores = start.scores.copy() if isinstance(start, Population) else np.empty((len(start), 2))
    job = Job(solutions=solutions, scores=scores, scored=scored, room=room)
    if propose is not None and settings is not None:
        job.propose, job.settings = propose.address, settings
    if tally is not None:
        job.tallied, job.tally = True, tally
    if len(solutions):
        yield job
    return Population(solutions, scores)
