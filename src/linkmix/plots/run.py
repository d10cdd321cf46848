"""One run as a figure, or as a page that needs no other file."""

import base64
import io
from collections.abc import Callable
from functools import partial
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from linkmix.api import Result, markup
from linkmix.plots.explanation import MAX_BARS, effects_figure, plot_importance, plot_interactions
from linkmix.plots.linkage import plot_linkage, shows_linkage
from linkmix.plots.progress import front_figure, plot_convergence
from linkmix.plots.style import FORMATS, check_path, new_figure, plain, save
from linkmix.problems import Problem
from linkmix.writing import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RESULT_FORMATS = (*FORMATS, ".html")
_LEAST_EXPLAINED = 0.05  # below this share, a long run's rows are too few for its variables
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
img { max-width: 100% } div { overflow-x: auto } table { border-collapse: collapse }
th, td { padding: 0.25em 1.2em 0.25em 0; border-bottom: 1px solid #ddd }
"""


def plot_result(result: Result, path: str | PathLike, problem: Problem | None = None) -> None:
    """Write a figure as PNG, PDF or SVG, or a report as HTML.

    The problem adds its name and its known optimum.
    """
    if check_path(path, RESULT_FORMATS).suffix.lower() == ".html":
        page = _report(result, problem)
        with replacing(path) as draft:
            Path(draft).write_text(page, encoding="utf-8")
        return
    if len(result._evaluations.signs) > 1:
        figure = front_figure(result)
    else:
        convergence = partial(plot_convergence, result, problem=problem)
        figure = _side_by_side([convergence, *_importance(result), *_linkage(result)])
    if problem is not None:
        figure.axes[0].set_title(plain(problem.name), fontsize=10)
    save(figure, path, dpi=150)


def _side_by_side(
    panels: list[Callable[["Axes"], None]], size: tuple[float, float] = (5, 4.4)
) -> "Figure":
    figure, [row] = new_figure(1, len(panels), size)
    for panel, axes in zip(panels, row, strict=True):
        panel(axes)
    return figure


def _importance(result: Result) -> list[Callable[["Axes"], None]]:
    """The panel of importance, if there is something to show."""
    unfounded = result._evaluations.omission and result.explained < _LEAST_EXPLAINED
    shown = markup.most_important(result, 1) and not unfounded
    return [partial(plot_importance, result)] if shown else []


def _linkage(result: Result) -> list[Callable[["Axes"], None]]:
    """The panel of what the search learned or, failing that, of what the evaluations show."""
    if shows_linkage(result.linkage):
        return [partial(plot_linkage, result.linkage)]
    return [partial(plot_interactions, result)] if result.interactions else []


def _for_bars(count: int) -> tuple[float, float]:
    return 7, 1 + 0.25 * min(max(count, 4), MAX_BARS)


def _image(figure: "Figure", description: str) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return f'<img alt="{description}" src="{source}">'


def _report(result: Result, problem: Problem | None) -> str:
    title, space = escape(problem.name if problem else "linkmix"), result._evaluations.space
    if several := len(result._evaluations.signs) > 1:
        history = front_figure(result)
    else:
        history = _side_by_side([partial(plot_convergence, result, problem=problem)], (10, 3))
    sections = {
        "Best solutions": f"<div>{markup.best_solutions(result, 10)}</div>",
        "History": _image(history, "The values that were measured"),
        "Importance": "<p>The evaluations show no variable's effect yet.</p>",
        "Linkage": "<p>The evaluations show no interaction between variables yet.</p>",
    }
    if panels := _importance(result):
        parts = [
            _image(
                _side_by_side(panels, _for_bars(len(space))),
                escape(markup.most_important(result, 8)),
            )
        ]
        for i, explanation in enumerate(result._explanations):
            if explanation.effects:
                which = f"value_{i}" if several else "value"
                parts.append(f"<p>How a good solution's {which} changes with each setting:</p>")
                parts.append(_image(effects_figure(explanation, space), "The effect of each value"))
        sections["Importance"] = "".join(parts)
    if panels := _linkage(result):
        size = (7, 5) if shows_linkage(result.linkage) else _for_bars(len(result.interactions))
        sections["Linkage"] = _image(_side_by_side(panels, size), "Which variables interact")
    body = "".join(f"<h2>{name}</h2>{content}" for name, content in sections.items())
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{title}</title><style>{_STYLE}</style>"
        f"<h1>{title}</h1>{markup.summary(result)}{body}</html>"
    )
