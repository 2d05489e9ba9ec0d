"""Piecewise polynomials in time, with their exact calculus."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sympy import QQ, Add, Expr, Piecewise, Poly, Rational, S

from jointrisk.reference.notation import TIME


def polynomial(*coefficients: Rational | int) -> Poly:
    """Return the polynomial in t with these coefficients, the constant first."""
    return Poly.from_list(coefficients[::-1], TIME, domain=QQ)


ZERO, ONE, LINE = polynomial(), polynomial(1), polynomial(0, 1)


def tangent(piece: Poly, at: Rational) -> Poly:
    return polynomial(piece.eval(at), piece.diff().eval(at)).shift(-at)


def piecewise(breaks: Sequence[Rational], pieces: Sequence[Expr]) -> Expr:
    """Join expressions in t. A break belongs to the piece on its right."""
    conditions = [*(end > TIME for end in breaks), True]
    return Piecewise(*zip(pieces, conditions, strict=True))


@dataclass(frozen=True)
class Spline:
    """Polynomials over the rationals, one more than there are breaks, covering the real line."""

    breaks: tuple[Rational, ...]
    pieces: tuple[Poly, ...]

    @staticmethod
    def joined(breaks: Iterable[Rational], pieces: Sequence[Poly]) -> "Spline":
        """Return the spline with these pieces, without the breaks at which nothing changes."""
        kept = [
            (at, right)
            for at, (left, right) in zip(breaks, pairwise(pieces), strict=True)
            if left.rep != right.rep
        ]
        return Spline(tuple(at for at, _ in kept), (pieces[0], *(piece for _, piece in kept)))

    def piece(self, time: Expr) -> Poly:
        return self.pieces[bisect_right(self.breaks, time)]

    def map(self, change: Callable[[Poly], Poly]) -> "Spline":
        return Spline.joined(self.breaks, [change(piece) for piece in self.pieces])

    def combine(self, other: "Spline", operation: Callable[[Poly, Poly], Poly]) -> "Spline":
        breaks = sorted({*self.breaks, *other.breaks})
        pieces = [operation(self.piece(at), other.piece(at)) for at in breaks]
        return Spline.joined(breaks, [operation(self.pieces[0], other.pieces[0]), *pieces])

    def integral(self) -> "Spline":
        """Return the continuous antiderivative that is 0 at time 0."""
        pieces = [self.pieces[0].integrate()]
        for at, piece in zip(self.breaks, self.pieces[1:], strict=True):
            primitive = piece.integrate()
            pieces.append(primitive.add_ground((pieces[-1] - primitive).eval(at)))
        at_zero = Spline(self.breaks, tuple(pieces)).piece(S.Zero).TC()
        return Spline.joined(self.breaks, [piece.sub_ground(at_zero) for piece in pieces])

    def lagged(self, lag: Rational) -> "Spline":
        """Return f(max(t - lag, 0))."""
        first = bisect_right(self.breaks, S.Zero)
        return Spline.joined(
            [lag, *(at + lag for at in self.breaks[first:])],
            [polynomial(self.pieces[first].TC()), *(p.shift(-lag) for p in self.pieces[first:])],
        )


class Curve:
    """A sum of splines, each times a SymPy factor that holds the symbols."""

    def __init__(self, terms: Iterable[tuple[Expr, Spline]] = ()) -> None:
        self.terms: dict[Expr, Spline] = {}
        for product, spline in terms:
            number, factor = product.as_coeff_Mul()
            if number != 1:
                spline = spline.map(operator.methodcaller("mul_ground", number))
            if factor in self.terms:
                spline = spline.combine(self.terms[factor], Poly.add)
            self.terms[factor] = spline
        self.breaks = sorted({at for spline in self.terms.values() for at in spline.breaks})

    @staticmethod
    def of(piece: Poly) -> "Curve":
        return Curve([(S.One, Spline((), (piece,)))])

    @staticmethod
    def total(weighted: Iterable[tuple[Expr, "Curve"]]) -> "Curve":
        """Return the sum of weight times curve."""
        return Curve(
            (weight * factor, spline)
            for weight, curve in weighted
            for factor, spline in curve.terms.items()
        )

    def __mul__(self, other: "Curve") -> "Curve":
        return Curve(
            (factor * other_factor, spline.combine(other_spline, Poly.mul))
            for factor, spline in self.terms.items()
            for other_factor, other_spline in other.terms.items()
        )

    def map(self, change: Callable[[Spline], Spline]) -> "Curve":
        return Curve((factor, change(spline)) for factor, spline in self.terms.items())

    def derivative(self) -> "Curve":
        return self.map(lambda spline: spline.map(Poly.diff))

    def integral(self) -> "Curve":
        return self.map(Spline.integral)

    def switched(self, at: Rational, later: "Curve") -> "Curve":
        """Return this curve before a time, and the other from then on."""
        before, after = (Curve([(S.One, Spline((at,), p))]) for p in ((ONE, ZERO), (ZERO, ONE)))
        return Curve.total([(S.One, self * before), (S.One, later * after)])

    def piece(self, time: Expr) -> Expr:
        """Return the expression that holds at a time, and up to the next break."""
        terms = self.terms.items()
        return Add(*(factor * spline.piece(time).as_expr() for factor, spline in terms))

    def pieces(self) -> list[Expr]:
        return [self.piece(at) for at in (S.NegativeInfinity, *self.breaks)]

    def expression(self) -> Expr:
        return piecewise(self.breaks, self.pieces())
