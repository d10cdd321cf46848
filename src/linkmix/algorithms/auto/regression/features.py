"""Products of contrasts, which are orthonormal over uniformly random solutions.

For bits they are the Walsh functions. A product is a row of column numbers, in rising order.
"""

import numpy as np

from linkmix.compiled import jit
from linkmix.problems import TableSum
from linkmix.space import Space

_MAX_CONTRASTS = 15  # of one variable; the slowest cosines serve for many ordered values
_MAX_CELLS = 2**12  # of a product's table; larger ones would take seconds and gigabytes to write
_DENSE = 0.1  # of all pairs; above this, one product of matrices is quicker than a loop


class Features:
    def __init__(self, space: Space) -> None:
        self.space = space
        counts = self.count(space)
        self.variable = np.repeat(np.arange(len(space)), counts)  # of each column
        self._frequency = 1 + np.arange(counts.sum()) - (np.cumsum(counts) - counts)[self.variable]
        self._salts = np.random.PCG64(0).random_raw(len(self.variable))
        self.columns = np.empty((len(self.variable), 0), np.float32)  # one entry for each sample

    @staticmethod
    def count(space: Space) -> np.ndarray:
        """How many contrasts each variable has."""
        return np.minimum(space.sizes - 1, _MAX_CONTRASTS)

    def keys(self, products: np.ndarray) -> np.ndarray:
        """A number for each product, whatever the order of its columns."""
        return self._salts[products].sum(axis=1)

    def _contrast(self, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
        step = np.pi * self._frequency[columns] / self.space.sizes[self.variable[columns]]
        return np.sqrt(2) * np.cos(step[:, None] * (values + 0.5))

    def extend(self, solutions: np.ndarray) -> None:
        new = self._contrast(np.arange(len(self.variable)), solutions.T[self.variable])
        self.columns = np.hstack([self.columns, new], dtype=np.float32)

    def predict(self, products: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of products of one order, at each sample."""
        columns = self.columns
        if self._dense(products):
            matrix = np.zeros((len(columns), len(columns)), np.float32)
            matrix[products[:, 0], products[:, 1]] = weights
            return np.einsum("ij,ij->j", matrix @ columns, columns)
        total, scratch = np.zeros((2, columns.shape[1]), np.float32)
        _add_products(columns, products, weights.astype(np.float32), total, scratch)
        return total

    def correlate(self, products: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The mean over the samples of each product times these values."""
        columns, values = self.columns, (values / len(values)).astype(np.float32)
        if self._dense(products):
            return ((columns * values) @ columns.T)[products[:, 0], products[:, 1]]
        sums = np.empty(len(products), np.float32)
        _dot_products(columns, products, values, sums, np.empty_like(values))
        return sums

    def _dense(self, products: np.ndarray) -> bool:
        return products.shape[1] == 2 and len(products) > _DENSE * len(self.columns) ** 2

    def as_sum(self, terms: list[tuple[np.ndarray, np.ndarray]]) -> TableSum:
        """Weighted products as a problem that can be searched."""
        scopes, tables = [], []
        for products, weights in terms:
            shapes = self.space.sizes[self.variable[products]]
            for shape in np.unique(shapes, axis=0):
                if len(shape) > 1 and shape.prod() > _MAX_CELLS:
                    continue
                chosen = (shapes == shape).all(axis=1)
                table = weights[chosen, None]
                for columns, size in zip(products[chosen].T, shape, strict=True):
                    factor = self._contrast(columns, np.arange(size))
                    table = (table[:, :, None] * factor[:, None, :]).reshape(len(table), -1)
                scopes += self.variable[products[chosen]].tolist()
                tables += list(table)
        return TableSum(scopes, tables, self.space)


@jit
def _add_products(
    columns: np.ndarray,
    products: np.ndarray,
    weights: np.ndarray,
    total: np.ndarray,
    scratch: np.ndarray,
) -> None:
    for t in range(len(products)):
        weight = weights[t]
        for i in range(len(total)):
            scratch[i] = weight
        for member in products[t, 1:]:
            column = columns[member]
            for i in range(len(total)):
                scratch[i] *= column[i]
        column = columns[products[t, 0]]
        for i in range(len(total)):
            total[i] += scratch[i] * column[i]


@jit
def _dot_products(
    columns: np.ndarray,
    products: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    scratch: np.ndarray,
) -> None:
    for t in range(len(products)):
        for i in range(len(values)):
            scratch[i] = values[i]
        for member in products[t, 1:]:
            column = columns[member]
            for i in range(len(values)):
                scratch[i] *= column[i]
        sums[t] = np.dot(scratch, columns[products[t, 0]])
