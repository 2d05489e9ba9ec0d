"""The bases and baselines of a model description as exact piecewise polynomials."""

from dataclasses import dataclass, field
from decimal import Context
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from operator import mul
from typing import assert_never

from jointrisk.model import (
    Baseline,
    Basis,
    BSpline,
    Constant,
    Gompertz,
    LinearSpline,
    LogBSpline,
    NaturalSpline,
    PiecewiseConstant,
    PiecewisePolynomial,
    Polynomial,
    Weibull,
    as_written,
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


@dataclass(frozen=True)
class BaselineForm:
    """h0(t) = exp(log_part(t)) * t^(shape - 1), or 0 on the pieces where `active` is empty."""

    log_part: Piecewise
    shape: Fraction = ONE
    active: Piecewise = field(default=Piecewise.polynomial(ONE))


def _log(number: float) -> Fraction:
    return Fraction(as_written(number).ln(Context(prec=40)))


def baseline_form(baseline: Baseline) -> BaselineForm:
    match baseline:
        case Constant():
            return BaselineForm(Piecewise.polynomial(_log(baseline.rate)))
        case Weibull():
            level = _log(baseline.rate) + _log(baseline.shape)
            return BaselineForm(Piecewise.polynomial(level), exact(baseline.shape))
        case Gompertz():
            return BaselineForm(Piecewise.polynomial(_log(baseline.rate), exact(baseline.growth)))
        case PiecewiseConstant():
            breaks, rates = _all_exact(baseline.breaks), baseline.rates
            return BaselineForm(
                Piecewise.from_breaks(breaks, [(_log(rate),) if rate else () for rate in rates]),
                active=Piecewise.from_breaks(breaks, [(ONE,) if rate else () for rate in rates]),
            )
        case LogBSpline():
            splines = Splines(_all_exact(baseline.knot_vector), baseline.degree)
            # Without a rule only the closed span is ever asked for, and either way serves it.
            kept = (
                None if rule == "polynomial" else 1 for rule in (baseline.below, baseline.above)
            )
            return BaselineForm(splines.function(_all_exact(baseline.coefficients), *kept))
        case _:
            assert_never(baseline)
