"""Which products are worth fitting, sorted into kinds that each get a prior of their own."""

from itertools import combinations

import numpy as np

from linkmix.algorithms.auto.regression.features import Features

KINDS = 15
CLIQUES = 5  # the first kinds beyond pairs: all their pairs are known
PRIOR = np.repeat([0.1, 0.01, 0.002], 5)  # of a weight beyond pairs, by kind
_MAX_CELLS = 512  # in the table of one product


class Graph:
    """How many of the products found so far hold each pair of variables."""

    def __init__(self, features: Features, found: list[np.ndarray]) -> None:
        self.features, self.variable = features, features.variable
        self.counts = np.zeros((len(features.space),) * 2, np.int32)
        for products in found:
            for pair in combinations(self.variable[products].T, 2):
                np.add.at(self.counts, pair, 1)
        self.counts += self.counts.T

    def pair_kinds(self, pairs: np.ndarray, found: np.ndarray) -> np.ndarray:
        """By the short paths between the two variables, leaving out the pair's own product."""
        edges = (self.counts > 0).astype(np.float32)
        degrees, wedges = edges.sum(axis=1), edges @ edges
        squares = wedges @ edges - edges * (degrees[:, None] + degrees - 1)
        kinds = np.where(wedges > 0, 2 + np.minimum(wedges, 4), np.minimum(squares, 2))
        first, second = self.variable[pairs].T
        others = self.counts[first, second] - found
        return np.where(others > 0, 6 + np.minimum(others, 4), kinds[first, second]).astype(np.intp)

    def relatives(
        self, lower: np.ndarray, found: np.ndarray, higher: np.ndarray, limit: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The found products, and those one column away from a lower or a higher one.

        A product's kind says how many of its pairs are new, and how many such relatives it has.
        """
        order, key = found.shape[1], self.features.keys
        scopes = self.variable[lower]
        links = (self.counts > 0)[scopes].sum(axis=1)
        np.put_along_axis(links, scopes, 0, axis=1)
        sizes = self.features.space.sizes
        links[sizes[scopes].prod(axis=1)[:, None] * sizes > _MAX_CELLS] = 0
        links = links[:, self.variable]
        least = next((n for n in range(1, order) if (links >= n).sum() <= limit), order - 1)
        rows, columns = (each[:limit] for each in np.nonzero(links >= least))
        subsets = [np.delete(higher, i, axis=1) for i in range(order + 1)]
        products = np.vstack([found, np.column_stack([lower[rows], columns]), *subsets])
        _, firsts, counts = np.unique(key(products), return_index=True, return_counts=True)
        products, known = np.sort(products[firsts], axis=1), firsts < len(found)
        new = sum(self.counts[pair] <= known for pair in combinations(self.variable[products].T, 2))
        return products, 5 * np.minimum(new, 2) + (counts - known - 1).clip(0, 4)
