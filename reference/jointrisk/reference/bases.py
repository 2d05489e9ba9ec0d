"""The columns of each basis, as exact piecewise polynomials."""

from collections.abc import Sequence
from typing import assert_never

from sympy import Expr, Poly, Rational, S, sqrt

from jointrisk.model import (
    Basis,
    BSpline,
    LinearSpline,
    NaturalSpline,
    PiecewisePolynomial,
    Polynomial,
)
from jointrisk.reference.curves import LINE, ONE, ZERO, Curve, Spline, polynomial, tangent
from jointrisk.reference.notation import Notation, exact


def basis_columns(name: str, basis: Basis, notation: Notation) -> list[Curve]:
    match basis:
        case Polynomial():
            centred = LINE.sub_ground(exact(basis.center))
            splines = [Spline((), (centred**k,)) for k in range(1, basis.degree + 1)]
        case LinearSpline():
            splines = [Spline((at,), (ZERO, LINE.sub_ground(at))) for at in map(exact, basis.knots)]
        case BSpline():
            splines = _without_intercept(basis)
        case PiecewisePolynomial():
            splines = _given_pieces(basis)
        case NaturalSpline():
            return _natural_columns(name, basis, notation)
        case _:
            assert_never(basis)
    return [Curve([(S.One, spline)]) for spline in splines]


def b_splines(knots: Sequence[Rational], degree: int) -> list[Spline]:
    """Return every B-spline of a whole knot vector. The end pieces continue past the span."""
    count = len(knots) - degree - 1
    intervals = [i for i in range(degree, count) if knots[i] != knots[i + 1]]
    tables = [_cox_de_boor(knots, degree, interval) for interval in intervals]
    breaks = [knots[interval] for interval in intervals[1:]]
    return [Spline.joined(breaks, [table.get(j, ZERO) for table in tables]) for j in range(count)]


def _cox_de_boor(knots: Sequence[Rational], degree: int, interval: int) -> dict[int, Poly]:
    """Return the B-splines that are not zero between knots[interval] and the next knot."""
    table = {interval: ONE}
    for order in range(1, degree + 1):
        lower, table = table, {}
        for j, spline in lower.items():
            rising = spline * LINE.sub_ground(knots[j]).quo_ground(knots[j + order] - knots[j])
            table[j - 1] = table.get(j - 1, ZERO) + spline - rising
            table[j] = rising
    return table


def _without_intercept(basis: BSpline | NaturalSpline) -> list[Spline]:
    first, last = ((end,) * (basis.degree + 1) for end in basis.boundary)
    return b_splines([exact(knot) for knot in (*first, *basis.knots, *last)], basis.degree)[1:]


def _given_pieces(basis: PiecewisePolynomial) -> list[Spline]:
    breaks = [exact(at) for at in basis.breaks]
    origins = [breaks[0] if breaks else S.Zero, *breaks]
    return [
        Spline.joined(
            breaks,
            [
                polynomial(*map(exact, piece)).shift(-origin)
                for piece, origin in zip(column, origins, strict=True)
            ],
        )
        for column in basis.coefficients
    ]


def _natural_columns(name: str, basis: NaturalSpline, notation: Notation) -> list[Curve]:
    """Return the combinations of B-splines with no curvature at the boundary that R's ns picks.

    Their weights are the later columns of Q in the Householder QR of the two constraints. The
    constraints fix the first and the last weight, so those two B-splines are folded into the
    others: every term is then a natural spline, whatever its irrational weight.
    """
    left, right = map(exact, basis.boundary)
    splines = _without_intercept(basis)
    at_left = [spline.pieces[0].diff().diff().eval(left) for spline in splines]
    at_right = [spline.pieces[-1].diff().diff().eval(right) for spline in splines]
    curves = [Curve([(S.One, _linear_outside(spline, left, right))]) for spline in splines]
    natural = {}
    for k in range(1, len(splines) - 1):
        first = -at_left[k] / at_left[0]
        last = -(at_right[k] + first * at_right[0]) / at_right[-1]
        natural[k] = Curve.total([(first, curves[0]), (S.One, curves[k]), (last, curves[-1])])
    return [
        Curve.total(
            (notation.constant(f"weight {k} in column {j} of {name}", weights[k]), curve)
            for k, curve in natural.items()
            if weights[k] != 0
        )
        for j, weights in enumerate(_complement(at_left, at_right), start=1)
    ]


def _linear_outside(spline: Spline, left: Rational, right: Rational) -> Spline:
    pieces = [tangent(spline.pieces[0], left), *spline.pieces, tangent(spline.pieces[-1], right)]
    return Spline.joined([left, *spline.breaks, right], pieces)


def _dot(left: Sequence[Expr], right: Sequence[Expr]) -> Expr:
    return sum(x * y for x, y in zip(left, right, strict=True))


def _complement(first: list[Rational], second: list[Rational]) -> list[list[Expr]]:
    """Return all but the first two columns of Q in the Householder QR of two columns."""
    # A positive scale leaves Q as it is, and this one keeps the numbers under the roots short.
    first, second = [x / abs(first[0]) for x in first], [x / abs(second[-1]) for x in second]
    first_square = _dot(first, first)
    one = _Reflection(first, 0, first_square)
    rest_square = _dot(second, second) - _dot(first, second) ** 2 / first_square
    two = _Reflection([S.Zero, *one(second)[1:]], 1, rest_square)
    size = len(first)
    return [one(two([S(int(i == j)) for i in range(size)])) for j in range(2, size)]


class _Reflection:
    """Sends a column of known squared length to an axis, against the sign of its entry there."""

    def __init__(self, column: list[Expr], axis: int, square: Rational) -> None:
        length = -sqrt(square) if column[axis] < 0 else sqrt(square)
        self._normal = [x + length if i == axis else x for i, x in enumerate(column)]
        self._half_square = square + length * column[axis]

    def __call__(self, vector: list[Expr]) -> list[Expr]:
        along = _dot(self._normal, vector) / self._half_square
        return [x - along * n for x, n in zip(vector, self._normal, strict=True)]
