from fractions import Fraction
from math import prod

import mpmath
import numpy as np
import pytest

from jointrisk.numeric.gauss import normal_rule, power_rule
from jointrisk.numeric.rounding import EPS


def moment(rule, power):
    return mpmath.fsum(mpmath.exp(w) * mpmath.mpf(x) ** power for x, w in zip(*rule, strict=True))


@pytest.mark.parametrize("shape", ["1", "0.003", "0.3", "1.2", "20"])
@pytest.mark.parametrize("order", [2, 7, 24])
def test_a_power_rule_integrates_polynomials_to_the_last_bits(order, shape):
    rule = power_rule(order, Fraction(shape))
    for power in (0, 3, 2 * order - 1):
        # A node's rounding is raised to the power, and a weight's is that of its logarithm.
        allowed = EPS * (power + np.abs(rule[1][-1]) + 4)
        assert abs(moment(rule, power) * (power + mpmath.mpf(shape)) - 1) < allowed


@pytest.mark.parametrize("order", [1, 2, 9, 32])
def test_a_normal_rule_gives_the_normal_moments(order):
    rule = normal_rule(order)
    assert abs(moment(rule, 1)) < EPS
    for power in range(0, 2 * order, 2):
        assert abs(moment(rule, power) / prod(range(1, power, 2)) - 1) < EPS * (power + 2)
