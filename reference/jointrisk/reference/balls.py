"""Ball arithmetic: a ball is a midpoint and a radius, and always holds the true value."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from flint import arb, arb_mat, fmpq

from jointrisk.model import as_written

Number = fmpq | arb
"""Numbers stay rational for as long as they can, so that an exact zero is known to be one."""

Balls: TypeAlias = Any
"""A NumPy object array of balls. NumPy's types cannot say that a sum or `@` of them is a ball."""

ANY_PROBABILITY = arb(0.5, 0.5)


class Imprecise(ArithmeticError):
    """The balls are too wide to go on; a higher working precision may help."""


class OutOfReach(ArithmeticError):
    """The answer would take more work than the limit allows."""


def rational(number: float) -> fmpq:
    """Return the rational number that a float stands for."""
    return fmpq(*as_written(number).as_integer_ratio())


def balls(numbers: Iterable[Number]) -> Balls:
    return np.fromiter(numbers, dtype=object)


def plus_minus(bound: arb) -> arb:
    """Return a ball that holds every number no larger in size than the bound."""
    return arb(0, bound.abs_upper())


def half_power(bits: int) -> arb:
    return arb(2) ** -bits


def uppers(values: Iterable[arb]) -> Balls:
    """Return exact upper bounds on the sizes of the values."""
    return balls(map(arb.abs_upper, values))


def midpoints(values: Iterable[arb]) -> Balls:
    return balls(map(arb.mid, values))


def exact_midpoint(ball: arb) -> fmpq:
    mantissa, exponent = ball.mid().man_exp()
    return mantissa * fmpq(2) ** int(exponent)


def exponentials(values: Balls) -> Balls:
    return balls(map(arb.exp, values.flat)).reshape(values.shape)


def to_matrix(array: Balls) -> arb_mat:
    rows, columns = array.shape
    return arb_mat(rows, columns, array.ravel().tolist())


def to_array(matrix: Any) -> Balls:
    return balls(matrix.entries()).reshape(matrix.nrows(), matrix.ncols())


def product(left: Balls, right: Balls) -> Balls:
    return to_array(to_matrix(left) * to_matrix(right))


def identity(size: int) -> Balls:
    return np.eye(size, dtype=object) * arb(1)
