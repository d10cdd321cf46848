"""How much sooner `auto` reaches the optimum of NK-S1 (l = 100) with workers than without.

The objective sleeps, for a fixed time or for one that varies threefold. With `--virtual` nothing
sleeps: an executor keeps the clock that its workers would show, and the optimizer's time is free.
"""

import argparse
import heapq
import statistics
import time
import zlib
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import linkmix
from linkmix.problems import NK


class VirtualPool(Executor):
    def __init__(self, workers, varies):
        self._max_workers, self.varies = workers, varies
        self.free_at, self.now = [0.0] * workers, 0.0

    def submit(self, function, genes):
        end = max(heapq.heappop(self.free_at), self.now) + duration(genes[0], self.varies)
        heapq.heappush(self.free_at, end)
        future, outcome = Future(), function(genes)

        def wait():
            self.now = max(self.now, end)
            return outcome

        future.result = wait
        return future


def duration(x, varies):
    """1 on average: from 0.5 to 1.5 where it varies."""
    return 0.5 + zlib.crc32(x.astype("u1").tobytes()) / 2**32 if varies else 1.0


def time_to_optimum(seed, workers, varies, sleep):
    """In units of the mean duration."""
    problem = NK(100, seed=seed)
    keywords = {"target": problem.optimum - 1e-9, "seed": seed, "max_evaluations": 10**5}
    if workers == 1:  # no need to wait: it would take this long, and the optimizer's time on top
        return linkmix.maximize(lambda x: problem(x), 100, **keywords).nfev

    def objective(x):
        time.sleep(sleep * duration(x, varies))
        return problem(x)

    with ThreadPoolExecutor(workers) if sleep else VirtualPool(workers, varies) as pool:
        result = linkmix.maximize(objective, 100, workers=pool, **keywords)
    assert result.success
    return result.seconds / sleep if sleep else pool.now


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--sleep", type=float, default=0.03, help="seconds, on average")
    parser.add_argument("--virtual", action="store_true")
    args = parser.parse_args()
    seeds, sleep = range(args.runs), 0 if args.virtual else args.sleep
    alone = [time_to_optimum(seed, 1, False, sleep) for seed in seeds]
    for workers in (8, 64):
        for varies in (False, True):
            gains = [alone[s] / time_to_optimum(s, workers, varies, sleep) for s in seeds]
            print(
                f"{workers:3} workers, {'varying' if varies else 'equal':8}durations: "
                f"{statistics.median(gains):5.1f}x sooner (least {min(gains):.1f}x)",
                flush=True,
            )


if __name__ == "__main__":
    main()
