"""Problems with hard constraints or penalties: linkmix beside other solvers, at equal time.

Usage: python benchmarks/constrained.py [FOLDER] [--only REGEX] [--seconds S] [--seeds N]

FOLDER/manifest.csv has the columns file, format, sense and best. It may have peer, and that
solver's values in 2 seconds as peer_in_2_cpu_seconds. The roster needs no folder.
"""

import argparse
import csv
import math
import re
from functools import partial
from pathlib import Path
from statistics import median
from threading import Timer
from typing import NamedTuple

import numpy as np
from peer import annealer, header, row

import linkmix
from linkmix import Count, Total
from linkmix.problems import MaxSat, Quadratic, TableSum
from linkmix.problems.pairwise import Pairwise


class Case(NamedTuple):
    """A peer takes the seconds and a seed, and returns its value or None."""

    problem: object
    peers: dict
    rules: tuple = ()


def cp_sat(build, seconds, seed):
    """With one worker. Building its model is not timed."""
    from ortools.sat.python import cp_model

    build(model := cp_model.CpModel())
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
    solver.parameters.max_time_in_seconds = seconds
    found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return solver.objective_value if found else None


def clauses_of(problem):
    """The soft clauses with their weights, and the hard ones."""
    literals = (problem.members.astype(int) + 1) * np.where(problem.wanted, -1, 1)
    clauses = [each.tolist() for each in np.split(literals, problem.starts[1:-1])]
    weights = problem.weights[: problem.soft].astype(int).tolist()
    return [*zip(clauses, weights, strict=False)], clauses[problem.soft :]


def add_clauses(problem, model):
    bits, costs = [model.new_bool_var("") for _ in range(problem.length)], []
    soft, hard = clauses_of(problem)
    for clause, weight in soft + [(clause, 0) for clause in hard]:
        literals = [bits[k - 1] if k > 0 else ~bits[-k - 1] for k in clause]
        if weight:
            literals.append(broken := model.new_bool_var(""))
            costs.append(weight * broken)
        model.add_bool_or(literals)
    model.minimize(sum(costs))


def rc2(problem, seconds, seed):
    """python-sat's exact solver, which has a value only once it has a proof."""
    from pysat.examples.rc2 import RC2Stratified
    from pysat.formula import WCNF

    formula, (soft, hard) = WCNF(), clauses_of(problem)
    formula.extend(hard)
    formula.extend(*map(list, zip(*soft, strict=True)))
    with RC2Stratified(formula, adapt=True, exhaust=True, minz=True) as solver:
        (timer := Timer(seconds, solver.interrupt)).start()
        model = solver.compute(expect_interrupt=True)
        timer.cancel()
        return solver.cost if model and not solver.interrupted else None


def dwave(problem, method, seconds, seed):
    """One read of its tabu search, or of as many sweeps of its annealer as fill the time."""
    import dimod
    from dwave.samplers import TabuSampler

    matrix, offset = problem.triangle()
    model = dimod.BQM.from_qubo(dict(matrix.todok()), offset) * -problem.sign
    if method == "tabu":
        best = TabuSampler().sample(model, timeout=int(1000 * seconds), seed=seed)
    else:
        best = annealer(model, seconds)(seed)
    return -problem.sign * best.first.energy


def instance(path, entry):
    problem = linkmix.read_problem(path, entry["format"], entry["sense"])
    if isinstance(problem, MaxSat):
        add = partial(add_clauses, problem)
        return Case(problem, {"CP-SAT": partial(cp_sat, add), "RC2": partial(rc2, problem)})
    methods = ["annealing", "tabu"][: 2 if problem.length < 5000 else 1]  # tabu's matrix is dense
    pairwise = isinstance(problem, Pairwise)
    return Case(problem, {each: partial(dwave, problem, each) for each in methods if pairwise})


def quadratic_knapsack(path):
    """Billionnet and Soutif's format."""
    length, *numbers = map(int, re.match(r"\S+([\s\d]+)", path.read_text().strip())[1].split())
    profits, pairs = np.diag(numbers[:length]), np.triu_indices(length, 1)
    end = length + len(pairs[0])
    profits[pairs], capacity = numbers[length:end], numbers[end + 1]
    weights = numbers[end + 2 : end + 2 + length]
    return Case(Quadratic(profits, "max"), {}, (Total(dict(enumerate(weights)), max=capacity),))


