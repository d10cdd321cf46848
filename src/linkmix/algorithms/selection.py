"""Tournament selection."""

import numpy as np

from linkmix.engine import Population


def tournament(population: Population, n: int, size: int, rng: np.random.Generator) -> Population:
    """The winners of n tournaments without replacement, so the best always survives."""
    rounds = -(-n * size // len(population))
    entrants = np.concatenate([rng.permutation(len(population)) for _ in range(rounds)])
    groups = entrants[: n * size].reshape(n, size)
    winners = groups[np.arange(n), population.fitness.take(groups).argmax(1)]
    return Population(population.solutions.take(winners, 0), population.scores.take(winners, 0))
