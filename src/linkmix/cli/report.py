"""A result, for people and for programs."""

import json
import math
import os
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linkmix.api import Result
    from linkmix.problems import Problem

_SHOWN = 2000  # variables; --json has them all


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """What an objective prints is no result, whether from Python, C or a worker process."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def describe(problem: "Problem") -> str:
    form = f"{problem.format} format, " if problem.format else ""
    return f"{problem.name} ({form}{problem.direction}imize, {problem.length:,} variables)"


def as_text(problem: "Problem", algorithm: str, result: "Result") -> str:
    rows = {
        "problem": describe(problem),
        "algorithm": f"{algorithm}, seed {result.seed}",
        "best value": f"{result.fun:.16g}",
        "violation": f"{result.maxcv:g}" if result.maxcv else None,
        "evaluations": f"{result.nfev:,} in {result.seconds:.3g} s",
        "stopped": result.message,
        "solution": None if result.x is None else _solution(result.x),
    }
    indent = "\n" + " " * 13
    return "\n".join(
        f"{name:13}" + text.replace("\n", indent) for name, text in rows.items() if text
    )


def _solution(x: Any) -> str:
    if isinstance(x, dict):
        return "\n".join(f"{name} = {value!r}" for name, value in x.items())
    text = ("" if x.max() < 10 else " ").join(map(str, x[:_SHOWN]))
    more = f"\n... ({len(x) - _SHOWN:,} more in --json)" if len(x) > _SHOWN else ""
    return textwrap.fill(text, 64) + more


def as_json(problem: "Problem", algorithm: str, result: "Result") -> str:
    record = {
        "x": result.x if isinstance(result.x, dict | None) else result.x.tolist(),
        "fun": _json_number(result.fun),
        "maxcv": _json_number(result.maxcv),
        **{
            name: getattr(result, name)
            for name in ("nfev", "success", "message", "seed", "seconds", "failures")
        },
        "problem": problem.name,
        "format": problem.format,
        "direction": problem.direction,
        "algorithm": algorithm,
    }
    return json.dumps(record, default=str)


def _json_number(number: float) -> float | str | None:
    """JSON has neither NaN nor infinity."""
    return number if math.isfinite(number) else None if math.isnan(number) else str(number)
