"""The inner loops of a Gaussian process.

They use no BLAS, whose rounding depends on its number of threads. A *root* is the inverse of the
covariance matrix's lower Cholesky factor. It grows by one row for each point, and zeros fill the
rest of its array. *Known* points are stored one a column.
"""

import math

import numpy as np

from linkmix.compiled import helper, jit_sums

_LEAST_VARIANCE = 1e-12  # rounding can take a variance below zero
_DECIMALS = 6  # that count in a comparison; rounding errors are far smaller


def coarse(values: np.ndarray) -> np.ndarray:
    """The values as they are compared. Many tie, and a processor's rounding must not order them."""
    return values.round(_DECIMALS)


@helper
def _along_column(own: float, other: float) -> float:
    return min((own - other) * (own - other), 1.0)


@jit_sums
def distances(points: np.ndarray, known: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """The distance from each point to each known one.

    Points are often alike, so each is reckoned by how it differs from the first.
    """
    first, count = out[0], out.shape[1]
    for j in range(count):
        first[j] = 0.0
    for column in range(len(weights)):
        weight, base, others = weights[column], points[0, column], known[column]
        for j in range(count):
            first[j] += weight * _along_column(base, others[j])
    for i in range(1, len(points)):
        row = out[i]
        for j in range(count):
            row[j] = first[j]
        for column in range(len(weights)):
            own, base = points[i, column], points[0, column]
            if own != base:
                weight, others = weights[column], known[column]
                for j in range(count):
                    change = _along_column(own, others[j]) - _along_column(base, others[j])
                    row[j] += weight * change


@jit_sums
def to_covariances(apart: np.ndarray, slope: float, offset: float) -> None:
    """Turn distances into covariances: a rational quadratic, a linear part and a constant."""
    for i in range(len(apart)):
        row = apart[i]
        for j in range(len(row)):
            row[j] = 1 / (1 + row[j]) - slope * row[j] + offset


@jit_sums
def extend_root(root: np.ndarray, covariances: np.ndarray, noise: float) -> None:
    """Add the last points to a root. `covariances` has a row for each, and a column for all."""
    count = covariances.shape[1]
    for n in range(count - len(covariances), count):
        own, new = covariances[n - count], root[n]
        for j in range(n):
            new[j] = 0.0
        variance = own[n] + noise
        for i in range(n):
            row, whitened = root[i], 0.0
            for j in range(i + 1):
                whitened += row[j] * own[j]
            for j in range(i + 1):
                new[j] -= whitened * row[j]
            variance -= whitened * whitened
        new[n] = 1.0
        scale = 1 / math.sqrt(max(variance, noise))
        for j in range(n + 1):
            new[j] *= scale


@jit_sums
def solve(root: np.ndarray, values: np.ndarray, out: np.ndarray) -> float:
    """Add the inverse covariance times the values to `out`. Return their whitened mean square."""
    total = 0.0
    for i in range(len(values)):
        row, whitened = root[i], 0.0
        for j in range(i + 1):
            whitened += row[j] * values[j]
        for j in range(i + 1):
            out[j] += whitened * row[j]
        total += whitened * whitened
    return total / len(values)


@jit_sums
def posterior(
    root: np.ndarray,
    covariances: np.ndarray,
    coefficients: np.ndarray,
    prior: float,
    amplitude: float,
    out: np.ndarray,
) -> None:
    """The mean and standard deviation at each point, as the two rows of `out`.

    Most of the time goes here. Four points meet two rows at once, to do more for each load.
    """
    last, count = len(covariances) - 1, covariances.shape[1]
    for start in range(0, last + 1, 4):
        places = start, min(start + 1, last), min(start + 2, last), min(start + 3, last)
        a, b = covariances[places[0]], covariances[places[1]]
        c, d = covariances[places[2]], covariances[places[3]]
        left_a = left_b = left_c = left_d = prior
        for i in range(0, count, 2):
            upper, lower = root[i], root[min(i + 1, count - 1)]
            a0 = b0 = c0 = d0 = a1 = b1 = c1 = d1 = 0.0
            for j in range(min(i + 2, count)):
                u, v = upper[j], lower[j]
                a0, b0, c0, d0 = a0 + u * a[j], b0 + u * b[j], c0 + u * c[j], d0 + u * d[j]
                a1, b1, c1, d1 = a1 + v * a[j], b1 + v * b[j], c1 + v * c[j], d1 + v * d[j]
            both = i + 1 < count
            left_a -= a0 * a0 + both * a1 * a1
            left_b -= b0 * b0 + both * b1 * b1
            left_c -= c0 * c0 + both * c1 * c1
            left_d -= d0 * d0 + both * d1 * d1
        for k, left in enumerate((left_a, left_b, left_c, left_d)):
            out[1, places[k]] = math.sqrt(amplitude * max(left, _LEAST_VARIANCE))
    for i in range(last + 1):
        row, mean = covariances[i], 0.0
        for j in range(len(coefficients)):
            mean += row[j] * coefficients[j]
        out[0, i] = mean


@jit_sums
def likelihood_gradient(
    root: np.ndarray,
    apart: np.ndarray,
    known: np.ndarray,
    coefficients: np.ndarray,
    amplitude: float,
    slope: float,
    out: np.ndarray,
) -> tuple[float, float, float]:
    """Derivatives of the log marginal likelihood (Rasmussen and Williams 2006, equation 5.9).

    Those by each column's weight are added to `out`. Those by the slope, the offset and the noise
    are returned.
    """
    count = len(apart)
    pull = np.empty(count)  # the derivative by each covariance of one row
    by_slope = by_offset = by_noise = 0.0
    for i in range(count):
        for j in range(i + 1):
            pull[j] = coefficients[i] / amplitude * coefficients[j]
        for k in range(i, count):
            row, factor = root[k], root[k, i]
            for j in range(i + 1):
                pull[j] -= factor * row[j]
        by_noise += pull[i] / 2
        row = apart[i]
        for j in range(i):
            by_offset += pull[j]
            by_slope -= pull[j] * row[j]
            pull[j] *= -slope - 1 / ((1 + row[j]) * (1 + row[j]))
        for column in range(len(out)):
            others, own, total = known[column], known[column, i], 0.0
            for j in range(i):
                total += pull[j] * _along_column(own, others[j])
            out[column] += total
    return by_slope, by_offset + by_noise, by_noise
