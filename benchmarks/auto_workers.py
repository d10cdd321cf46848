"""How much sooner `auto` reaches the optimum of NK-S1 (l = 100) with workers than without.

The objective sleeps, for a fixed time or for one that varies threefold. With `--virtual` nothing
sleeps: ask and tell keep the clock that the workers would show, and the optimizer's time is free.
"""

import argparse
import heapq
import statistics
import time
import zlib
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import linkmix


def duration(x, varies):
    """1 on average: from 0.5 to 1.5 where it varies."""
    return 0.5 + zlib.crc32(x.tobytes()) / 2**32 if varies else 1.0


def virtual_time(objective, length, workers, varies, **keywords):
    """As the engine does: two trials in flight for each worker, told in the order of asking."""
    optimizer = linkmix.Optimizer(length, batch_size=2 * workers, **keywords)
    free_at, flights, now = [0.0] * workers, deque(), 0.0
    while not optimizer.done:
        for trial in optimizer.ask(2 * workers):
            end = max(heapq.heappop(free_at), now) + duration(trial.x, varies)
            heapq.heappush(free_at, end)
            flights.append((end, trial))
        end, trial = flights.popleft()
        now = max(now, end)
        optimizer.tell(trial, objective(trial.x))
    return max(free_at)


def speedup(seed, workers, varies, sleep):
    problem = linkmix.problems.NK(100, seed=seed)
    keywords = {"target": problem.optimum - 1e-9, "seed": seed}
    # One worker would need this many sleeps, and the optimizer's time on top.
    alone = linkmix.maximize(lambda x: problem(x), 100, **keywords).nfev
    if not sleep:
        return alone / virtual_time(problem, 100, workers, varies, **keywords)

    def objective(x):
        time.sleep(sleep * duration(x, varies))
        return problem(x)

    with ThreadPoolExecutor(workers) as pool:
        return alone * sleep / linkmix.maximize(objective, 100, workers=pool, **keywords).seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--sleep", type=float, default=0.025, help="seconds, on average")
    parser.add_argument("--virtual", action="store_true")
    args = parser.parse_args()
    sleep = 0 if args.virtual else args.sleep
    for workers in (8, 64):
        for varies in (False, True):
            gains = [speedup(seed, workers, varies, sleep) for seed in range(args.runs)]
            print(
                f"{workers:3} workers, {'varying' if varies else 'equal':8}durations: "
                f"{statistics.median(gains):5.1f}x sooner (least {min(gains):.1f}x)",
                flush=True,
            )


if __name__ == "__main__":
    main()
