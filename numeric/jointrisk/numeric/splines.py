"""B-splines and natural splines as exact piecewise polynomials."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import isqrt

from jointrisk.numeric.piecewise import ONE, ZERO, Piecewise, Powers, add, multiply, shifted

_ROOT_BITS = 160


def _span_polynomials(knots: Sequence[Fraction], degree: int, span: int) -> list[Powers]:
    """Return B-splines span - degree ... span in powers of t - knots[span] (Cox and de Boor)."""
    origin = knots[span]
    level: list[Powers] = [(ONE,)]
    for order in range(1, degree + 1):
        raised: list[Powers] = [()]
        for index, lower in enumerate(level, span - order + 1):
            left, right = knots[index], knots[index + order]
            rising = multiply(lower, ((origin - left) / (right - left), 1 / (right - left)))
            raised[-1] = add(raised[-1], add(lower, multiply(rising, (-ONE,))))
            raised.append(rising)
        level = raised
    return level


class Splines:
    """Linear combinations of the B-splines on a whole knot vector."""

    def __init__(self, knots: Sequence[Fraction], degree: int) -> None:
        self.count = len(knots) - degree - 1
        spans = [i for i in range(degree, self.count) if knots[i] < knots[i + 1]]
        self._breaks = [*(knots[span] for span in spans), knots[self.count]]
        self._spans = [(span - degree, _span_polynomials(knots, degree, span)) for span in spans]

    def unit(self, index: int) -> list[Fraction]:
        """Return the coefficients of one B-spline alone."""
        return [Fraction(position == index) for position in range(self.count)]

    def pieces(self, coefficients: Sequence[Fraction]) -> list[Powers]:
        """Return the polynomial below the span, those inside it, and the one above it."""
        inside = []
        for first, polynomials in self._spans:
            total: Powers = ()
            for index, polynomial in enumerate(polynomials, first):
                if coefficients[index]:
                    total = add(total, multiply(polynomial, (coefficients[index],)))
            inside.append(total)
        return [inside[0], *inside, shifted(inside[-1], self._breaks[-1] - self._breaks[-2])]

    def function(
        self, coefficients: Sequence[Fraction], below: int | None, above: int | None
    ) -> Piecewise:
        """Outside the span, keep this many Taylor terms of the end piece; None keeps all."""
        first, *inside, last = self.pieces(coefficients)
        return Piecewise.from_breaks(self._breaks, [first[:below], *inside, last[:above]])


@lru_cache(maxsize=64)
def splines_on(knots: tuple[Fraction, ...], degree: int) -> Splines:
    return Splines(knots, degree)


def _dot(left: Sequence[Fraction], right: Sequence[Fraction]) -> Fraction:
    return sum((a * b for a, b in zip(left, right, strict=True)), ZERO)


def _root(square: Fraction) -> Fraction:
    """Return the square root to far more bits than a float64 keeps."""
    top, bottom = square.as_integer_ratio()
    return Fraction(isqrt(top * bottom << 2 * _ROOT_BITS), bottom << _ROOT_BITS)


def _mirror(column: Sequence[Fraction], pivot: int) -> list[Fraction]:
    """Return the normal of the Householder reflection that clears a column below its pivot."""
    normal = [ZERO] * pivot + list(column[pivot:])
    length = _root(_dot(normal, normal))
    normal[pivot] += -length if normal[pivot] < 0 else length
    return normal


def _reflected(vector: Sequence[Fraction], normal: Sequence[Fraction]) -> list[Fraction]:
    reach = 2 * _dot(vector, normal) / _dot(normal, normal)
    return [v - reach * n for v, n in zip(vector, normal, strict=True)]


def natural_coefficients(cubics: Splines) -> list[list[Fraction]]:
    """Return the B-spline coefficients of each column of R's ns().

    Leave out the first B-spline. The columns are the orthogonal complement, as a Householder QR
    factorisation gives it, of the second derivatives at the two boundary knots.
    """
    singles = [cubics.pieces(cubics.unit(index)) for index in range(cubics.count)]
    left, right = ([add(p[end], (ZERO,) * 3)[2] for p in singles] for end in (0, -1))
    first = _mirror(left, 1)
    second = _mirror(_reflected(right, first), 2)
    return [
        _reflected(_reflected(cubics.unit(index), second), first)
        for index in range(3, cubics.count)
    ]
