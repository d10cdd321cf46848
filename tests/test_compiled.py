"""What kernels are written with, and all that it assumes about Numba."""

import ast
import ctypes
import os
import re
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import FunctionType, SimpleNamespace

import numba
import numpy as np
import pytest
from numba.extending import overload

from linkmix.compiled import Floats, Stream, Struct, below, clock, helper, kernel, sources, struct
from linkmix.compiled.numba_internals import NumbaError, c_function, keep_on_disk
from linkmix.compiled.vectors import (
    WIDTH,
    Singles,
    aligned,
    broadcast,
    load,
    multiply_add,
    store,
    where_less,
)

PACKAGE = Path(sources.__file__).parents[1]


@pytest.mark.parametrize(
    "statement",
    [
        "from linkmix.c import x",
        "from linkmix import a, c",
        "from linkmix import (\n    a,\n    c as d,\n)",
        "import linkmix.c as c",
        "if True:\n    from linkmix.c import x",
    ],
)
def test_a_stamp_follows_imports_even_in_a_circle(tmp_path, monkeypatch, statement):
    package = tmp_path / "linkmix"
    package.mkdir()
    for name, imported in {"a": "b", "c": "a", "other": "a"}.items():
        (package / f"{name}.py").write_text(f"from linkmix.{imported} import x\n")
    (package / "b.py").write_text(statement)
    monkeypatch.setattr(sources, "_ROOT", tmp_path)
    monkeypatch.setattr(sources, "_scan", sources._scan.__wrapped__)
    first = sources.stamp(package / "a.py")
    (package / "other.py").write_text("")
    assert sources.stamp(package / "a.py") == first
    (package / "c.py").write_text("")
    assert sources.stamp(package / "a.py") != first


def parsed_imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom | ast.Import):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (package + alias.name for alias in node.names)


def test_a_stamp_misses_no_import_that_the_parser_sees():
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        ours = {name for name in parsed_imports(source) if name.startswith("linkmix")}
        assert ours <= set(sources.imported_names(source)), path


def test_only_one_file_uses_the_private_names_of_numba():
    private = re.compile(r"numba\.(core|np|cpython|_)|\b_nrt\b|_getvalue|_source_stamp")
    users = [path.name for path in PACKAGE.rglob("*.py") if private.search(path.read_text("utf-8"))]
    assert users == ["numba_internals.py"]


