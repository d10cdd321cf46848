"""Stored kernels are renewed with their sources; random streams and vectors do what they say."""

import importlib

import numpy as np

from linkmix.compiled import Floats, Stream, Struct, below, kernel, struct, uniform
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

jit = importlib.import_module("linkmix.compiled.jit")


def test_a_stamp_follows_imports_even_in_a_circle(tmp_path, monkeypatch):
    package = tmp_path / "linkmix"
    package.mkdir()
    for name, imported in {"a": "b", "b": "c", "c": "a", "other": "a"}.items():
        (package / f"{name}.py").write_text(f"from linkmix.{imported} import x\n")
    monkeypatch.setattr(jit, "_SOURCES", tmp_path)
    monkeypatch.setattr(jit, "_scan", jit._scan.__wrapped__)
    first = jit._stamp(package / "a.py")
    (package / "other.py").write_text("")
    assert jit._stamp(package / "a.py") == first
    (package / "c.py").write_text("")
    assert jit._stamp(package / "a.py") != first


@struct
class Numbers(Struct):
    floats: Floats
    singles: Singles


def test_streams_are_uniform():
    def draw(stream: Stream, numbers: Numbers):
        for i in range(len(numbers.floats)):
            numbers.floats[i] = below(stream, 7) + uniform(stream)
        return 0

    numbers = Numbers(floats=np.empty(70_000))
    kernel(draw).run(Stream(state=1), numbers)
    counts = np.bincount((10 * numbers.floats).astype(int))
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
