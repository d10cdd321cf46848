"""Problems as other libraries hold them, checked by those libraries."""

import io
import itertools
import unittest

import dimod
import dimod.testing
import networkx as nx
import numpy as np
import pytest
from dimod.serialization import coo

import linkmix
from linkmix.integrations.dimod import LinkmixSampler
from linkmix.problems import MaxCut, Quadratic


@dimod.testing.load_sampler_bqm_tests(LinkmixSampler)
class TestSampler(unittest.TestCase):
    def test_api(self):
        dimod.testing.assert_sampler_api(LinkmixSampler())


def random_bqm(length, vartype, seed=0):
    bqm = dimod.generators.gnp_random_bqm(length, 0.6, vartype, random_state=seed)
    bqm.scale(-1 if seed % 2 else 1)
    return bqm


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_binary_models(vartype, read):
    for seed in range(4):
        bqm = random_bqm(7, vartype, seed)
        named = bqm.relabel_variables({0: "a", 1: ("b", 1), 2: 99}, inplace=False)
        result = linkmix.solve(named)
        assert result.fun == pytest.approx(named.energy(result.x))
        assert result.fun == pytest.approx(dimod.ExactSolver().sample(bqm).first.energy)
        assert "proved optimal" in result.message
        for problem in (
            read(coo.dumps(bqm, vartype_header=True)),
            read(coo.dumps(bqm), format=f"coo-{vartype.lower()}"),
        ):
            assert linkmix.solve(problem).fun + bqm.offset == pytest.approx(result.fun, abs=1e-4)


def test_reads_are_independent_and_repeatable():
    bqm, sampler = random_bqm(200, "SPIN"), LinkmixSampler()
    first, second = (sampler.sample(bqm, num_reads=5, max_evaluations=50, seed=1) for _ in "ab")
    assert first == second
    assert len(first.aggregate()) == 5
    assert len(sampler.sample(bqm, num_reads=3, time_limit=0.01)) == 3
    with pytest.raises(linkmix.InputError, match="num_reads"):
        sampler.sample(bqm, num_reads=0)
    with pytest.raises(linkmix.InputError, match="time_limit"):
        sampler.sample(bqm, time_limit=-1)


def random_cqm(seed):
    rng, cqm = np.random.default_rng(seed), dimod.ConstrainedQuadraticModel()
    whole = [dimod.Integer(name, lower_bound=-2, upper_bound=2) for name in "ij"]
    variables = [*dimod.Binaries("abc"), dimod.Spin("s"), *whole]

    def expression(products):
        pairs = itertools.combinations_with_replacement(variables, 2)
        quadratic = [rng.integers(-3, 4) * u * v for u, v in pairs if rng.random() < products]
        return (
            dimod.quicksum([*(rng.integers(-9, 9) / 10 * v for v in variables), *quadratic]) + 0.3
        )

    cqm.set_objective(expression(0.5))
    cqm.add_constraint(expression(0) <= 0.1)
    cqm.add_constraint(expression(0.2 * (seed % 2)) >= 1)
    cqm.add_discrete("abc")
    return cqm


def test_constrained_models():
    for seed in range(10):
        cqm = random_cqm(seed)
        feasible = dimod.ExactCQMSolver().sample_cqm(cqm).filter(lambda row: row.is_feasible)
        result = linkmix.solve(cqm, seed=seed, max_evaluations=20_000)
        assert result.success == cqm.check_feasible(result.x) == (len(feasible) > 0)
        assert result.fun == pytest.approx(cqm.objective.energy(result.x))
        assert not result.success or result.fun == pytest.approx(feasible.first.energy)
    assert len(LinkmixSampler().sample_cqm(cqm, num_reads=2, max_evaluations=100)) == 2


@pytest.mark.parametrize(
    ("objective", "weight", "cause"),
    [
        (dimod.Real("r") + 1, None, "'r' is real"),
        (dimod.Integer("i") + 1, None, "'i' runs from 0 to"),
        (dimod.Binary("b"), 3, "is soft"),
        (
            dimod.Integer("i", upper_bound=9999) * dimod.Integer("j", upper_bound=9999),
            None,
            "terms",
        ),
    ],
)
def test_models_that_cannot_be_taken(objective, weight, cause):
    cqm = dimod.ConstrainedQuadraticModel()
    cqm.set_objective(objective)
    cqm.add_constraint(dimod.Binary("b") <= 1, weight=weight)
    with pytest.raises(linkmix.InputError, match=cause):
        linkmix.solve(cqm)


def test_a_dict_of_pairs():
    result = linkmix.solve(Quadratic({(0, 0): -1, (2, 2): -2, (0, 2): 2, (2, 0): 2}))
    assert (result.fun, result.x[[0, 2]].tolist()) == (-2, [0, 1])
    result = linkmix.solve(Quadratic({("a", "a"): 1, ("a", "b"): 2}, "max"))
    assert (result.fun, result.x) == (3, {"a": 1, "b": 1})
    with pytest.raises(linkmix.InputError, match="pair of variables"):
        Quadratic({"ab": 1})


def test_a_graph():
    shuffled = nx.MultiGraph([(3, 1), (1, 0, {"weight": 5}), (0, 3), (0, 3), (2, 2)])
    for graph in nx.karate_club_graph(), nx.grid_2d_graph(3, 3), shuffled:
        result = linkmix.solve(MaxCut(graph), seed=1, max_evaluations=10_000)
        side = [node for node in graph if result.x[node]]
        assert result.fun == nx.cut_size(graph, side, weight="weight") > 0


def test_written_qubos_mean_the_same_to_dimod():
    problem, stream = MaxCut.random(6), io.StringIO()
    linkmix.formats.write_problem(problem, stream, "qubo")
    bqm = coo.loads(stream.getvalue(), vartype="BINARY")
    for x in itertools.product([0, 1], repeat=6):
        assert bqm.energy(dict(enumerate(x))) == problem(x)
