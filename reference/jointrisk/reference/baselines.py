"""Every baseline hazard in one form: h0(t) = rate(t) shape t^(shape - 1) exp(exponent(t))."""

from dataclasses import dataclass, field
from typing import assert_never

from sympy import Expr, Interval, Rational, S

from jointrisk.model import (
    Baseline,
    Constant,
    Gompertz,
    LogBSpline,
    PiecewiseConstant,
    Stratum,
    Weibull,
)
from jointrisk.reference.bases import b_splines
from jointrisk.reference.curves import LINE, Curve, Spline, polynomial
from jointrisk.reference.notation import Notation, exact


@dataclass(frozen=True)
class BaselineForm:
    rates: tuple[Expr, ...]
    breaks: tuple[Rational, ...] = ()
    """Where the rate changes."""
    shape: Expr = S.One
    exponent: Curve = field(default_factory=Curve)
    domain: Interval = S.Reals
    """Where the model defines the baseline."""


def baseline_form(baseline: Baseline, notation: Notation, stratum: Stratum) -> BaselineForm:
    whose = "".join(f", {covariate} = {level}" for covariate, level in stratum.items())

    def parameter(letter: str, meaning: str, value: float, **assumptions: bool) -> Expr:
        return notation.parameter(letter, meaning + whose, value, **assumptions)

    if isinstance(baseline, LogBSpline):
        coefficients = [
            parameter("theta", f"baseline spline coefficient {j}", coefficient)
            for j, coefficient in enumerate(baseline.coefficients, start=1)
        ]
        return _log_b_spline(baseline, coefficients)
    if isinstance(baseline, PiecewiseConstant):
        rates = tuple(
            parameter("lambda", f"baseline rate {piece}", rate, nonnegative=True)
            for piece, rate in enumerate(baseline.rates, start=1)
        )
        return BaselineForm(rates, breaks=tuple(map(exact, baseline.breaks)))
    rates = (parameter("lambda", "baseline rate", baseline.rate, positive=True),)
    match baseline:
        case Constant():
            return BaselineForm(rates)
        case Weibull():
            shape = parameter("k", "Weibull shape", baseline.shape, positive=True)
            return BaselineForm(rates, shape=shape)
        case Gompertz():
            growth = parameter("g", "Gompertz growth", baseline.growth)
            return BaselineForm(rates, exponent=Curve.total([(growth, Curve.of(LINE))]))
        case _:
            assert_never(baseline)


def _log_b_spline(baseline: LogBSpline, coefficients: list[Expr]) -> BaselineForm:
    left, right = map(exact, baseline.span)

    def extended(spline: Spline) -> Spline:
        below, above = spline.pieces[0], spline.pieces[-1]
        if baseline.below == "constant":
            below = polynomial(below.eval(left))
        if baseline.above == "constant":
            above = polynomial(above.eval(right))
        return Spline.joined([left, *spline.breaks, right], [below, *spline.pieces, above])

    splines = b_splines([exact(knot) for knot in baseline.knot_vector], baseline.degree)
    return BaselineForm(
        (S.One,),
        exponent=Curve(zip(coefficients, splines, strict=True)).map(extended),
        domain=Interval(
            S.NegativeInfinity if baseline.below else left, S.Infinity if baseline.above else right
        ),
    )
