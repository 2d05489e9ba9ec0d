"""Gauss rules whose nodes and weights are right to the last bit.

SciPy's Gauss-Jacobi rules are off by up to 4e-12 for a power near -1, and its Gauss-Legendre rules
by 1e-14. Here eigenvalues only start Newton's method on the three-term recurrence, in decimals.
"""

from collections.abc import Sequence
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import cache, lru_cache

import numpy as np

from jointrisk.cohort import Floats

_DIGITS = Context(prec=36)
_NEWTON_STEPS = 3


def _rule(means: Sequence[Decimal], squares: Sequence[Decimal]) -> tuple[Floats, Floats]:
    """Return nodes and log weights for p[k+1] = (x - means[k]) p[k] - squares[k] p[k-1].

    squares[0] is the total weight.
    """
    below = np.sqrt(np.array(squares[1:], dtype=float))
    jacobi_matrix = np.diag(np.array(means, dtype=float)) + np.diag(below, -1)
    nodes = np.array([Decimal(x) for x in np.linalg.eigvalsh(jacobi_matrix)], dtype=object)
    for _ in range(_NEWTON_STEPS):
        before, value, slope_before, slope = nodes * 0, nodes * 0 + 1, nodes * 0, nodes * 0
        for mean, square in zip(means, squares, strict=True):
            slope_before, slope = slope, value + (nodes - mean) * slope - square * slope_before
            before, value = value, (nodes - mean) * value - square * before
        nodes = nodes - value / slope
    weights = np.prod(np.array(squares, dtype=object)) / (before * slope)
    return nodes.astype(float), np.log(weights.astype(float))


@lru_cache(maxsize=1024)
def power_rule(order: int, shape: Fraction) -> tuple[Floats, Floats]:
    """Return nodes and log weights for the weight x^(shape - 1) on [0, 1]."""
    with localcontext(_DIGITS):
        s = Decimal(shape.numerator) / shape.denominator
        means, squares = [s / (s + 1)], [1 / s]
        for k in range(1, order):
            n = 2 * k - 1 + s
            means.append((1 + (s - 1) ** 2 / (n * (n + 2))) / 2)
            squares.append((k * (k - 1 + s) / n) ** 2 / ((n + 1) * (2 * k - 2 + s)))
        return _rule(means, squares)


@lru_cache(maxsize=256)
def power_rules(orders: tuple[int, ...], shape: Fraction) -> tuple[Floats, Floats]:
    """Return those of several orders, side by side."""
    nodes, log_weights = zip(*(power_rule(order, shape) for order in orders), strict=True)
    return np.concatenate(nodes), np.concatenate(log_weights)


@cache
def normal_rule(order: int) -> tuple[Floats, Floats]:
    """Return nodes and log weights for the standard normal density."""
    with localcontext(_DIGITS):
        return _rule([Decimal(0)] * order, [Decimal(max(k, 1)) for k in range(order)])
