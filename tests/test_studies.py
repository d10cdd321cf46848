import csv
import math
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats

import linkmix
from linkmix.engine import evaluate
from linkmix.plots.scaling import plot_scaling
from linkmix.problems import NK, BlackBox, OneMax, Trap
from linkmix.studies import Study, estimates, run_study
from linkmix.studies.results import BEYOND, DONE, UNFINISHED

SMALL = Study(algorithms=["lt-gomea"], problems=["nk"], sizes=[10, 15], runs=10)


def stored(folder):
    with closing(sqlite3.connect(folder / "runs.sqlite")) as db:
        return db.execute("SELECT * FROM runs").fetchall()


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@dataclass
class Threshold:
    """Solves OneMax from a known population size on, at a cost of that many evaluations."""

    needed: int
    population_size: int | None = None
    endless: bool = False

    def search(self, run):
        while True:
            yield from evaluate(np.zeros((self.population_size - 1, run.length)))
            yield from evaluate([[self.population_size >= self.needed] * run.length])
            if not self.endless:
                return "gave up"


def bisected(folder, algorithm, **settings):
    settings = {"sizes": [4], "runs": 3, "precision": 0} | settings
    study = Study(algorithms=[algorithm], problems=["onemax"], minimal_population=True, **settings)
    return run_study(study, folder).rows


@pytest.mark.parametrize("needed", [2, 3, 16, 17, 37, 1000])
def test_bisection_finds_the_threshold(tmp_path, needed):
    [row] = bisected(tmp_path, Threshold(needed))
    assert row.population_size == row.evaluations.value == needed
    [row] = bisected(tmp_path, Threshold(needed), precision=0.1)
    assert needed <= row.population_size <= 1.1 * needed


def test_a_size_between_the_last_doubling_and_the_limit_is_found(tmp_path):
    assert bisected(tmp_path, Threshold(70), max_evaluations=100)[0].population_size == 70


def test_an_algorithm_that_never_converges_is_not_given_up_at_the_first_size(tmp_path):
    [row] = bisected(tmp_path, Threshold(20, endless=True), max_evaluations=100)
    assert row.population_size == 20


def test_a_series_ends_at_the_evaluation_limit(tmp_path):
    rows = bisected(tmp_path, Threshold(200), max_evaluations=100, sizes=[4, 5])
    assert [row.status for row in rows] == [BEYOND, BEYOND]
    assert rows[0].search
    assert not rows[1].search
    assert [line["status"] for line in table(tmp_path / "summary.csv")] == [BEYOND, BEYOND]


def test_a_size_is_given_up_at_its_second_failure_and_measured_on_fresh_seeds(tmp_path):
    [row] = run_study(replace(SMALL, sizes=[10], runs=100, minimal_population=True), tmp_path).rows
    tried = {}
    for size, record in row.search:
        tried.setdefault(size, []).append(record.solved)
    passed = {size for size, solved in tried.items() if solved.count(False) <= 1}
    assert min(passed) == row.population_size
    for size, solved in tried.items():
        assert len(solved) == 100 if size in passed else solved.count(False) == 2
        assert size in passed or not solved[-1]
    for name in ("seed", "instance"):
        fresh = {getattr(record, name) for record in row.records}
        assert len(fresh) == 100
        assert not fresh & {getattr(record, name) for _, record in row.search}
    assert len(stored(tmp_path)) == len(row.search) + 100 == len(table(tmp_path / "runs.csv"))


def test_several_searches_give_their_median(tmp_path):
    study = replace(SMALL, sizes=[10], minimal_population=True)
    singles = [run_study(replace(study, seed=i * 10**6), tmp_path).rows[0] for i in range(3)]
    [row] = run_study(replace(study, searches=3), tmp_path).rows
    assert row.population_size == sorted(each.population_size for each in singles)[1]


def test_a_stored_run_can_be_repeated_with_solve(tmp_path):
    for record in run_study(SMALL, tmp_path)["lt-gomea", "nk", 15].records:
        problem = NK(15, seed=record.instance)
        again = linkmix.solve(problem, algorithm="lt-gomea", seed=record.seed, black_box=True)
        assert (again.nfev, again.fun) == (record.evaluations, record.value)


