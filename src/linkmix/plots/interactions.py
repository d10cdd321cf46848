"""Which variables interact, as a matrix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from linkmix.plots.style import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from linkmix.algorithms.auto import Interactions

_MAX_SHOWN = 400  # variables; with more, a cell is smaller than a pixel
_MAX_LABELS = 40


def plot_interactions(
    linkage: "Interactions", axes: "Axes", names: Sequence[Any] | None = None
) -> None:
    """Draw the strength of each pair, with variables that interact placed side by side."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    shown = _most_involved(linkage)
    matrix = linkage.matrix(shown)
    if len(shown) > 2 and matrix.any():
        closeness = np.sqrt(matrix / matrix.max())
        distances = squareform(1.0 - closeness, checks=False)
        order = hierarchy.leaves_list(
            hierarchy.linkage(distances, "average", optimal_ordering=True)
        )
        shown, matrix = shown[order], matrix[np.ix_(order, order)]
    image = axes.imshow(
        matrix, cmap="Blues", vmin=0, vmax=matrix.max() or 1, interpolation="nearest"
    )
    label = "largest coefficient" if linkage.fit else "similarity in the linkage tree"
    axes.figure.colorbar(image, ax=axes, label=label, shrink=0.85)
    axes.grid(False)
    axes.spines[:].set_visible(True)
    labelled = shown.tolist() if len(shown) <= _MAX_LABELS else []
    labels = [plain(v if names is None else names[v]) for v in labelled]
    axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=6)
    axes.set_yticks(range(len(labels)), labels, fontsize=6)
    part = f"{len(shown)} of " if len(shown) < linkage.length else ""
    axes.set_xlabel(f"{part}{linkage.length} variables, grouped by interaction")
    axes.set_title(f"Interactions: {linkage.verdict}", fontsize=10)


def _most_involved(linkage: "Interactions") -> np.ndarray:
    """All variables, or those of the strongest interactions where there are too many."""
    if linkage.length <= _MAX_SHOWN:
        return np.arange(linkage.length)
    variables = dict.fromkeys(v for each in linkage.interactions for v in each.variables)
    return np.array(list(variables)[:_MAX_SHOWN] or range(_MAX_SHOWN))
