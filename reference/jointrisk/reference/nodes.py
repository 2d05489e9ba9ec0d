"""Quadrature nodes and weights as balls. The precision is an argument because they are cached."""

import math
from functools import lru_cache
from typing import Any

from flint import arb, arb_poly, ctx, fmpq, fmpz_poly

from jointrisk.reference.balls import Balls, Number, balls, midpoints


@lru_cache(maxsize=512)
def gauss_legendre(count: int, precision: int) -> tuple[Balls, Balls]:
    """Return the rule on [-1, 1] that is exact below degree 2 count."""
    with ctx.workprec(precision):
        pairs = [arb.legendre_p_root(count, k, weight=True) for k in range(count)]
    return balls(node for node, _ in pairs), balls(weight for _, weight in pairs)


@lru_cache(maxsize=512)
def gauss_hermite(count: int, precision: int) -> tuple[Balls, Balls]:
    """Return the rule for the standard normal density that is exact below degree 2 count."""
    lower, hermite = fmpz_poly([]), fmpz_poly([1])
    for degree in range(count):
        lower, hermite = hermite, hermite * fmpz_poly([0, 1]) - degree * lower
    # Evaluating a polynomial by its powers cancels a few bits for each degree.
    with ctx.workprec(precision + 4 * count):
        roots: list[Any] = hermite.complex_roots()
        nodes = sorted(root.real for root, _multiplicity in roots)
        weights = [math.factorial(count - 1) / (count * arb_poly(lower)(x) ** 2) for x in nodes]
    return balls(nodes), balls(weights)


def power_rule(shape: Number, start: fmpq, count: int, precision: int) -> tuple[Balls, Balls]:
    """Return a rule for the weight t^(shape - 1) on [start, 1] that is exact below degree count.

    It integrates the interpolant through Chebyshev points, so a weight may be negative. With ω
    the polynomial that vanishes at the nodes, the weight at x is the integral of
    (ω(x) - ω(t)) / (x - t), over ω'(x).
    """
    # Only an exact number can be the key of a cache.
    rule = _power_rule if isinstance(shape, fmpq) else _power_rule.__wrapped__
    return rule(shape, start, count, precision)


@lru_cache(maxsize=64)
def _power_rule(shape: Number, start: fmpq, count: int, precision: int) -> tuple[Balls, Balls]:
    with ctx.workprec(precision + 4 * count):
        cosines = balls(arb.cos_pi_fmpq(fmpq(2 * k + 1, 2 * count)) for k in range(count))
        nodes = midpoints((cosines * (1 - start) + (1 + start)) / 2)
        vanishing = arb_poly.from_roots(list(nodes))
        moments = [(1 - arb(start) ** (shape + j)) / (shape + j) for j in reversed(range(count))]
        integral, slope = (vanishing * arb_poly(moments)).right_shift(count), vanishing.derivative()
        return nodes, balls(integral(x) / slope(x) for x in nodes)
