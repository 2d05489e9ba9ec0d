"""The bases of a model description as exact piecewise polynomials."""

from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from operator import mul
from typing import assert_never

from jointrisk.model import (
    Basis,
    BSpline,
    LinearSpline,
    NaturalSpline,
    PiecewisePolynomial,
    Polynomial,
)
from jointrisk.numeric.piecewise import ONE, ZERO, Piecewise, exact
from jointrisk.numeric.splines import Splines, natural_coefficients


def _all_exact(numbers: tuple[float, ...]) -> list[Fraction]:
    return [exact(number) for number in numbers]


def _clamped(basis: BSpline | NaturalSpline) -> Splines:
    first, last = ((end,) * (basis.degree + 1) for end in basis.boundary)
    return Splines(_all_exact(first + basis.knots + last), basis.degree)


@lru_cache(maxsize=64)
def basis_columns(basis: Basis) -> list[Piecewise]:
    match basis:
        case Polynomial():
            # Expanding again at the centre keeps high powers from cancelling after it.
            breaks = [exact(basis.center)]
            line = Piecewise.from_breaks(breaks, [(ZERO, ONE)] * 2)
            return list(accumulate([line] * basis.degree, mul))
        case LinearSpline():
            return [Piecewise.from_breaks([k], [(), (ZERO, ONE)]) for k in _all_exact(basis.knots)]
        case BSpline():
            splines = _clamped(basis)
            return [splines.function(splines.unit(i), None, None) for i in range(1, splines.count)]
        case NaturalSpline():
            splines = _clamped(basis)
            return [splines.function(column, 2, 2) for column in natural_coefficients(splines)]
        case PiecewisePolynomial():
            breaks = _all_exact(basis.breaks)
            return [
                Piecewise.from_breaks(breaks, [tuple(_all_exact(piece)) for piece in column])
                for column in basis.coefficients
            ]
        case _:
            assert_never(basis)
