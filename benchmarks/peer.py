"""The `gomea` package as the other benchmarks run it, and their shared output."""

import time
from statistics import median


def run_gomea(fitness, seed, static=False, **limits):
    """Its statistics, and the seconds that the call took."""
    import gomea

    # Kept in a variable: the optimizer holds no reference, and would use it after it is freed.
    model = gomea.linkage.StaticLinkageTree() if static else gomea.linkage.LinkageTree()
    optimizer = gomea.DiscreteGOMEA(
        fitness=fitness, linkage_model=model, random_seed=seed, **limits
    )
    return timed(optimizer.run)


def timed(call, *args, **keywords):
    start = time.perf_counter()
    returned = call(*args, **keywords)
    return returned, time.perf_counter() - start


def medians(rows):
    return [median(column) for column in zip(*rows, strict=True)]


def header(*names):
    print("\n| " + " | ".join(names) + " |\n|---|" + "--:|" * (len(names) - 1), flush=True)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
