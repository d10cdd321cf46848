"""The six figures of Bosman and Thierens (2011), and one for the question of its section 6."""

from pathlib import Path

from linkmix.plots.scaling import plot_scaling
from linkmix.studies import Results
from linkmix.studies.paper2011.experiment import PARTIALLY, with_best_variants
from linkmix.studies.paper2011.variants import FIGURES, PARTIAL


def draw_figures(results: Results, folder: Path) -> None:
    results = with_best_variants(results)
    measures = ["population_size", "evaluations", "cpu_seconds"]
    for number, (title, algorithms) in enumerate(FIGURES.items(), 1):
        path = folder / f"2011-figure-{number}.png"
        plot_scaling(results, path, algorithms, measures=measures, title=title)
    partial = [name + PARTIALLY for name in PARTIAL]
    plot_scaling(results, folder / "2011-partial.png", partial, measures=measures[1:])
