"""Is the objective a sum of small terms, perhaps seen through a power or a logarithm?

Four changes drawn at random almost never share a small term. The fourth difference over the 16
corners of their cube is then zero, or as large as the rounding error.
"""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

ORDER = 4
LARGEST_VALUE = 1e300  # differences of greater ones overflow
_SIGNS = (-1.0) ** np.bitwise_count(np.arange(2**ORDER))
_ROUNDING = 2e-15
_SMALL = 1e-2  # of the spread in a cube: a greater difference is no rounding error
_EXPONENTS = (0, 1 / 2, 1 / 3, 2, 3, -1)
_FEW_ROUNDED = 0.2  # of the third differences may be small by chance, where values are exact
_CURVED = 3  # times the third differences, which the second ones exceed under a curve
_NEGLIGIBLE = 1e-4  # of the second differences; third ones below this are rounding in any case


class Link(NamedTuple):
    """A rising function that turns the objective into a sum, and the error of one value."""

    exponent: float = 1  # of a Box-Cox transform, which is the logarithm at 0
    unit: float = 1.0
    error: float = 0.0

    def __call__(self, values: Any) -> Any:
        if self.exponent == 1:
            return values
        with np.errstate(all="ignore"):
            logs = np.log(values / self.unit)
            powers = np.expm1(self.exponent * logs) / self.exponent if self.exponent else logs
        return math.copysign(1, self.unit) * powers

    @property
    def name(self) -> str:
        return {1.0: "identity", 0.0: "logarithm"}.get(self.exponent, f"power {self.exponent:.3g}")

    def flat(self, cubes: np.ndarray) -> np.ndarray:
        """Whether the highest difference vanishes, for cubes of any order along the last axis."""
        corners = cubes.shape[-1]
        with np.errstate(all="ignore"):
            return np.abs(self(cubes) @ _SIGNS[:corners]) <= corners * self.error

    def covering(self, values: np.ndarray) -> "Link":
        """The same link, with room for the rounding of values as large as these."""
        return self._replace(error=max(self.error, _ROUNDING * np.abs(self(values)).max()))


def faces(cubes: np.ndarray, order: int) -> np.ndarray:
    """The cubes of a lower order that share the first corner."""
    axes = np.array(list(combinations(range(ORDER), order)))
    return cubes[:, 2**axes @ (np.arange(2**order) >> np.arange(order)[:, None] & 1)]


def find_link(cubes: np.ndarray) -> Link | None:
    """The link under which most of these cubes, one a row, are flat."""
    if not (np.abs(cubes) < LARGEST_VALUE).all():
        return None
    thirds = np.hstack([faces(cubes, 3), faces(cubes[:, ::-1], 3)])
    third, fourth = np.abs(thirds @ _SIGNS[:8]), np.abs(cubes @ _SIGNS)
    small = _SMALL * np.ptp(cubes, axis=1)
    exact = Link().covering(cubes)
    rounded = (third <= small[:, None]) & ~exact.flat(thirds)
    if _most(exact.flat(cubes)) and rounded.mean() < _FEW_ROUNDED:
        return exact
    for exponent in _EXPONENTS if (cubes * np.sign(cubes[0, 0]) > 0).all() else ():
        link = Link(exponent, cubes[0, 0])
        link = link._replace(error=4 * _ROUNDING * (1 + np.abs(link(cubes)).max()))
        if math.isfinite(link.error) and _most(link.flat(cubes)):
            return link
    if not (_most(fourth <= small) and rounded.any()):
        return None
    # A transform's curvature also gives small differences, but greater ones at a lower order.
    typical, second = np.median(third[rounded]), np.abs(faces(cubes, 2) @ _SIGNS[:4])
    curved = np.quantile(second, 0.25) > _CURVED * typical > _NEGLIGIBLE * np.median(second)
    return None if curved else Link(error=third[rounded].max())


def _most(passed: np.ndarray) -> bool:
    return bool(2 * passed.sum() > len(passed))
