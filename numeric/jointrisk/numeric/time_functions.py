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
from jointrisk.numeric.piecewise import ONE, ZERO, Piecewise, Powers, add, exact
from jointrisk.numeric.splines import Splines, natural_coefficients

# Without a rule only the closed span is ever asked for, and any rule serves it.
_TAYLOR_TERMS = {None: 1, "constant": 1, "linear": 2, "polynomial": None}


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
    """log h0(t) = log_part(t) + a polynomial in log t. h0 is 0 where `active` is empty."""

    log_part: Piecewise
    shape: Fraction = ONE
    """Until the first of the logarithmic pieces, that polynomial is (shape - 1) log t."""
    logarithmic: tuple[tuple[Fraction, Powers], ...] = ()
    """Where each later piece starts, and its polynomial in log(t / start)."""
    active: Piecewise = field(default=Piecewise.polynomial(ONE))


def _log(number: float) -> Fraction:
    return Fraction(as_written(number).ln(Context(prec=40)))


def _in_log_time(baseline: LogBSpline) -> BaselineForm:
    splines = Splines([_log(knot) for knot in baseline.knot_vector], baseline.degree)
    first, *inside, last = splines.pieces(_all_exact(baseline.coefficients))
    pieces = [*inside, last[: _TAYLOR_TERMS[baseline.above]]]
    begin, end = baseline.span
    starts = sorted({exact(knot) for knot in baseline.knot_vector if begin <= knot <= end})
    level, power, *_ = add(first[: _TAYLOR_TERMS[baseline.below]], (ZERO, ZERO))
    levels = [(level - power * _log(begin),), *(piece[:1] for piece in pieces)]
    return BaselineForm(
        Piecewise((ZERO, *starts), tuple(levels)),
        1 + power,
        tuple((start, (ZERO, *piece[1:])) for start, piece in zip(starts, pieces, strict=True)),
    )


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
        case LogBSpline(scale="log_time"):
            return _in_log_time(baseline)
        case LogBSpline():
            splines = Splines(_all_exact(baseline.knot_vector), baseline.degree)
            kept = (_TAYLOR_TERMS[rule] for rule in (baseline.below, baseline.above))
            return BaselineForm(splines.function(_all_exact(baseline.coefficients), *kept))
        case _:
            assert_never(baseline)
