"""The figures of `linkmix reproduce 2015`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from linkmix.offline.measuring import ratio
from linkmix.plots.style import line_styles, new_figure, save
from linkmix.studies.paper2015.cases import LARGE, NAMES, RANDOM, CaseResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MODELS = {
    "online": "online trees",
    "offline": "offline tree",
    "pruned": "offline tree, pruned",
    "joint": "searched and pruned jointly",
}


def draw_figures(results: Sequence[CaseResult], folder: Path) -> None:
    """The paper's figure 1, and its analyses. The results of each problem come by rising size."""
    series = {kind: [each for each in results if each.kind == kind] for kind in NAMES}
    figure, grid = new_figure(1, len(RANDOM), (4.4, 3.6))
    for axes, kind in zip(grid.flat, RANDOM, strict=True):
        _evaluations(axes, series[kind])
    grid[0, 1].legend(frameon=False, fontsize=9, loc="lower right")
    save(figure, folder / "figure1.png")

    figure, grid = new_figure(1, 3, (3.7, 3.2))
    _overlap(grid[0, 0], [series[kind][-1] for kind in (*RANDOM, "trap")])
    _by_length(grid[0, 1], grid[0, 2], series)
    save(figure, folder / "analyses.png")


def _evaluations(axes: "Axes", sizes: list[CaseResult]) -> None:
    from matplotlib.ticker import LogLocator

    lengths = [each.length for each in sizes]
    for (model, label), style in zip(_MODELS.items(), line_styles(len(_MODELS)), strict=True):
        costs = [each.costs[model] for each in sizes]
        errors = [2 * cost.error for cost in costs]
        axes.errorbar(lengths, [cost.mean for cost in costs], errors, label=label, **style)
    title = f"{NAMES[sizes[0].kind]}, hardest instances"
    axes.set(title=title, xlabel="variables", ylabel="mean evaluations to the optimum")
    axes.set(yscale="log", xticks=lengths)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.tick_params(which="minor", labelleft=False)


def _overlap(axes: "Axes", results: list[CaseResult]) -> None:
    for each, style in zip(results, line_styles(len(results)), strict=True):
        label = f"{NAMES[each.kind]} {each.length}" + (" (blocks)" * (each.kind == "trap"))
        for shares, line, name in ((each.overlap, "-", label), (each.overlap_large, ":", None)):
            percent = [100 * share for share in shares]
            axes.plot(range(1, len(shares) + 1), percent, line, label=name, **style)
    axes.plot([], [], ":", color="0.3", label=f"with n = {LARGE}")
    axes.set(xlabel="generation", ylabel="offline sets in the online tree (%)", ylim=(0, 103))
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.legend(frameon=False, fontsize=8, loc="center right", bbox_to_anchor=(1, 0.55))


def _by_length(kept: "Axes", half: "Axes", series: dict[str, list[CaseResult]]) -> None:
    for (kind, sizes), style in zip(series.items(), line_styles(len(series)), strict=True):
        lengths = [each.length for each in sizes]
        shares = [100 * len(each.staged.sets) / len(each.staged.tree) for each in sizes]
        kept.plot(lengths, shares, label=NAMES[kind], **style)
        gains, errors = zip(*(ratio(each.online, each.half) for each in sizes), strict=True)
        half.errorbar(lengths, gains, [2 * error for error in errors], elinewidth=0.7, **style)
    kept.set(xlabel="variables", ylabel="sets that pruning keeps (%)", ylim=(0, 103))
    kept.legend(frameon=False, fontsize=8, loc="upper left")
    half.axhline(1, color="0.3", linewidth=0.8)
    half.set(xlabel="variables", ylabel="gain from a random half")
