"""Peers as the other benchmarks run them, and their shared output."""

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


def annealer(model, seconds):
    """D-Wave's annealing as a function of a seed: one read of as many sweeps as fill the time."""
    from dwave.samplers import SimulatedAnnealingSampler

    anneal, trial = SimulatedAnnealingSampler().sample, max(2_000_000 // len(model), 10)
    spent = anneal(model, num_sweeps=trial).info["timing"]["sampling_ns"] / 1e9
    return lambda seed: anneal(model, num_sweeps=int(trial * seconds / spent), seed=seed)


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
