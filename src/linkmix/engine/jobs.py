"""What algorithms ask of the engine. Each of these is used with `yield from`."""

from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

import numpy as np

from linkmix.compiled import Kernel, Struct
from linkmix.engine.lane import Job
from linkmix.engine.population import Population, Score
from linkmix.errors import InputError
from linkmix.space import GENE, Space

T = TypeVar("T")
# A coroutine that yields jobs, or coroutines to run beside each other, and returns a T.
Search = Generator[Job | list | Callable, Any, T]


def evaluate(solutions: Any) -> Search[Population]:
    """Score solutions, one a row. Those that break a rule come back repaired, or as failures."""
    return run_lanes(solutions)


def evaluate_one(x: np.ndarray) -> Search[Score]:
    """Score one solution. If it breaks a rule, its score is that of a failure."""
    scores = np.empty((1, 2))
    yield Job(solutions=as_genes([x]), scores=scores, fixed=True)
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
    check: Callable[[Space], None] | None = None,
) -> Search[Population]:
    """Take a copy of each solution through the kernel's trials; bare rows are scored first.

    `check` refuses settings with which the kernel would reach outside the space.
    """
    scored = isinstance(start, Population)
    solutions = as_genes(start.solutions if isinstance(start, Population) else start)
    scores = start.scores.copy() if isinstance(start, Population) else np.empty((len(start), 2))
    job = Job(solutions=solutions, scores=scores, scored=scored, room=room)
    vars(job)["check"] = check
    if propose is not None and settings is not None:
        job.propose, job.settings = propose.address, settings
    if tally is not None:
        job.tallied, job.tally = True, tally
    if len(solutions):
        yield job
    return Population(solutions, scores)


def as_genes(rows: Any) -> np.ndarray:
    """A copy of the rows in the genes' own type, which must hold their values."""
    given = np.asarray(rows)
    with np.errstate(invalid="ignore"):
        genes = given.astype(GENE, order="C")
    if given.size and (given.ndim != 2 or (given.dtype != GENE and (genes != given).any())):
        raise InputError(f"the algorithm must give rows of whole numbers, not {rows!r:.80}")
    return genes


def check_genes(rows: np.ndarray, space: Space, what: str) -> None:
    """Refuse solutions that are not of the space. Kernels would read and write outside arrays."""
    if rows.shape[1:] != space.sizes.shape:
        raise InputError(
            f"the algorithm's {what} must have {len(space)} genes, not {rows.shape[-1]}"
        )
    for row, v in np.argwhere((rows < 0) | (rows >= space.sizes))[:1]:
        raise InputError(
            f"the algorithm's {what} have {rows[row, v]} for variable {v}, "
            f"which takes 0 to {space.sizes[v] - 1}"
        )
