"""`ltga-2015` beside de Bokx's Java program (rdebokx/ltga-gomea-parallel at f172133).

That program stops only between generations, so this counts both ways.
Usage: python benchmarks/ltga_reference.py    (about 15 seconds)
"""

from dataclasses import dataclass

import numpy as np

from linkmix.algorithms import LTGA
from linkmix.offline.runs import Instance
from linkmix.problems import generate

# The problem, the population size, the runs, and the Java program's successes and mean evaluations.
REFERENCE = [
    ("onemax", 25, None, 1000, 1000, 639),
    ("trap", 10, None, 1000, 1000, 1157),
    ("trap", 25, None, 1000, 1000, 7382),
    ("trap", 100, None, 100, 100, 62796),
    ("trap", 50, 32, 100, 25, 6787),
    ("trap", 50, 64, 100, 89, 12936),
    ("trap", 50, 128, 100, 100, 25629),
    ("trap", 100, 64, 100, 81, 28038),
]


@dataclass
class WholeGenerations:
    goal: float
    size: int | None

    def search(self, run):
        ltga = LTGA()
        for size in [self.size] if self.size else (2**power for power in range(30)):
            deme = yield from ltga.start(run, size)
            while not deme.ended and run.best.score[1] < self.goal:
                yield from ltga.step(run, deme)
            if run.best.score[1] >= self.goal:
                return


def online_costs(instance, runs, size=None):
    """Evaluations of the solved runs: to the end of their generation, and to their first hit."""
    algorithm = WholeGenerations(instance.goal, size)
    results = (instance.solve(algorithm=algorithm, seed=seed, cache=False) for seed in range(runs))
    solved = [result for result in results if result.fun >= instance.goal]
    return np.transpose([(result.nfev, result.history[-1].evaluations) for result in solved])


if __name__ == "__main__":
    print("| Problem | n | Solved, Java | Solved | Java | Whole generations | To the first hit |")
    for kind, length, size, runs, successes, evaluations in REFERENCE:
        problem = generate(kind, length)
        whole, first = online_costs(Instance.of(problem, problem.optimum), runs, size)
        print(
            f"| {kind}:{length} | {size or 'doubling'} | {successes} of {runs} | {len(whole)} "
            f"| {evaluations:,} | {whole.mean():,.0f} ± {whole.std() / len(whole) ** 0.5:,.0f} "
            f"| {first.mean():,.0f} |"
        )
