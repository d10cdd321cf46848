"""Is the objective a sum of small terms, perhaps seen through a power or a logarithm?

Four changes drawn at random almost never share a small term. The fourth difference over the 16
corners of their cube is then zero, or as large as the rounding error.
"""

import math
from typing import Any, NamedTuple

import numpy as np

ORDER = 4
CORNERS = (np.arange(2**ORDER)[:, None] >> np.arange(ORDER) & 1).astype(bool)
_SIGNS = (-1.0) ** CORNERS.sum(axis=1)
_ROUNDING = 2e-15
_SMALL = 1e-2  # of the spread in a cube: a greater difference is no rounding error
_EXPONENTS = (0, 1 / 2, 1 / 3, 2, 3, -1)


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
        """Whether the fourth difference of each cube vanishes."""
        with np.errstate(all="ignore"):
            return np.abs(self(cubes) @ _SIGNS) <= len(_SIGNS) * self.error


def find_link(cubes: np.ndarray) -> Link | None:
    """The link under which most of these cubes, one a row, are flat."""
    if not (np.abs(cubes) < 1e300).all():
        return None
    fourth, third = np.abs(cubes @ _SIGNS), np.abs(cubes[:, :8] @ _SIGNS[:8])
    small = fourth <= _SMALL * np.ptp(cubes, axis=1)
    exact = Link(error=_ROUNDING * np.abs(cubes).max())
    if _most(exact.flat(cubes)) and (exact.flat(cubes) == small).all():
        return exact
    for exponent in _EXPONENTS if (cubes * np.sign(cubes[0, 0]) > 0).all() else ():
        link = Link(exponent, cubes[0, 0])
        link = link._replace(error=4 * _ROUNDING * (1 + np.abs(link(cubes)).max()))
        if math.isfinite(link.error) and _most(link.flat(cubes)):
            return link
    # Errors grow from one difference to the next, where the curvature of a transform fades.
    if _most(small) and fourth[small].max() > 0.5 * np.median(third):
        return Link(error=max(exact.error, fourth[small].max() / 2))
    return None


def _most(passed: np.ndarray) -> bool:
    return bool(2 * passed.sum() > len(passed))
