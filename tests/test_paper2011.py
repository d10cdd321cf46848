"""The experiment, its figures and the judging of claims."""

from dataclasses import replace

import numpy as np
import pytest

from linkmix.plots.paper2011 import draw_figures
from linkmix.studies import Results, Study
from linkmix.studies.estimates import Estimate, geometric_mean_of_last
from linkmix.studies.paper2011 import experiment
from linkmix.studies.paper2011.claims import CLAIMS, LESS, NOT_FLATTER, claims_table, in_doubt
from linkmix.studies.paper2011.comparisons import FAILS, GROWTH, HOLDS, UNDECIDED, Claim, against
from linkmix.studies.paper2011.reproduction import favouring
from linkmix.studies.paper2011.variants import ALGORITHMS, PARTIAL
from linkmix.studies.results import BEYOND, DONE, CellSummary
from linkmix.studies.running import run_cells
from linkmix.studies.setups import Setup


def made_up(**curves):
    return Results(
        CellSummary(name, "trap5", size, DONE, evaluations=Estimate(count))
        for name, curve in curves.items()
        for size, count in curve.items()
    )


def test_a_claim_is_judged_on_the_three_largest_common_sizes():
    results = made_up(
        a={5: 5, 10: 10, 20: 20, 40: 40, 80: 1},
        b={5: 2.5, 10: 10, 20: 40, 40: 160},
        c={10: 10, 20: 20, 40: 40},
        e={5: 9, 10: 8, 20: 30, 40: 50},
        d={10: 99, 20: 99},
    )

    def verdict(first, others, expected=LESS, measure="evaluations"):
        return str(Claim("", against(first, others), expected, measure).judge(results, "trap5"))

    assert verdict("a", "b") == "holds: 0.50 [0.50, 0.50] (up to l = 40)"
    assert verdict("a", ["a", "b", "c"]).startswith("**does not hold**: 0.50 to 1.00 [0.50, 1.00]")
    assert verdict("a", ["b", "e"]).startswith("undecided: 0.50 to 0.87 [")
    assert verdict("a", ["b", "d"]) == "not measured"
    assert "not hold**: -1.0" in verdict("c", "b", NOT_FLATTER, "evaluations" + GROWTH)


def test_the_interval_covers_the_true_ratio_19_times_in_20():
    sizes, rng = np.array(experiment.SIZES[:5]), np.random.default_rng(0)
    noisy = (sizes**0.5 * rng.lognormal(0, 0.3, 5) for _ in range(1000))
    estimates = [geometric_mean_of_last(sizes, ratios, 3) for ratios in noisy]
    true = np.prod(sizes[-3:] ** 0.5) ** (1 / 3)
    assert 930 < sum(low < true < high for _, low, high in estimates) < 970


def test_a_curve_ends_at_the_point_that_passes_its_time(tmp_path):
    study = Study(algorithms=["sga"], problems=["trap"], sizes=[5, 10], minimal_population=True)
    first, second = study.cells()
    first = replace(first, cpu_limit=0)
    results = run_cells([first, replace(second, after=first)], tmp_path, 1, None, None, False)
    assert [row.status for row in results.rows] == [BEYOND, BEYOND]


def test_a_search_ends_early_if_its_runs_are_too_slow_for_its_time(tmp_path, monkeypatch):
    perform = Setup._run
    monkeypatch.setattr(Setup, "_run", lambda *given: perform(*given)._replace(cpu_seconds=5.0))
    study = Study(algorithms=["sga"], problems=["trap"], sizes=[10], minimal_population=True)
    [row] = run_cells(
        [replace(*study.cells(), cpu_limit=1200)], tmp_path, 1, None, None, False
    ).rows
    assert row.status == BEYOND
    assert len(row.search) < 20


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The whole experiment, with problems so easy that it takes seconds."""
    problems = dict.fromkeys(experiment.PROBLEMS, "onemax")
    study = Study(algorithms=ALGORITHMS, problems=problems, sizes=[6, 7, 8], runs=3)
    study = replace(study, minimal_population=True, whole_generations=True, precision=1)
    return run_cells(experiment.cells(study), tmp_path_factory.mktemp("2011"), 1, None, None, False)


def test_every_claim_gets_a_verdict(results):
    table = claims_table(results)
    verdicts = sum(len(claim.problems) for claims in CLAIMS.values() for claim in claims)
    assert sum(table.count(f"{word}: ") for word in (HOLDS, UNDECIDED, FAILS)) == verdicts


def test_doubtful_verdicts_get_more_of_the_time(results):
    doubtful = in_doubt(results)
    assert ("GA", "trap5") in doubtful  # on OneMax, ECGA is no better
    grid = experiment.cells(replace(experiment.QUICK, sizes=[10]))
    assert doubtful <= {(cell.algorithm, cell.problem) for cell in grid}
    pairs = zip(grid, favouring(grid, doubtful), strict=True)
    assert {
        (new.algorithm, new.problem) for old, new in pairs if new.urgency > old.urgency
    } == doubtful


def test_partial_evaluation_changes_no_count(results):
    for name in PARTIAL:
        full, partial = (results[each, "trap5", 8] for each in (name, name + experiment.PARTIALLY))
        assert full.population_size == partial.population_size
        assert full.evaluations == partial.evaluations


def test_all_figures_are_drawn(results, tmp_path, monkeypatch):
    # Rendering takes seconds for each, and the tests of studies cover it.
    monkeypatch.setattr("linkmix.plots.scaling.save", lambda _, path, dpi: path.touch())
    draw_figures(results, tmp_path)
    names = {f"2011-figure-{number}.png" for number in range(1, 7)} | {"2011-partial.png"}
    assert {path.name for path in tmp_path.iterdir()} == names
