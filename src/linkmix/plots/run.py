"""One run: its convergence, and what it learned about the variables."""

from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from linkmix.api import Result
from linkmix.plots.linkage import plot_linkage
from linkmix.plots.style import new_figure, plain, save
from linkmix.problems import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_result(result: Result, path: str | PathLike, problem: Problem | None = None) -> None:
    """Write a PNG, PDF or SVG file. The problem adds its name and its known optimum."""
    figure, [row] = new_figure(1, 1 if result.linkage is None else 2, size=(5, 4.4))
    plot_convergence(result, row[0])
    if problem is not None:
        row[0].set_title(plain(problem.name), fontsize=10)
        if problem.optimum is not None and not problem.optimum_is_bound:
            row[0].axhline(problem.optimum, color="0.4", ls="--", lw=0.8, label="optimum")
            row[0].legend(frameon=False)
    if result.linkage is not None:
        plot_linkage(result.linkage, row[1])
    save(figure, path, dpi=150)


def plot_convergence(result: Result, axes: "Axes") -> None:
    """The best value against the number of evaluations."""
    counts = [each.evaluations for each in result.history]
    values = np.array([each.value for each in result.history])
    if counts:
        marked = range(len(counts)) if len(counts) < 60 else []
        points = [*counts, result.nfev], [*values, values[-1]]
        axes.step(*points, "o-", where="post", markevery=list(marked), markersize=3)
    if result.nfev >= 100:
        axes.set_xscale("log")
    axes.set(xlabel="evaluations", ylabel="best value")