def test_neither_the_stall_rule_nor_the_cache_ends_a_run(tmp_path):
    @dataclass
    class Late:
        def search(self, run):
            yield from evaluate(np.zeros((250_000, run.length)))
            yield from evaluate(np.ones((1, run.length)))

    problem = BlackBox(lambda x: x[0], 1, optimum=1)
    [row] = run_study(Study(algorithms=[Late()], problems=[problem], runs=1), tmp_path).rows
    assert (row.solved, row.evaluations.value) == (1, 250_001)


def test_whole_generations_count_the_rest_of_the_generation(tmp_path):
    study = replace(SMALL, algorithms=[linkmix.preset("sga", population_size=50)], sizes=[10])
    [first] = run_study(study, tmp_path).rows
    [whole] = run_study(replace(study, whole_generations=True), tmp_path).rows
    assert 0 < whole.solved == first.solved < 10
    assert whole.best_at == first.evaluations
    for short, long in zip(first.records, whole.records, strict=True):
        assert long.evaluations == 50 * math.ceil(short.evaluations / 50)


def test_failed_runs_count(tmp_path):
    algorithms = {n: linkmix.preset("lt-gomea", population_size=n) for n in (2, 30)}
    results = run_study(Study(algorithms=algorithms, problems=[Trap(25)], runs=20), tmp_path)
    hopeless, weak = results.rows
    assert (hopeless.solved, hopeless.evaluations.value) == (0, math.inf)
    assert 0 < weak.solved < weak.runs == 20
    total = sum(record.evaluations for record in weak.records)
    assert weak.evaluations.value == pytest.approx(total / weak.solved)
    assert "0/20" in str(results)
    assert plot_scaling(results).axes[-1].get_ylabel() == "best value"


def test_a_problem_without_an_optimum_reports_values(tmp_path):
    problem = BlackBox(sum, 6, "min")
    study = Study(algorithms=["gomea"], problems=[problem], runs=3, max_evaluations=500)
    [row] = run_study(study, tmp_path).rows
    assert (row.solved, row.value.value, row.evaluations.value) == (None, 0, 500)
    assert run_study(replace(study, target=1), tmp_path).rows[0].solved == 3


def test_a_finished_study_makes_no_more_runs_and_a_wider_one_only_the_new(tmp_path):
    first = run_study(SMALL, tmp_path)
    before = stored(tmp_path)
    assert run_study(SMALL, tmp_path).rows == first.rows
    run_study(replace(SMALL, algorithms={"renamed": "lt-gomea"}, sizes=[15, 20], runs=12), tmp_path)
    assert set(before) < set(stored(tmp_path))
    assert len(stored(tmp_path)) == 10 + 12 + 12


@pytest.mark.parametrize(
    "change",
    [
        {"algorithms": {"lt-gomea": linkmix.preset("lt-gomea", ties="accept")}},
        {"problems": {"nk": lambda size, seed: NK(size, k=4, seed=seed)}},
        {"max_evaluations": 200},
        {"black_box": False},
        {"cache": True},
        {"target": 5.0},
        {"seed": 10},
    ],
)
def test_a_changed_study_reuses_nothing(tmp_path, change):
    run_study(SMALL, tmp_path)
    results = run_study(replace(SMALL, **change), tmp_path, time_limit=0)
    assert [row.status for row in results.rows] == [UNFINISHED, UNFINISHED]


def test_objects_that_were_used_still_match_their_runs(tmp_path):
    problems = {"nk": NK(10), "own": BlackBox(sum, [2, 3], optimum=3)}
    algorithms = ["gomea", linkmix.preset("lt-gomea", model=linkmix.linkage.Fixed([[0], [1]]))]
    grid = {"algorithms": algorithms, "problems": problems, "max_evaluations": 300}
    run_study(Study(**grid, runs=2), tmp_path)
    assert run_study(Study(**grid, runs=2), tmp_path, time_limit=0).finished


def test_one_algorithm_under_two_names(tmp_path):
    same = {"a": "lt-gomea", "b": linkmix.preset("gom-ea-ls", k=0)}
    results = run_study(replace(SMALL, algorithms=same), tmp_path)
    assert results["a", "nk", 15].evaluations == results["b", "nk", 15].evaluations
    assert len(stored(tmp_path)) == 20


