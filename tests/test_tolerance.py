import math

import numpy as np
import pytest

from linkmix.tolerance import least_reaching


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sum_in_any_order_reaches_itself(sign):
    rng = np.random.default_rng(0)
    terms = sign * rng.random(10_000)
    sums = {float(np.cumsum(rng.permutation(terms))[-1]) for _ in range(50)}
    assert least_reaching(max(sums)) <= min(sums) < max(sums)
    assert least_reaching(max(sums)) > max(sums) - 1e-6


@pytest.mark.parametrize("score", [0, -3, 1e15, 10**17 + 1, math.inf, -math.inf])
def test_whole_numbers_and_infinities_are_exact(score):
    assert least_reaching(score) == score
