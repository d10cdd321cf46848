"""A result's linkage as a heat map, under the tree that orders its variables."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from linkmix.algorithms.auto import Interactions
from linkmix.linkage import Family, Tree
from linkmix.linkage.clustering import average_linkage, lay_out
from linkmix.plots.style import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_SHOWN = 400  # variables; with more, a cell is smaller than a pixel
_MAX_LABELS = 50


class _Picture(NamedTuple):
    variables: np.ndarray
    matrix: np.ndarray
    length: int
    title: str
    scale: str
    tree: tuple[np.ndarray, np.ndarray] | None = None  # the model's own, if all of it is shown


def shows_linkage(linkage: Family | Interactions | None) -> bool:
    """Whether some variables are linked, so that a plot would not be empty."""
    if linkage is None:
        return False
    matrix = _picture(replace(linkage, names=None)).matrix
    return bool(np.triu(matrix, 1).any())


def plot_linkage(
    linkage: Family | Interactions, axes: "Axes", names: Sequence[Any] | None = None
) -> None:
    """Draw how strongly each pair of variables is linked. `names` label the variables."""
    picture, names = _picture(replace(linkage, names=None)), names or linkage.names
    matrix, count = picture.matrix.astype(np.float32), len(picture.variables)
    np.fill_diagonal(matrix, 0)
    children, levels = picture.tree or average_linkage(matrix.copy())
    places = lay_out(children, count)[0][:count]
    order = np.argsort(places)
    image = axes.imshow(
        matrix[np.ix_(order, order)], "Blues", vmin=0, vmax=matrix.max() or 1, interpolation="none"
    )
    axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=picture.scale)
    axes.grid(False)
    axes.spines[:].set_visible(True)
    labelled = picture.variables[order].tolist() if count <= _MAX_LABELS else []
    labels = [plain(v if names is None else names[v])[:24] for v in labelled]
    size = min(8, 170 / count)
    axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=size)
    axes.set_yticks(range(len(labels)), labels, fontsize=size)
    part = f"{count} of " if count < picture.length else ""
    axes.set_xlabel(f"{part}{picture.length:,} variables, in the order of the tree")
    above = axes.inset_axes((0, 1.01, 1, 0.2), xlim=(-0.5, count - 0.5))
    _draw_tree(above, places, children, levels)
    above.set_title(picture.title, fontsize=10)


def _draw_tree(axes: "Axes", places: np.ndarray, children: np.ndarray, levels: np.ndarray) -> None:
    from matplotlib.collections import LineCollection

    heights = 1.05 - levels / (levels.max(initial=0) or 1)
    nodes, lines = [(place, 0.0) for place in places.tolist()], []
    for (left, right), height in zip(children.tolist(), heights.tolist(), strict=True):
        (a, below_a), (b, below_b) = nodes[left], nodes[right]
        lines.append([(a, below_a), (a, height), (b, height), (b, below_b)])
        nodes.append(((a + b) / 2, height))
    axes.add_collection(LineCollection(lines, colors="0.25", linewidths=0.6), autolim=False)
    axes.set_ylim(0, 1.1)
    axes.set_axis_off()


def _picture(linkage: Family | Interactions) -> _Picture:
    if isinstance(linkage, Interactions):
        if not linkage.fit and (family := linkage.given or linkage.mixed):
            return _picture(family)
        strongest = (each.variables for each in linkage.interactions)
        shown = _first_variables(strongest, linkage.length)
        title = f"Interactions: {linkage.verdict}"
        return _Picture(shown, linkage.matrix(shown), linkage.length, title, "largest coefficient")
    length = int(linkage.members.max(initial=0)) + 1
    if isinstance(linkage, Tree) and linkage.measure:
        whole = length <= _MAX_SHOWN
        shown = linkage.variables if whole else linkage.members[:_MAX_SHOWN].astype(int)
        tree = (linkage.children, linkage.levels) if whole else None
        return _Picture(shown, linkage.measure(shown), length, "Linkage tree", "similarity", tree)
    shown = _first_variables(linkage, length)
    return _Picture(shown, _shared_sets(linkage, shown), length, "Linkage", "sets in common")


def _first_variables(sets: Any, length: int) -> np.ndarray:
    """All variables, or those of the first sets where there are too many."""
    if length <= _MAX_SHOWN:
        return np.arange(length)
    variables = dict.fromkeys(v for each in islice(sets, 10 * _MAX_SHOWN) for v in each)
    return np.array(list(variables)[:_MAX_SHOWN] or range(_MAX_SHOWN))


def _shared_sets(family: Family, shown: np.ndarray) -> np.ndarray:
    from scipy import sparse

    bounds = np.concatenate([[0], np.cumsum(family.sizes)])
    entries = np.arange(bounds[-1]) + np.repeat(family.starts - bounds[:-1], family.sizes)
    shape = len(family), max(family.members.max(initial=0), shown.max()) + 1
    holds = sparse.csr_array((np.ones(len(entries)), family.members[entries], bounds), shape)
    holds = holds[:, shown]
    return (holds.T @ holds).toarray()
