"""Stored runs are reused exactly while the user's code and data stay the same."""

import os
import subprocess
import sys

import pytest

from linkmix import InputError
from linkmix.fingerprint import fingerprint
from linkmix.problems import BlackBox
from linkmix.studies import Study, run_study

SOURCE = """
import dataclasses, enum, functools, threading
import numba, numpy as np

WEIGHTS = np.array([1, 2, 3])
TAGS = {"a", "b", "c", "d"}
LOCK = threading.Lock()
UNUSED = 1

class Mode(enum.Enum):
    FAST = "fast"

@numba.njit
def compiled(x):
    return x.sum() + 10

@functools.cache
def cached(n):
    return 20 if n == 0 else cached(n - 1)

def scaled(factor):
    return lambda x, power=30: factor * sum(WEIGHTS[i] for i in x) ** power

class Base:
    rate = 40

    @property
    def size(self):
        return 50

    @staticmethod
    def static():
        return 60

@dataclasses.dataclass
class Own(Base):
    setting: int = 70

    def search(self):
        with LOCK:
            return compiled, cached, TAGS, Mode.FAST, super().size, 80

thing = [Own(), functools.partial(scaled(90), power=100)]
"""


def of(source):
    scope = {"__name__": "__main__"}
    exec(source, scope)
    return fingerprint(scope["thing"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((str(number), "7") for number in range(10, 101, 10)),
        ("[1, 2, 3]", "[1, 2, 4]"),
        ('"d"', '"e"'),
        ('"fast"', '"slow"'),
        ("factor * sum", "factor + sum"),
        ("x.sum()", "x.max()"),
    ],
)
def test_a_change_that_matters_shows(old, new):
    assert old in SOURCE
    assert of(SOURCE.replace(old, new, 1)) != of(SOURCE)


def test_comments_and_unused_code_do_not_matter():
    assert of("# A note.\n\n" + SOURCE.replace("UNUSED = 1", "UNUSED = 2")) == of(SOURCE)


def test_every_process_agrees():
    code = SOURCE + "from linkmix.fingerprint import *; print(fingerprint(thing))"
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
        assert printed.strip() == of(SOURCE)


def test_a_study_sees_a_change_in_a_module_that_the_objective_imports_late(tmp_path, monkeypatch):
    def objective(x):
        import late_model

        return late_model.SCALE * int(x.sum())

    def best_with(scale):
        (tmp_path / "late_model.py").write_text(f"SCALE = {scale}")
        sys.modules.pop("late_model", None)  # as in a new process
        problems = [BlackBox(objective, 3)]
        study = Study(algorithms=["p3"], problems=problems, runs=2, max_evaluations=50)
        return run_study(study, tmp_path).rows[0].records

    monkeypatch.syspath_prepend(tmp_path)
    first = best_with(1)
    assert best_with(1) == first  # even the seconds, so they were stored
    assert [record.value for record in best_with(100)] == [300, 300]
    del sys.modules["late_model"]


def test_runs_are_not_reused_after_the_objectives_data_file_has_changed(tmp_path):
    data = tmp_path / "offset"
    problem = BlackBox(lambda x: x.sum() + int(data.read_text()), 8)
    study = Study(algorithms=["p3"], problems={"own": problem}, runs=2, max_evaluations=20)
    data.write_text("1")
    first = run_study(study, tmp_path).rows
    data.write_text("2")
    with pytest.raises(InputError, match="'own' no longer gives the values"):
        run_study(study, tmp_path)
    data.write_text("1")
    assert run_study(study, tmp_path).rows[0].records == first[0].records


def test_a_noisy_objective_keeps_its_runs(tmp_path):
    problem = BlackBox(lambda x: x.sum() + os.urandom(1)[0] + os.urandom(1)[0] / 256, 8)
    study = Study(algorithms=["p3"], problems={"own": problem}, runs=2, max_evaluations=20)
    assert run_study(study, tmp_path).rows[0].records == run_study(study, tmp_path).rows[0].records
