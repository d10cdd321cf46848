"""A result as HTML, for notebooks and reports. Users' text is escaped, so it stays text."""

import math
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from linkmix.api.result import Result

_MAX_COLUMNS = 24  # variables; more are shown as one cell
_MAX_TEXT = 300


def text(value: Any) -> str:
    """A value or a solution, short enough to read."""
    if isinstance(value, float | np.floating):
        return f"{value:.6g}"
    if isinstance(value, dict):
        return ", ".join(f"{name} = {text(each)}" for name, each in value.items())
    if isinstance(value, np.ndarray):
        digits = value.dtype.kind == "i" and value.max(initial=0) < 10
        return ("" if digits else " ").join(map(text, value[: _MAX_TEXT + 1].tolist()))
    return str(value)


def table(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> str:
    def line(cells: Iterable[Any], tag: str) -> str:
        texts = (text(cell) for cell in cells)
        cut = (each[:_MAX_TEXT] + "…" * (len(each) > _MAX_TEXT) for each in texts)
        style = "text-align: left; overflow-wrap: anywhere"
        return (
            "<tr>" + "".join(f'<{tag} style="{style}">{escape(c)}</{tag}>' for c in cut) + "</tr>"
        )

    body = "".join(line(row, "td") for row in rows)
    return f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"


def summary(result: "Result") -> str:
    if np.ndim(result.fun):
        best = f"{len(result.x):,} solutions on the front"
    else:
        best = "No value yet" if math.isnan(result.fun) else f"Best value {result.fun:.10g}"
    return f"<p><b>{best}</b> after {result.nfev:,} evaluations: {escape(result.message)}.</p>"


def best_solutions(result: "Result", k: int) -> str:
    names, top = result._evaluations.space.names, result.top(k)
    if names is None or len(names) > _MAX_COLUMNS:
        return table(["value", "solution"], ((fun, x) for x, fun in top))
    return table(["value", *names], ([fun, *(x.get(name, "") for name in names)] for x, fun in top))


def most_important(result: "Result", k: int) -> str:
    """The variables that matter most, in words; empty if none shows an effect."""
    shares = result.importance
    pairs = (
        shares.items() if isinstance(shares, dict) else ((f"x{v}", s) for v, s in enumerate(shares))
    )
    ranked = sorted(pairs, key=lambda pair: -pair[1])[:k]
    return ", ".join(f"{name} {share:.0%}" for name, share in ranked if share >= 0.005)


def notebook_view(result: "Result") -> str:
    matters = most_important(result, 8)
    note = f"<p>What matters: {escape(matters)}.</p>" if matters else ""
    return summary(result) + best_solutions(result, 5) + note
