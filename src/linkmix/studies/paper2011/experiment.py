"""The grid of section 5.2."""

from dataclasses import replace

from linkmix.studies.cells import Cell
from linkmix.studies.paper2011.variants import ALGORITHMS, BEST, FIGURES, PARTIAL
from linkmix.studies.results import Results
from linkmix.studies.study import Study

PROBLEMS = {"trap5": "trap", "NK-S1": "nk"}
SIZES = (10, 15, 20, 25, 35, 50, 70, 100, 200)
PARTIALLY = ", partial"  # ends the name of an algorithm that evaluates partially
_CPU_LIMIT = 20 * 60  # seconds for one point, beyond which its curve ends
_HEADLINE = {
    *PARTIAL,
    *BEST.values(),
    *FIGURES["ECGA, ECGLS and GOMEA"],
    *FIGURES["GOMEA and GOMELS"],
}
PAPER = Study(
    algorithms=ALGORITHMS,
    problems=PROBLEMS,
    sizes=SIZES,
    minimal_population=True,
    precision=0.1,
    whole_generations=True,
)
QUICK = replace(PAPER, sizes=SIZES[:3], runs=40, failures=1, precision=0.25)


def cells(study: Study) -> list[Cell]:
    full: dict[tuple, Cell] = {}
    for cell in study.cells():
        after = cell.after and full[_place(cell.after)]
        full[_place(cell)] = replace(
            cell, after=after, urgency=_urgency(cell), cpu_limit=_CPU_LIMIT
        )
    # Partial evaluation changes the cost of a run, not its course, so the population size stays.
    partial = replace(study, algorithms={n: ALGORITHMS[n] for n in PARTIAL}, black_box=False)
    return [*full.values()] + [
        replace(
            twin := full[_place(cell)],
            algorithm=cell.algorithm + PARTIALLY,
            setup=cell.setup,
            after=twin,
            urgency=8 * twin.urgency,
        )
        for cell in partial.cells()
    ]


def _place(cell: Cell) -> tuple:
    return cell.algorithm, cell.problem, cell.setup.size


def _urgency(cell: Cell) -> float:
    """The priority of a cell, such that a reproduction cut short still has every comparison."""
    if cell.algorithm == "LT-GOMEA":
        return 100
    return 20 if cell.setup.size in SIZES[:3] else 4 if cell.algorithm in _HEADLINE else 1


def with_best_variants(results: Results) -> Results:
    """Add the series of figure 6, each of which is one variant on trap5 and another on NK-S1."""
    names = {(variant, problem): name for (name, problem), variant in BEST.items()}
    chosen = [row for row in results.rows if (row.algorithm, row.problem) in names]
    renamed = [replace(row, algorithm=names[row.algorithm, row.problem]) for row in chosen]
    return Results(results.rows + renamed)
