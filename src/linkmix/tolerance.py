"""When rounding alone can explain the difference between two values."""

EXACT = 2**53  # a float holds every integer up to here
_RELATIVE = 1e-12  # sums of the same terms in another order stay within this


def tolerance(value: float) -> float:
    """How far short of `value` another may fall, and still count as equal to it.

    A whole number has none: sums of whole numbers are exact, and large ones differ by little.
    """
    return _RELATIVE * abs(value) if value % 1 > 0 else 0


def least_reaching(score: float) -> float:
    """The least score that counts as reaching `score`, where greater is better."""
    return score - tolerance(score)
