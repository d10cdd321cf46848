"""Stored runs are reused exactly while the user's code and data stay the same."""

import os
import subprocess
import sys

import pytest

from linkmix.fingerprint import fingerprint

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
