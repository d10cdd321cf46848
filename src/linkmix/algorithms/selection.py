"""Selection: by tournament, and for diversity."""

import numpy as np

from linkmix.engine import Population


def tournament(population: Population, n: int, size: int, rng: np.random.Generator) -> Population:
    """The winners of n tournaments without replacement, so the best always survives."""
    rounds = -(-n * size // len(population))
    entrants = np.concatenate([rng.permutation(len(population)) for _ in range(rounds)])
    groups = entrants[: n * size].reshape(n, size)
    winners = groups[np.arange(n), population.fitness.take(groups).argmax(1)]
    return Population(population.solutions.take(winners, 0), population.scores.take(winners, 0))


def farthest_first(points: np.ndarray, first: int, count: int, norm: int = 2) -> list[int]:
    """So many points, of which each further one is the farthest from those already chosen."""
    chosen, nearest = [first], np.full(len(points), np.inf)
    while len(chosen) < count:
        nearest = np.minimum(nearest, np.linalg.norm(points - points[chosen[-1]], norm, axis=1))
        nearest[chosen[-1]] = -1
        chosen.append(int(nearest.argmax()))
    return chosen
