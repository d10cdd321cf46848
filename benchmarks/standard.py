"""The field's standard black boxes: evaluations to the optimum, beside the best of four peers.

The peers are Goldman's P3, Dushatskiy's GOMEA-P3 and CGOMEA-P3, and the `gomea` package 1.1.0.
Each stored count is the least of their medians of distinct solutions, from 20 or 40 runs of their
own programs on instances of the same family. A run of ours fails at four times that count.
"""

import argparse
import statistics

import numpy as np
from auto import measure
from auto_families import instance, nk, pbo, searched, trap
from auto_general import better_of, hierarchy, knapsack, warped
from peer import header, row

from linkmix.problems import Ising, MaxCut


def cut(problem):
    """An Ising energy is a cut too, with the couplings negated."""
    weights = -problem.sign * problem.weights
    return searched(problem.length, problem.edges, np.outer(weights, [0, -1, -1, 0]))


def uniform_3sat(rng, length, count):
    """The first of such random formulas that is satisfiable."""
    while True:
        scopes = [rng.choice(length, 3, replace=False) for _ in range(count)]
        case = searched(length, scopes, np.arange(8) != rng.integers(8, size=(count, 1)))
        if case.optimum == count:
            return case


def seed(rng):
    return int(rng.integers(2**32))


# Each family has the best peer's count for each length.
GROUPS = {
    "Sums of small terms": {
        "Traps of five": (lambda rng, n: trap(n, 5), {100: 6228, 200: 16040, 400: 39254}),
        "NK-S1": (lambda rng, n: nk(rng, n, 5), {50: 21356, 100: 95238, 200: 370042}),
        "Complete MAXCUT": (
            lambda rng, n: cut(MaxCut.random(n, seed(rng))),
            {50: 9145, 100: 163723},
        ),
        "Ising spin glasses": (
            lambda rng, n: cut(Ising.random(n, seed(rng))),
            {196: 30154, 400: 155732},
        ),
        "Random 3-SAT": (lambda rng, n: uniform_3sat(rng, n, 218), {50: 5264}),
        "OneMax with epistasis": (lambda rng, n: pbo(7, n), {100: 59619}),
    },
    "No such sums": {
        "Rugged OneMax": (lambda rng, n: pbo(9, n), {100: 20090}),
        "LeadingOnes with epistasis": (lambda rng, n: pbo(14, n), {32: 31958}),
        "HIFF": (lambda rng, n: hierarchy(n, 2, [1, 0, 1]), {128: 8806}),
        "Knapsack": (lambda rng, n: knapsack(rng, n, None, (-9, 10), 2), {30: 84726}),
        "The better of two traps": (
            lambda rng, n: better_of(rng, trap(n, 5), trap(n, 5)),
            {50: 9375},
        ),
        "Traps through a rising curve": (lambda rng, n: warped(rng, trap(n, 5)), {100: 6814}),
        "NK-S1 through a rising curve": (lambda rng, n: warped(rng, nk(rng, n, 5)), {100: 95238}),
    },
    "Easy problems": {
        "OneMax": (lambda rng, n: pbo(1, n), {100: 101}),
        "LeadingOnes": (lambda rng, n: pbo(2, n), {100: 2446}),
        "Eight queens": (lambda rng, n: pbo(23, n), {64: 2522}),
    },
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--optimizer", default="auto", help="a preset, or auto-MOVE to omit a move")
    parser.add_argument("--smallest", action="store_true", help="only each family's first length")
    options = parser.parse_args()
    header("Problem", "Bits", "Best peer", "linkmix", "Fewer")
    for group, families in GROUPS.items():
        gains = []
        for name, (family, counts) in families.items():
            for length, count in [*counts.items()][: 1 if options.smallest else None]:
                runs = range(options.runs)
                cases = [instance(lambda rng: family(rng, length), run) for run in runs]  # noqa: B023
                ours = statistics.median(
                    measure(options.optimizer, cases[run], 4 * count, run)[0] for run in runs
                )
                gains.append(count / ours)
                row(name, length, f"{count:,}", f"{ours:,.0f}", f"{gains[-1]:.1f}x")
        row(f"**{group}**", "", "", "", f"**{statistics.geometric_mean(gains):.1f}x**")


if __name__ == "__main__":
    main()
