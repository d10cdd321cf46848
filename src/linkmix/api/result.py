"""What a run returns."""

from dataclasses import dataclass, field
from typing import Any

from linkmix.engine.ledger import Improvement


@dataclass
class Result:
    """The best solution found, with SciPy's names."""

    x: Any  # an int64 array, or a dict for a named space; None before the first evaluation
    fun: float
    nfev: int
    success: bool  # x is feasible, has a value, and reaches the target if one was given
    message: str
    maxcv: float  # the largest constraint violation at x
    seed: int
    seconds: float  # without compilation
    failures: int  # evaluations that gave NaN, or failed and were skipped
    history: list[Improvement] = field(repr=False)
    linkage: Any = field(repr=False)
