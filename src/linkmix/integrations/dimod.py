"""linkmix as a dimod sampler."""

from typing import Any

import numpy as np

from linkmix.api import solve
from linkmix.compiled import clock
from linkmix.errors import InputError, require, whole_number
from linkmix.problems.dimod_models import from_dimod
from linkmix.space.variables import is_number

dimod = require("dimod", "dimod")

_SWEEPS = 1000  # of a read without a limit, as in dwave-samplers' annealer
_LEAST_EVALUATIONS = 100_000


class LinkmixSampler(dimod.Sampler):  # type: ignore[name-defined]
    """Each read is the best solution of an independent run of `linkmix.solve`."""

    @property
    def parameters(self) -> dict[str, list]:
        return {name: [] for name in ("num_reads", "time_limit", "max_evaluations", "seed")}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def sample(
        self,
        bqm: Any,
        num_reads: int = 1,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        seed: int | None = None,
        **unknown: Any,
    ) -> Any:
        """`num_reads` samples, which share `time_limit` seconds. `max_evaluations` is for each."""
        self.remove_unknown_kwargs(**unknown)
        reads = _read(bqm, num_reads, time_limit, max_evaluations, seed)
        return dimod.SampleSet.from_samples_bqm(reads, bqm)

    def sample_cqm(
        self,
        cqm: Any,
        num_reads: int = 1,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        seed: int | None = None,
    ) -> Any:
        """`sample` for a constrained quadratic model over discrete variables."""
        reads = _read(cqm, num_reads, time_limit, max_evaluations, seed)
        return dimod.SampleSet.from_samples_cqm(reads, cqm)


def _read(
    model: Any, num_reads: int, time_limit: Any, max_evaluations: int | None, seed: int | None
) -> tuple[np.ndarray, list]:
    """A row of values for each read, and the labels of the columns."""
    started, labels = clock(), list(model.variables)
    count = whole_number("num_reads", num_reads, 1)
    if time_limit is not None and not (is_number(time_limit) and time_limit > 0):
        raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r:.80}")
    if not labels:
        return np.empty((count, 0), np.int8), labels
    problem = from_dimod(model)
    if time_limit is None and max_evaluations is None:
        max_evaluations = max(_SWEEPS * len(labels), _LEAST_EVALUATIONS)
    rng = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))
    rows = []
    for left in range(count, 0, -1):
        limits: dict[str, Any] = {"max_evaluations": max_evaluations}
        if time_limit is not None:
            limits["max_seconds"] = max((started + time_limit - clock()) / left, 1e-6)
        x = solve(problem, seed=int(rng.integers(2**32)), progress=False, **limits).x
        rows.append([x[label] for label in labels])
    return np.array(rows), labels
