"""The contract between the engine and whatever evaluates solutions."""

from typing import NamedTuple

import numpy as np

from linkmix.compiled import Floats, Genes, Indices, Ints, Kernel, Struct, struct
from linkmix.space import GENE


@struct
class Trial(Struct):
    """A solution to evaluate, the room to do it in, and the outcome in the user's terms."""

    x: Genes
    base: Genes  # the solution that x was made from
    changed: Indices  # the first `count` entries are where they differ
    count: int

    value: float
    violation: float  # summed over the constraints
    maxcv: float  # the largest of them
    residue: int  # as in `Outcome`
    seconds: float  # NaN where the evaluation was not timed
    constraints: Floats  # the values of a compiled constraint; those of others stay in Python
    measured: int  # how many of them there are
    failed: int  # the user's function raised an exception
    overdue: int  # it is time to return to Python and look at the clock

    argument: Ints  # the copy that a user's function receives
    term: int
    arity: int
    marks: Ints  # for each term, the last partial evaluation that visited it
    mark: int


def new_trial(length: int, terms: int = 0, constraints: int = 0) -> Trial:
    return Trial(
        x=np.zeros(length, GENE),
        base=np.zeros(length, GENE),
        changed=np.empty(length + 1, np.uint32),
        argument=np.empty(length, np.int64),
        seconds=np.nan,
        constraints=np.full(constraints, np.nan),
        marks=np.zeros(terms, np.int64),
    )


class Evaluator(NamedTuple):
    """`kernel(data, trial)` stores the outcome in the trial."""

    kernel: Kernel
    data: Struct