def roster():
    """20 people are off, or work one of three shifts, on each of 28 days."""
    costs, needed = np.random.default_rng(0).integers(0, 10, (20, 28, 4)), {1: 5, 2: 4, 3: 3}
    places, earlier = np.arange(20 * 28).reshape(20, 28), [(2, 1), (3, 1), (3, 2)]
    order = np.zeros((4, 4))
    order[tuple(np.transpose(earlier))] = math.inf
    nights = np.stack([places[:, :-1].ravel(), places[:, 1:].ravel()], 1).tolist()
    terms = places.reshape(-1, 1).tolist() + nights
    problem = TableSum(terms, [*costs.reshape(-1, 4)] + [order] * len(nights), [4] * 560, "min")
    rules = [Count(shift, day, equals=needed[shift]) for day in places.T for shift in needed]
    rules += [Count(0, days, min=10, max=13) for days in places]
    rules += [Count(0, days[d : d + 6], min=1) for days in places for d in range(23)]

    def build(model):
        x = np.array([model.new_bool_var("") for _ in costs.flat]).reshape(-1, 4)
        for shifts in x:
            model.add_exactly_one(shifts)
        for rule in rules:
            low, high = (rule.equals,) * 2 if rule.equals else (rule.min, rule.max or 6)
            model.add_linear_constraint(sum(x[rule.among, rule.value]), low, high)
        for today, tomorrow in nights:
            for first, second in earlier:
                model.add_bool_or(~x[today, first], ~x[tomorrow, second])
        model.minimize(sum(int(c) * bit for c, bit in zip(costs.flat, x.flat, strict=True)))

    return Case(problem, {"CP-SAT": partial(cp_sat, build)}, tuple(rules))


def middle(values, sign):
    """The median, where no solution is the worst."""
    return sign * median(-math.inf if value is None else sign * value for value in values)


def shown(value):
    return f"{value:,.0f}" if math.isfinite(value) else "none"


def race(name, case, entry, seconds, seeds):
    problem, sign = case.problem, case.problem.sign
    solve = partial(linkmix.solve, problem, require=list(case.rules) or None, progress=False)
    solve(max_seconds=seconds / 2)  # loads the kernels
    results = [solve(max_seconds=seconds, seed=seed) for seed in seeds]
    ours = middle([None if each.maxcv else each.fun for each in results], sign)
    peers = {n: middle([peer(seconds, s) for s in seeds], sign) for n, peer in case.peers.items()}
    if listed := re.findall(r"-?\d+", entry.get("peer_in_2_cpu_seconds", "")):
        peers[f"{entry['peer']} (listed)"] = middle(map(float, listed), sign)
    goal = max((sign * value for value in peers.values()), default=sign * ours)
    runs = [solve(max_seconds=seconds, seed=seed, target=sign * goal) for seed in seeds]
    needed = median(each.seconds if each.success else math.inf for each in runs)
    others = "; ".join(f"{peer} {shown(value)}" for peer, value in peers.items())
    known = shown(float(entry["best"])) if entry.get("best") else ""
    row(name, known, shown(ours), others, f"{needed:.2g}" if needed < math.inf else "not reached")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--only", default="", help="use the problems that match")
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    entries = [{"file": "roster"}]
    if options.folder:
        with open(options.folder / "manifest.csv", newline="", encoding="utf-8-sig") as file:
            entries += csv.DictReader(file)
    header("Problem", "Best known", "linkmix", "Peers", "Seconds to the best of those")
    for entry in (each for each in entries if re.search(options.only, each["file"])):
        if "format" not in entry:
            case = roster()
        elif "profits" in entry["format"]:
            case = quadratic_knapsack(options.folder / entry["file"])
        else:
            case = instance(options.folder / entry["file"], entry)
        name = entry["file"].removesuffix(".xz")
        race(name, case, entry, options.seconds, range(1, 1 + options.seeds))


if __name__ == "__main__":
    main()
