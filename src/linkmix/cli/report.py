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
_SHOWN_OF_FRONT = 30


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Send all that is printed inside to standard error, also from C or a worker process."""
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
    return f"{problem.name} ({form}{problem.aim}, {problem.length:,} variables)"


def as_text(problem: "Problem", algorithm: str, result: "Result") -> str:
    several = len(problem.signs) > 1
    rows = {
        "problem": describe(problem),
        "algorithm": f"{algorithm}, seed {result.seed}",
        "best value": None if several else f"{result.fun:.16g}",
        "violation": f"{result.maxcv:g}" if result.maxcv else None,
        "evaluations": f"{result.nfev:,} in {result.seconds:.3g} s",
        "stopped": result.message,
        "solution": None if several or result.x is None else _solution(result.x),
        "front": _front(result) if several else None,
    }
    return aligned(rows)


def aligned(rows: dict[str, str | None]) -> str:
    """Each text that is not empty, beside its name."""
    indent = "\n" + " " * 13
    return "\n".join(
        f"{name:13}" + text.replace("\n", indent) for name, text in rows.items() if text
    )


def _front(result: Any) -> str:
    from linkmix.api.markup import text

    count = len(result.fun)
    step = -(-count // _SHOWN_OF_FRONT) or 1
    lines = [f"{text(result.fun[i]):20} {text(result.x[i])}" for i in range(0, count, step)]
    return "\n".join([f"{count:,} solutions" + " (--json has them all)" * (step > 1), *lines])


def _solution(x: Any) -> str:
    if isinstance(x, dict):
        return "\n".join(f"{name} = {value!r}" for name, value in x.items())
    text = ("" if x.max() < 10 else " ").join(map(str, x[:_SHOWN]))
    more = f"\n... ({len(x) - _SHOWN:,} more in --json)" if len(x) > _SHOWN else ""
    return textwrap.fill(text, 64) + more


def as_json(problem: "Problem", algorithm: str, result: "Result") -> str:
    return json.dumps(plain(record(problem, result) | {"algorithm": algorithm}), default=str)


def record(problem: "Problem", result: "Result") -> dict[str, Any]:
    names = "x", "fun", "maxcv", "nfev", "success", "message", "seed", "seconds", "failures"
    about = {"problem": problem.name, "format": problem.format, "direction": problem.direction}
    return {name: getattr(result, name) for name in names} | about


def plain(thing: Any) -> Any:
    """The same in the types of JSON, which has neither NaN nor infinity."""
    if hasattr(thing, "tolist"):
        return thing.tolist() if thing.dtype.kind == "i" else plain(thing.tolist())
    if isinstance(thing, dict):
        return {name: plain(each) for name, each in thing.items()}
    if isinstance(thing, list | tuple):
        return [*map(plain, thing)]
    if isinstance(thing, float) and not math.isfinite(thing):
        return None if math.isnan(thing) else str(thing)
    return thing
