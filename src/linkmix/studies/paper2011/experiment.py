"""The grid of section 5.2."""

from dataclasses import replace

from linkmix.studies.cells import Cell
from linkmix.studies.paper2011.variants import ALGORITHMS, PARTIAL
from linkmix.studies.study import Study

PROBLEMS = {"trap5": "trap", "NK-S1": "nk"}
SIZES = (10, 15, 20, 25, 35, 50, 70, 100, 200)
PARTIALLY = ", partial"  # ends the name of an algorithm that evaluates partially


def cells(quick: bool) -> list[Cell]:
    study = Study(
        algorithms=ALGORITHMS,
        problems=PROBLEMS,
        sizes=SIZES,
        minimal_population=True,
        precision=0.1,
    )
    if quick:
        study = replace(study, sizes=SIZES[:3], runs=20, failures=1, precision=0.25)
    partial = replace(study, algorithms={n: ALGORITHMS[n] for n in PARTIAL}, black_box=False)
    full: dict[tuple, Cell] = {}
    for cell in study.cells():
        after = cell.after and full[_place(cell.after)]
        full[_place(cell)] = replace(cell, after=after, urgency=_urgency(cell.algorithm))
    # Partial evaluation changes the cost of a run, not its course, so the population size stays.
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


def _urgency(algorithm: str) -> float:
    """So that a run that is stopped early has got furthest with what the paper is about."""
    if algorithm == "LT-GOMEA":
        return 100
    return 3 if algorithm in (*PARTIAL, "ECGA", "GOMELS U-E-HC1", "PBOLS LT-G-HC1") else 1
