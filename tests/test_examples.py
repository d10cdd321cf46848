"""The scripts in examples/."""

import runpy
import shutil
from itertools import product
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(path):
    return runpy.run_path(str(path), run_name="__main__")


def test_feature_selection():
    pytest.importorskip("sklearn")
    names = run(EXAMPLES / "feature_selection.py")
    assert names["selector"].support_.sum() <= 5
    assert names["accuracy"] > 0.9


def test_configuration_is_among_the_best_hundredth():
    names = run(EXAMPLES / "configuration.py")
    space, latency = names["SPACE"], names["latency_ms"]
    everything = [dict(zip(space, each, strict=True)) for each in product(*space.values())]
    feasible = sorted(latency(each) for each in everything if names["excess_mb"](each) <= 0)
    assert min(map(latency, everything)) < feasible[0] <= names["result"].fun
    assert names["result"].fun <= feasible[len(feasible) // 100]


def test_external_program_resumes_only_with_the_same_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = shutil.copytree(EXAMPLES, tmp_path / "examples") / "external_program.py"
    first = run(script)["result"]
    second = run(script)["result"]
    script.with_name("simulator.py").write_text("print(-99)")
    with pytest.raises(ValueError, match="now has the value -99"):
        run(script)
    assert first.fun == sum(1 if first.x[i - 1] == first.x[i] else -1 for i in range(10))
    assert (second.fun, second.nfev, list(second.x)) == (first.fun, 60, list(first.x))
