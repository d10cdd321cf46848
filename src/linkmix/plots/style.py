"""One look for all figures, without pyplot and without changing Matplotlib's settings."""

from itertools import cycle, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linkmix.errors import InputError, one_of
from linkmix.writing import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = (".png", ".pdf", ".svg")
# Okabe and Ito's colours stay apart for colour-blind readers; the markers do so in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (4.4, 3.2), **sharing: Any
) -> tuple["Figure", Any]:
    """A figure and its 2-D array of axes, each `size` inches."""
    from matplotlib.figure import Figure

    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **sharing)
    for axes in grid.flat:
        _dress(axes)
    return figure, grid


def _dress(axes: "Axes") -> None:
    axes.set_prop_cycle(color=COLOURS)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.tick_params(which="both", labelsize=9)


def line_styles(count: int) -> list[dict[str, Any]]:
    """Keywords of `plot` or `errorbar` for this many series."""
    pairs = islice(zip(cycle(COLOURS), cycle(MARKERS)), count)
    return [{"color": c, "marker": m, "markersize": 4, "linewidth": 1.3} for c, m in pairs]


def plain(text: object) -> str:
    """A user's text for a label: never mathtext, and not hidden from a legend by an underscore."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def check_path(path: str | PathLike, formats: tuple[str, ...] = FORMATS) -> Path:
    """Refuse a path that `save` could not write, before the work that the figure shows."""
    path = Path(path)
    one_of(f"extension of the figure {str(path)!r}:", path.suffix.lower(), formats)
    if not path.parent.is_dir():
        raise InputError(f"{path}: no such folder")
    return path


def save(figure: "Figure", path: str | PathLike, dpi: int = 130) -> None:
    with replacing(check_path(path)) as draft:
        figure.savefig(draft, dpi=dpi, format=Path(path).suffix[1:].lower())
