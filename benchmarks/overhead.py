"""CPU time for each evaluation, for each way of calling an objective.

python benchmarks/overhead.py [PRESET ...]
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import linkmix

LENGTH = 100
WEIGHTS = np.random.default_rng(0).random(LENGTH)


def objective(x):
    """Without structure, so that no run ends early. Takes one solution or several."""
    return x.dot(WEIGHTS) * 1e6 % 1


def ask_and_tell(**keywords):
    optimizer = linkmix.Optimizer(LENGTH, **keywords)
    while trials := optimizer.ask(16):
        for trial in trials:
            optimizer.tell(trial, objective(trial.x))
    return optimizer.result


def ways(folder, threads):
    def call(**fixed):
        return lambda **keywords: linkmix.maximize(objective, LENGTH, **fixed, **keywords)

    return {
        "plain": call(),
        "constraint": call(constraint=lambda x: 0),
        "batch_size=16": call(batch_size=16),
        "vectorized": call(vectorized=True),
        "ask and tell": ask_and_tell,
        "checkpoint": call(checkpoint=Path(folder, "journal")),
        "its replay": call(checkpoint=Path(folder, "journal")),
        "2 threads": call(workers=threads),
        "2 processes": call(workers=2),
    }


def main():
    for preset in sys.argv[1:] or ["auto", "gomea"]:
        linkmix.maximize(objective, LENGTH, algorithm=preset, max_evaluations=20_000, batch_size=2)
        linkmix.maximize(objective, LENGTH, algorithm=preset, max_evaluations=20_000)
        print(f"{preset}: microseconds for each evaluation, in the calling process")
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as threads:
            for name, run in ways(folder, threads).items():
                budget = 5_000 if name.startswith("2") else 100_000
                start = time.process_time()
                result = run(algorithm=preset, max_evaluations=budget, seed=1)
                print(f"  {name:14}{(time.process_time() - start) / result.nfev * 1e6:7.1f}")


if __name__ == "__main__":
    main()
