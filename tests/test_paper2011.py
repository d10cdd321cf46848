"""The experiment, its figures and the judging of claims."""

from dataclasses import replace

import pytest

from linkmix.plots.paper2011 import draw_figures
from linkmix.studies import Results, Study
from linkmix.studies.estimates import Estimate
from linkmix.studies.paper2011 import experiment
from linkmix.studies.paper2011.claims import CLAIMS, LESS, NOT_FLATTER, claims_table
from linkmix.studies.paper2011.comparisons import GROWTH, Claim, against
from linkmix.studies.paper2011.variants import ALGORITHMS, PARTIAL
from linkmix.studies.results import DONE, Row
from linkmix.studies.running import run_cells


def made_up(**curves):
    return Results(
        Row(name, "trap5", size, DONE, evaluations=Estimate(count))
        for name, curve in curves.items()
        for size, count in curve.items()
    )


def test_a_claim_is_judged_on_the_three_largest_common_sizes():
    results = made_up(
        a={5: 900, 10: 10, 20: 20, 40: 40, 80: 1},
        b={5: 1, 10: 10, 20: 40, 40: 160},
        c={10: 10, 20: 20, 40: 40},
        d={10: 99, 20: 99},
    )

    def verdict(first, others, expected=LESS, measure="evaluations"):
        return Claim("", against(first, others), expected, measure).verdict(results, "trap5")

    assert verdict("a", "b") == "holds: 0.50 (up to l = 40)"
    assert verdict("a", ["a", "b", "c"]) == "**does not hold**: 0.50 to 1.00 (up to l = 40)"
    assert verdict("a", ["b", "d"]) == "not measured"
    assert "not hold**: -1.0" in verdict("c", "b", NOT_FLATTER, "evaluations" + GROWTH)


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
    assert table.count("holds: ") + table.count("**does not hold**: ") == verdicts


def test_partial_evaluation_changes_no_count(results):
    for name in PARTIAL:
        full, partial = (results[each, "trap5", 8] for each in (name, name + experiment.PARTIALLY))
        assert full.population_size == partial.population_size
        assert full.evaluations == partial.evaluations


def test_all_figures_are_drawn(results, tmp_path):
    draw_figures(results, tmp_path)
    names = {f"2011-figure-{number}.png" for number in range(1, 7)} | {"2011-partial.png"}
    assert {path.name for path in tmp_path.iterdir()} == names
