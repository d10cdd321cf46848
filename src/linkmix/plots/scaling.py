"""How a study's population sizes, evaluations and times grow with the size of the problem."""

import math
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from linkmix.plots.style import line_styles, new_figure, plain, save

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from linkmix.studies import Results

MEASURES = {
    "population_size": "population size",
    "evaluations": "evaluations",
    "cpu_seconds": "CPU seconds",
    "value": "best value",
}
_FEW_SOLVED = 0.9


def plot_scaling(
    results: "Results",
    path: str | PathLike | None = None,
    algorithms: Sequence[str] | None = None,
    problems: Sequence[str] | None = None,
    measures: Sequence[str] | None = None,
    title: str | None = None,
) -> "Figure":
    """A row of log-log plots for each problem, with 95% intervals and fitted exponents."""
    algorithms, problems = algorithms or results.algorithms, problems or results.problems
    measures = measures or _telling(results)
    figure, grid = new_figure(len(problems), len(measures), (4.0, 3.0))
    styles = dict(zip(algorithms, line_styles(len(algorithms)), strict=True))
    for problem, row in zip(problems, grid, strict=True):
        for measure, axes in zip(measures, row, strict=True):
            _panel(axes, results, problem, measure, styles)
    handles = [grid[0, 0].plot([], [], **style)[0] for style in styles.values()]
    lines = math.ceil(len(algorithms) / (2 * len(measures)))
    names = [*map(plain, algorithms)]
    figure.legend(
        handles, names, loc="outside lower center", ncols=-(-len(names) // lines), frameon=False
    )
    figure.set_figheight(figure.get_figheight() + 0.3 * lines + 0.3)
    if title:
        figure.suptitle(plain(title))
    if path is not None:
        save(figure, path, dpi=110)
    return figure


def _telling(results: "Results") -> list[str]:
    measures = ["evaluations", "cpu_seconds"]
    if any(row.search for row in results.rows):
        measures.insert(0, "population_size")
    if any(row.runs and row.solved != row.runs and not row.search for row in results.rows):
        measures.append("value")
    return measures


def _panel(
    axes: "Axes", results: "Results", problem: str, measure: str, styles: dict[str, dict[str, Any]]
) -> None:
    sizes: set[int] = set()
    for algorithm, style in styles.items():
        if not (curve := results.curve(algorithm, problem, measure)):
            continue
        value, low, high = np.array([*curve.values()]).T
        axes.errorbar([*curve], value, np.nan_to_num([value - low, high - value]), **style)
        for size, point in curve.items():
            if results[algorithm, problem, size].success_rate.value < _FEW_SOLVED:
                axes.plot(size, point.value, **style, markerfacecolor="white", zorder=3)
        if len(curve) > 1 and measure != "value":
            exponent = results.exponent(algorithm, problem, measure).value
            axes.plot([], [], **style, label=f"$\\ell^{{{exponent:.1f}}}$")
        sizes |= curve.keys()
    axes.set(xlabel="problem size $\\ell$", ylabel=MEASURES[measure])
    axes.set_title(plain(problem), fontsize=10)
    if not sizes:
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, "no results", ha="center", color="0.4", transform=axes.transAxes)
        return
    axes.set(xscale="log", yscale="linear" if measure == "value" else "log")
    ticks = _spaced(sorted(sizes))
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.set_xticks([], minor=True)
    if measure != "value":
        _label_short_range(axes)
    if axes.get_legend_handles_labels()[0]:
        tight: dict = {"labelspacing": 0.3, "handlelength": 1.1, "handletextpad": 0.4}
        place: dict = {"loc": "upper left", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        axes.legend(fontsize=10, frameon=False, **tight, **place)


def _label_short_range(axes: "Axes") -> None:
    """Label an axis so short that powers of ten would give it one label, or none."""
    from matplotlib.ticker import LogLocator

    low, high = axes.get_ylim()
    if high < 100 * low:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 5 * low else "all"))
        axes.yaxis.set_major_formatter("{x:,.10g}")
        axes.tick_params(which="minor", labelleft=False)


def _spaced(sizes: list[int]) -> list[int]:
    """The sizes whose labels do not collide."""
    gap, kept = (sizes[-1] / sizes[0]) ** 0.1, [sizes[-1]]
    for size in reversed(sizes[:-1]):
        if size * gap <= kept[-1]:
            kept.append(size)
    return kept
