"""Which variables matter, what each value does, and which pairs interact."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from linkmix.api import Result
from linkmix.api.markup import text
from linkmix.explaining import Effect, Explanation
from linkmix.plots.style import new_figure, plain
from linkmix.space import Space

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_BARS = 15
_MAX_PANELS = 6
_MAX_VALUES = 24


def _label(name: object) -> str:
    return plain(text(name)[:30])


def _bars(axes: "Axes", sizes: dict[str, float]) -> None:
    largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:MAX_BARS]
    axes.barh(range(len(largest)), [sizes[name] for name in largest], height=0.6)
    axes.set_yticks(range(len(largest)), largest)
    axes.set_ylim(max(len(largest), 4) - 0.5, -0.5)
    axes.grid(False, axis="y")


def _name(variable: object, space: Space) -> str:
    return _label(variable if space.names else f"x{variable}")


def plot_importance(result: Result, axes: "Axes") -> None:
    """A bar for each of the most important variables."""
    shares, space = result.importance, result._evaluations.space
    pairs = shares.items() if isinstance(shares, dict) else enumerate(shares)
    _bars(axes, {_name(variable, space): share for variable, share in pairs})
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.set_title("Importance", fontsize=10)
    axes.set_xlabel(f"by a model that predicts {result.explained:.0%} of the variance")


def plot_interactions(result: Result, axes: "Axes") -> None:
    """A bar for each of the strongest interactions."""
    space, strongest = result._evaluations.space, result.interactions[:MAX_BARS]
    _bars(axes, {" & ".join(_name(v, space) for v in names): size for names, size in strongest})
    axes.set_title("Interactions", fontsize=10)
    axes.set_xlabel("strength")


def effects_figure(explanation: Explanation, space: Space) -> "Figure":
    """For the most important variables, the effect of each value."""
    effects: dict[object, list[Effect]] = defaultdict(list)
    for effect in explanation.effects:
        effects[effect.variable].append(effect)
    order = np.argsort(-explanation.importance, kind="stable").tolist()
    shown = [v for v in order if space.name_of(v) in effects][:_MAX_PANELS]
    columns = 2 if len(shown) == 4 else min(len(shown), 3)
    figure, grid = new_figure(-(-len(shown) // columns), columns, (10 / columns, 2.6), sharey=True)
    for axes, v in zip(grid.flat, shown, strict=False):
        own = effects[space.name_of(v)]
        if not space.ordered[v]:  # the largest effects, in falling order
            own = sorted(own, key=lambda each: -abs(each.effect))[:_MAX_VALUES]
            own.sort(key=lambda each: -each.effect)
        labels = [_label(f"{e.value:.3g}" if isinstance(e.value, float) else e.value) for e in own]
        axes.plot([each.effect for each in own], "o-" if space.ordered[v] else "o", markersize=4)
        upright = sum(map(len, labels)) < 90 / columns
        slanted = {} if upright else {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(own)), labels, **slanted)
        axes.set_xlim(-0.5, len(own) - 0.5)
        axes.axhline(0, color="0.5", linewidth=0.6)
        axes.set_title(_name(space.name_of(v), space), fontsize=10)
    for axes in grid.flat[len(shown) :]:
        axes.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel("change in value")
    return figure