def test_no_compiled_function_takes_a_whole_power():
    """Numba compiles `x**2` once in a process, with the rounding options of its first user."""
    function = re.compile(r"^ *@(?:jit|jit_sums|helper|kernel)\n.*?(?=\n\n\n|\Z)", re.M | re.S)
    texts = (path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    compiled = [each for text in texts for each in function.findall(text)]
    assert len(compiled) > 100
    assert [each for each in compiled if re.search(r"(?<!\b2)\*\* ?\d", each)] == []


@pytest.fixture(params=["function", "kernel"])
def stored(request, tmp_path):
    """Compiles or loads a function that returns a value. Gives its value, and whether it loaded."""
    (tmp_path / "constant.py").write_text("def function(): return VALUE")

    def run(value, stamp):
        function = runpy.run_path(tmp_path / "constant.py", run_name=__name__)["function"]
        function = FunctionType(function.__code__, {"VALUE": value, "__name__": __name__})
        signature, as_kernel, misses = ((), numba.int64), request.param == "kernel", []
        compiled = c_function(function, signature, {}) if as_kernel else numba.njit(function)
        keep_on_disk(compiled, stamp, on_miss=lambda: misses.append(value))
        if as_kernel:
            compiled.compile()
        return compiled.ctypes() if as_kernel else compiled(), not misses

    return run


def test_stored_code_is_reused_exactly_while_its_stamp_stays(stored):
    assert [stored(1, "a"), stored(2, "a"), stored(3, "b")] == [(1, False), (1, True), (3, False)]


def test_a_kill_between_index_and_code_does_not_revive_older_code(stored, monkeypatch):
    stored(1, "a")
    with monkeypatch.context() as patch:
        patch.setattr("numba.core.caching.IndexDataCacheFile._save_data", lambda *_: None)
        stored(2, "b")
    assert [stored(2, "b"), stored(2, "b")] == [(2, False), (2, True)]


def test_a_renamed_attribute_of_numba_is_an_error():
    with pytest.raises(ImportError, match="_cache is gone"):
        keep_on_disk(SimpleNamespace(__wrapped__=parsed_imports), "", print)


def test_a_kernel_cannot_allocate():
    def allocate(stream: Stream):
        return len(np.zeros(stream.state))

    with pytest.raises(NumbaError, match="zeros"):
        kernel(allocate).run(Stream())


def test_a_helper_is_assembled_only_inside_its_caller():
    @helper
    def tripled(number):
        return 3 * number

    assert numba.njit(lambda number: tripled(number))(5) == 15
    assert not re.search(r"^\s+retq?$", tripled.inspect_asm(tripled.signatures[0]), re.M)


def compiled_with(action):
    """A function that is not compiled yet. Compiling it calls `action`."""

    def stub():
        raise NotImplementedError

    @overload(stub)
    def typed():
        action()
        return lambda: 1

    return numba.njit(lambda: stub())


def test_the_clock_stands_still_while_numba_compiles():
    readings = []
    compiled_with(lambda: readings.extend([clock(), time.sleep(0.01) or clock()]))()
    assert len(set(readings)) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_in_a_callback_of_the_compiler_is_not_lost(number):
    callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(number))
    function, before = compiled_with(callback), signal.signal(number, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            function()
        assert not function.signatures  # it did not wait for the compiler to finish
        assert signal.getsignal(number) is signal.default_int_handler
    finally:
        signal.signal(number, before)


RUNS = """
import linkmix
from linkmix.problems import NK, MaxCut

settings = {"seed": 1, "max_evaluations": 300}
results = [
    linkmix.maximize(lambda x: (x[1:] != x[:-1]).sum(), 30, algorithm="gomea", **settings),
    linkmix.solve(NK(20), algorithm="p3", **settings),
    linkmix.solve(NK(20), algorithm=linkmix.preset("ecga", population_size=70), **settings),
    linkmix.solve(MaxCut.random(30), seed=1, max_evaluations=2000),
]
shown = str([(result.fun, result.nfev, result.x.tolist()) for result in results])
"""


def test_runs_are_the_same_with_the_compiler_off():
    exec(RUNS, scope := {})
    command = [sys.executable, "-W", "error", "-c", RUNS + "print(shown)"]
    printed = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert printed.decode().strip() == scope["shown"]


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs NUMBA_BOUNDSCHECK=1")
def test_bounds_checks_reach_the_arrays_of_structs(monkeypatch):
    def overrun(numbers: Numbers):
        return int(numbers.floats[3])

    monkeypatch.setattr(sys, "unraisablehook", (reports := []).append)
    kernel(overrun).run(Numbers(floats=np.zeros(4)[:3]))
    assert [report.exc_type for report in reports] == [IndexError]


@struct
class Numbers(Struct):
    floats: Floats
    singles: Singles


def test_streams_are_uniform():
    def draw(stream: Stream, numbers: Numbers):
        for i in range(len(numbers.floats)):
            numbers.floats[i] = below(stream, 70)
        return 0

    numbers = Numbers(floats=np.empty(70_000))
    kernel(draw).run(Stream(state=1), numbers)
    counts = np.bincount(numbers.floats.astype(int))
    assert len(counts) == 70
    assert abs(counts - 1000).max() < 4 * 1000**0.5


def test_vectors_compute_as_numpy_does():
    def compute(numbers: Numbers):
        a, b = load(numbers.singles, 0), load(numbers.singles, WIDTH + 1)
        store(numbers.singles, 0, where_less(a, b, multiply_add(a, b, broadcast(2.0)), b))
        return 0

    singles = aligned(2 * WIDTH + 1)
    assert singles.ctypes.data % 64 == 0
    singles[:] = np.random.default_rng(0).integers(-9, 9, len(singles))
    a, b = singles[:WIDTH].copy(), singles[WIDTH + 1 :]
    kernel(compute).run(Numbers(singles=singles))
    assert (singles[:WIDTH] == np.where(a < b, a * b + 2, b)).all()
