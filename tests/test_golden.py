"""Seeded runs of the papers' presets, as release 0.1.0 made them.

`python tests/test_golden.py` writes the file anew. Do that only for a change that means to alter
these runs.
"""

import json
import zlib
from pathlib import Path

import pytest
from objectives import Recorded, rugged, trap

import linkmix
from linkmix.problems import NK

GOLDEN = Path(__file__).with_name("data") / "golden.json"
PRESETS = "gomea p3 ltga-2015 sga gls ecga ecgls mpm-gomea lt-gomea gomels gom-ea-ls pls pbols"
NAMED = {"a": range(40), "b": [8, 2, 4], "c": range(5), "d": [False, True], "e": range(9)}
BLACK_BOXES = {
    "bits": (trap, 24, {}),
    "batches": (trap, 24, {"batch_size": 6}),
    "values": (rugged, [3, 7, 2, 50, 4, 4], {}),
    "named": (lambda x: rugged([*x.values()]), NAMED, {}),
    "constrained": (trap, 24, {"constraint": lambda x: x.sum() - 14}),
}
KNOWN_TERMS = {"terms": {}, "compiled": {"black_box": True}, "threads": {"workers": 2}}


def outline(preset, case):
    """The best value, when it was found, and a checksum of the solutions."""
    keywords = {"algorithm": preset, "seed": 5}
    if case in KNOWN_TERMS:
        result = linkmix.solve(NK(60), max_evaluations=20_000, **keywords, **KNOWN_TERMS[case])
        solutions = result.x.tolist()
    else:
        function, space, more = BLACK_BOXES[case]
        result = linkmix.maximize(
            f := Recorded(function), space, max_evaluations=1500, **keywords, **more
        )
        solutions = f.solutions
    checksum = zlib.crc32(ascii(solutions).encode())
    return f"{result.fun:.9g} {result.history[-1].evaluations} {checksum}"


@pytest.mark.parametrize("case", [*BLACK_BOXES, *KNOWN_TERMS])
@pytest.mark.parametrize("name", PRESETS.split())
def test_the_run_is_the_released_one(name, case):
    assert outline(name, case) == json.loads(GOLDEN.read_text())[name][case]


if __name__ == "__main__":
    cases = [*BLACK_BOXES, *KNOWN_TERMS]
    runs = {name: {case: outline(name, case) for case in cases} for name in PRESETS.split()}
    GOLDEN.write_text(json.dumps(runs, indent=1) + "\n")
