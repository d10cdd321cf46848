"""How a run went: its values in their order, or its front."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from linkmix.api import Result
from linkmix.history.log import EVALUATION
from linkmix.plots.style import COLOURS, new_figure
from linkmix.problems import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_DOTS, _MAX_LINES = 2000, 200
_MAX_PAIRED = 4  # objectives
_DOTS: dict = {"color": "0.7", "markersize": 2.5, "linestyle": "", "marker": "o", "zorder": 1}


def plot_convergence(result: Result, axes: "Axes", problem: Problem | None = None) -> None:
    """The best value against the number of evaluations, over a dot for each one."""
    counts = [each.evaluations for each in result.history]
    values = np.array([each.value for each in result.history])
    rows = result._evaluations.rows
    if counts:
        marked = range(len(counts)) if len(counts) < 60 else []
        points = [*counts, result.nfev], [*values, values[-1]]
        axes.step(*points, "o-", where="post", markevery=list(marked), markersize=3)
    if result.nfev <= _MAX_DOTS:
        feasible = rows.select(np.flatnonzero(rows.scores[:, 0] == 0)[-_MAX_DOTS:])
        values = result._evaluations.sign * feasible.scores[:, 1]
        axes.plot(feasible.facts[:, EVALUATION], values, **_DOTS)
    else:
        axes.set_xscale("log")
    if not counts:
        axes.text(0.5, 0.5, "no value yet", ha="center", transform=axes.transAxes)
    axes.set(xlabel="evaluations", ylabel="best value")
    if problem and problem.optimum is not None and not problem.optimum_is_bound:
        axes.axhline(problem.optimum, color="0.4", ls="--", lw=0.8, label="optimum")
        axes.legend(frameon=False)


def front_figure(result: Result) -> "Figure":
    """The front over the other evaluations, for each pair of objectives if those are few."""
    evaluations, fun = result._evaluations, np.asarray(result.fun)
    others = evaluations.values()[evaluations.rows.scores[:, 0] == 0]
    others = others[:: len(others) // _MAX_DOTS + 1]
    labels = [f"value_{i} ({'max' if s > 0 else 'min'})" for i, s in enumerate(evaluations.signs)]
    if len(labels) > _MAX_PAIRED:
        return _parallel_coordinates(fun * evaluations.signs, labels)
    pairs = list(combinations(range(len(labels)), 2))
    columns = min(len(pairs), 3)
    figure, grid = new_figure(len(pairs) // columns, columns, (3.4, 3) if pairs[1:] else (6, 4.4))
    for axes, (i, j) in zip(grid.flat, pairs, strict=True):
        axes.plot(others[:, i], others[:, j], label="evaluated", **_DOTS)
        axes.plot(fun[:, i], fun[:, j], "o", color=COLOURS[0], markersize=4, label="front")
        axes.set(xlabel=labels[i], ylabel=labels[j])
    grid[0, 0].legend(frameon=False)
    return figure


def _parallel_coordinates(gains: np.ndarray, labels: list[str]) -> "Figure":
    from scipy.stats import rankdata

    figure, [[axes]] = new_figure(size=(9, 4.4))
    lines = rankdata(-gains, method="min", axis=0)[:: len(gains) // _MAX_LINES + 1]
    axes.plot(lines.T, color=COLOURS[0], linewidth=0.8, alpha=0.4)
    axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right")
    axes.set(ylabel="rank on the front, a line for each solution")
    axes.invert_yaxis()
    return figure
