import json
from dataclasses import replace

import pytest

from linkmix.offline.measuring import Cost
from linkmix.plots.paper2015 import draw_figures
from linkmix.studies.paper2015 import experiment, reproduce
from linkmix.studies.paper2015.cases import Case
from linkmix.studies.paper2015.claims import claims

TINY = (
    Case("nk", 7, 4e4, 4e4),
    Case("nk", 5, 2e4, 2e4),
    Case("maxcut", 4, 1e4, 1e4),
    Case("maxcut", 6, 2e4, 2e4),
    Case("trap", 10, 2e5),
    Case("onemax", 5, 3e4),
)


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("2015")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiment, "QUICK", experiment.Extent(TINY, 3, 32))
        outcomes = reproduce(folder, quick=True)
        assert reproduce(folder, quick=True) == outcomes
    return folder, outcomes


def test_it_writes_the_tables_and_the_figures(reproduced):
    folder, outcomes = reproduced
    draw_figures(outcomes, folder)
    assert [each.length for each in outcomes] == [5, 7, 4, 6, 10, 5]
    assert len(json.loads((folder / "results.json").read_text())["outcomes"]) == len(TINY)
    page = (folder / "claims.md").read_text(encoding="utf-8")
    assert page.count("| holds |") + page.count("| does not hold |") == len(claims(outcomes))
    assert {path.name for path in folder.glob("*.png")} == {"figure1.png", "analyses.png"}


@pytest.mark.parametrize(
    ("tree", "pruned", "verdicts"),
    [
        (Cost(300, 5, 99, 0), Cost(100, 1, 99, 0), [True, True, True]),
        (Cost(590, 5, 99, 0), Cost(200, 2, 99, 0), [False, True, False]),
        (Cost(300, 5, 99, 0), Cost(200, 2, 99, 1), [True, False, False]),
    ],
)
def test_verdicts_follow_the_numbers(reproduced, tree, pruned, verdicts):
    def with_costs(outcome):
        gain = replace(
            outcome.staged.gains[0], online=Cost(600, 9, 99, 0), tree=tree, pruned=pruned
        )
        return replace(outcome, staged=replace(outcome.staged, gains=[gain]))

    holds = {claim.text: claim.holds for claim in claims(list(map(with_costs, reproduced[1])))}
    assert verdicts == [
        holds["Offline trees beat online ones"],
        holds["Pruning improves the offline tree further"],
        holds["The pruned tree gains up to a factor 6"],
    ]