def test_an_error_keeps_the_finished_runs(tmp_path):
    def instances(size, seed):
        return BlackBox(lambda x: 1 / 0, size, optimum=1) if seed == 4 else OneMax(size)

    with pytest.raises(ZeroDivisionError) as caught:
        run_study(replace(SMALL, problems=[instances], sizes=[5]), tmp_path)
    assert not caught.value.linkmix_result.finished
    assert len(stored(tmp_path)) == 4


def test_a_file_of_format_1_opens(tmp_path):
    run_study(SMALL, tmp_path)
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        assert '"size": 10' in str(db.execute("SELECT settings FROM setups").fetchall())
        columns = " ".join(line[1] for line in db.execute("PRAGMA table_info(runs)"))
    assert columns == (
        "key population_size instance seed solved limited value evaluations best_at seconds "
        "cpu_seconds message"
    )


def test_names_stay_text(tmp_path):
    results = run_study(replace(SMALL, algorithms={r"=1+$\x$": "lt-gomea"}), tmp_path)
    for name in ("summary", "runs", "exponents"):
        assert table(tmp_path / f"{name}.csv")[0]["algorithm"] == r"'=1+$\x$"
    assert {row.status for row in results.rows} == {DONE}
    plot_scaling(results, tmp_path / "plot.svg")
    assert r"=1+$\x$" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"algorithms": ["lt-gomae"]}, "did you mean 'lt-gomea'"),
        ({"algorithms": []}, "at least one"),
        ({"algorithms": ["sga", "sga"]}, "same name"),
        ({"problems": ["trap"], "sizes": [10, 12]}, "multiple of k"),
        ({"problems": [lambda x: 0]}, "a size and a seed"),
        ({"sizes": []}, "needs a list of sizes"),
        ({"sizes": {"nj": [10]}}, "did you mean 'nk'"),
        ({"whole_generations": True}, "one population of one size"),
        ({"runs": 0}, "runs must be"),
        ({"failures": 10}, "failures must be"),
        ({"problems": [BlackBox(sum, 5)]}, "no known optimum"),
        ({"problems": [BlackBox(sum, 5)], "minimal_population": True}, "needs a target"),
    ],
)
def test_mistakes_are_refused_before_any_run(tmp_path, change, message):
    with pytest.raises(linkmix.InputError, match=message):
        run_study(replace(SMALL, **change), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_intervals_agree_with_scipy():
    samples = np.random.default_rng(1).normal(5, 2, 12)
    assert estimates.mean(samples)[1:] == pytest.approx(
        stats.ttest_1samp(samples, 0).confidence_interval()
    )
    for hits in (0, 7, 20):
        expected = stats.binomtest(hits, 20).proportion_ci()
        assert estimates.proportion(hits, 20)[1:] == pytest.approx(expected)
    sizes = np.arange(1, 13)
    line = stats.linregress(np.log(sizes), np.log(sizes**2 * samples))
    slope, _, high = estimates.exponent(sizes, sizes**2 * samples)
    assert (slope, high - slope) == pytest.approx(
        (line.slope, stats.t(10).isf(0.025) * line.stderr)
    )


def test_the_interval_of_the_cost_per_success_covers_the_truth():
    rng, covered = np.random.default_rng(2), 0
    for _ in range(1000):
        estimate = estimates.cost_per_success(rng.gamma(4, 25, 100), rng.random(100) < 0.8)
        covered += estimate.low <= 100 / 0.8 <= estimate.high
    assert 925 <= covered <= 975


def test_infeasible_runs_do_not_count_in_the_mean_value(tmp_path):
    formula = tmp_path / "both.wcnf"
    formula.write_text("h 1 0\nh 2 0\n5 -1 0\n5 -2 0\n")
    problems = {"both": lambda size, seed: linkmix.formats.read_problem(formula)}
    study = Study(algorithms=["p3"], problems=problems, sizes=[2], runs=20, max_evaluations=1)
    [row] = (results := run_study(study, tmp_path / "out", workers=1)).rows
    assert 0 < row.feasible < 20
    assert row.value.value == 10
    assert f"10 ({row.feasible} feasible)" in str(results)
