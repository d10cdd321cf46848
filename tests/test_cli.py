"""`linkmix solve` and `linkmix generate`, as a user types them."""

import json

import pytest

import linkmix


def test_the_summary_names_the_value_and_the_reason(command):
    status, out, _ = command("solve trap:50 --seed 1")
    assert status == 0
    assert "best value   10\n" in out
    assert "reached the known optimum" in out


@pytest.mark.parametrize("kind", ["nk 20", "maxcut 12", "ising 16", "trap 20 --shuffle"])
def test_a_generated_file_is_solved_alike_with_and_without_its_structure(command, kind):
    assert command(f"generate {kind} --seed 3 --out instance.txt")[0] == 0
    exact = json.loads(command("solve instance.txt --json")[1])
    blind = json.loads(command("solve instance.txt --json --black-box --seed 1")[1])
    assert {"x", "fun", "nfev", "message", "seed", "seconds", "format", "direction"} <= set(exact)
    assert exact["fun"] == blind["fun"] == linkmix.read_problem("instance.txt")(blind["x"])


@pytest.mark.parametrize(
    "line",
    [
        "trap:20",
        "trap:20 --black-box",
        "hiff:16 --max-evaluations 200",
        "nk:500 --algorithm lt-gomea --population-size 8",
        "nk:20 --algorithm ecga --max-evaluations 500",
        "onemax:1",
        "onemax:5 --max-evaluations 1 --black-box",
    ],
)
def test_plots_are_drawn(command, line, tmp_path):
    assert command(f"solve {line} --seed 1 --plot run.svg")[0] == 0
    assert "evaluations" in (tmp_path / "run.svg").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve", "give one of"),
        ("solve missing.txt", "missing.txt"),
        ("solve trp:10", "did you mean 'trap'"),
        ("solve trap:12", "multiple of k"),
        ("solve trap:x", "whole number"),
        ("solve trap:10 --algorithm gomeaa", "did you mean 'gomea'"),
        ("solve trap:10 --max-evaluations 0", "max_evaluations"),
        ("solve trap:10 --max-evaluation 5", "--max-evaluations"),
        ("solve trap:10 --population-size 5", "population_size"),
        ("solve trap:10 --plot run.doc", "extension"),
        ("solve trap:10 --timeout 1", "--max-seconds"),
        ("solve --objective nowhere:f --variables 3", "nowhere"),
        ("solve --objective math:fsum", "--variables"),
        ("generate nk", "length"),
        ("generate hiff 8", "hiff"),
    ],
)
def test_a_mistake_is_one_line_and_status_two(command, line, cause):
    status, out, error = command(line)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error.lower()
