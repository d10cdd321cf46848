"""A study gives the same results wherever it runs, and whatever is killed on the way."""

import os
import signal
import subprocess
import sys
from dataclasses import dataclass, replace

import pytest

import linkmix
from linkmix.algorithms import Generational, tournament
from linkmix.engine import Mixing
from linkmix.problems import BlackBox, OneMax
from linkmix.studies import Study, run_study
from linkmix.workers import WorkerLostError, open_pool


def own_study():
    """All is local, so it travels by value, as the code of a script or a notebook does."""

    @dataclass(frozen=True, kw_only=True)
    class Own(Generational):
        def generation(self, run, deme, family):
            mixed = yield from Mixing().mix(deme.population, deme.population.solutions, family)
            return tournament(mixed, len(mixed), 3, run.rng)

    def ones(size, seed):
        return BlackBox(lambda x: x.sum(), size, optimum=size)

    problems = {"nk": "nk", "ones": ones}
    grid = {"algorithms": [Own(), "ecga"], "problems": problems, "sizes": [8, 12]}
    return Study(**grid, runs=7, failures=1, precision=0.3, minimal_population=True)


def outcome(results):
    def timeless(record):
        return record._replace(seconds=0, cpu_seconds=0)

    return [
        (row.population_size, [*map(timeless, row.records)], [timeless(r) for _, r in row.search])
        for row in results.rows
    ]


def with_a_death(study, marker):
    """The first process to make run 5 of size 12 is killed."""
    make = study.problems["ones"]

    def ones(size, seed):
        if (size, seed) == (12, 5) and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return make(size, seed)

    return replace(study, problems=study.problems | {"ones": ones})


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return outcome(run_study(own_study(), tmp_path_factory.mktemp("alone")))


def test_local_processes_with_one_killed(tmp_path, expected):
    study = with_a_death(own_study(), tmp_path / "died")
    assert outcome(run_study(study, tmp_path, workers=2)) == expected
    assert (tmp_path / "died").exists()


def test_a_dask_cluster_with_one_worker_killed(tmp_path, expected, cluster):
    study, pids = with_a_death(own_study(), tmp_path / "died"), cluster.worker_pids()
    assert outcome(run_study(study, tmp_path, scheduler=cluster.address)) == expected
    assert int((tmp_path / "died").read_text()) in pids


def test_a_task_that_kills_every_worker_is_named():
    with open_pool(2) as pool:
        pool.submit("the culprit", os._exit, 1)
        with pytest.raises(WorkerLostError, match="the culprit"):
            pool.wait().result()


def test_a_problem_that_cannot_travel_is_named(tmp_path):
    with open(os.devnull, "w") as file:
        problem = BlackBox(lambda x: file.write("."), 3, optimum=1)
        with pytest.raises(linkmix.InputError, match="<lambda> of size 3 cannot be sent"):
            run_study(Study(algorithms=["sga"], problems=[problem]), tmp_path, workers=2)


def test_runs_do_not_share_the_state_of_an_algorithm(tmp_path):
    class Stateful:
        calls = 0

        def search(self, run):
            self.calls += 1
            yield from linkmix.engine.evaluate([[0]] * self.calls)

    results = run_study(Study(algorithms=[Stateful()], problems=[OneMax(1)], runs=3), tmp_path)
    assert [record.evaluations for record in results.rows[0].records] == [1, 1, 1]


SCRIPT = """
import os, pathlib, signal
from linkmix.problems import NK
from linkmix.studies import Study, run_study

def instances(size, seed):
    log = pathlib.Path("started")
    if seed and len(log.read_text().split()) == 30 and not os.path.exists("died"):
        open("died", "w").close()
        os.kill(os.getpid(), signal.SIGKILL)
    with log.open("a") as file:
        print(seed or "", file=file)
    return NK(size, seed=seed)

study = Study(
    algorithms=["lt-gomea"], problems=[instances], sizes=[12], runs=10, minimal_population=True
)
[row] = run_study(study, "out").rows
print(row.population_size, row.evaluations.value, len(row.search) + row.runs)
"""


def test_a_killed_study_resumes_without_repeating_a_run(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    first, second = (
        subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
        for _ in range(2)
    )
    assert first.returncode == -signal.SIGKILL
    grid = {"algorithms": ["lt-gomea"], "problems": ["nk"], "sizes": [12]}
    [row] = run_study(Study(**grid, runs=10, minimal_population=True), tmp_path / "whole").rows
    runs = len(row.search) + row.runs
    assert second.stdout.split() == [*map(str, (row.population_size, row.evaluations.value, runs))]
    assert len((tmp_path / "started").read_text().split()) == runs - 1  # seed 0 is not logged
