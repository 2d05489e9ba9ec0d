"""Every baseline hazard in one form: h0(t) = factor(t) exp(exponent(t)), the exponent a spline."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple, assert_never

from sympy import Expr, Interval, Poly, Rational, S, exp

from jointrisk.model import (
    Baseline,
    Constant,
    Gompertz,
    LogBSpline,
    PiecewiseConstant,
    Stratum,
    Weibull,
)
from jointrisk.model.baselines import Extension
from jointrisk.reference.bases import b_splines
from jointrisk.reference.curves import LINE, Curve, Spline, polynomial, tangent
from jointrisk.reference.log_time import LOG_TIME, LogSpline
from jointrisk.reference.notation import Notation, exact


class Factor(NamedTuple):
    """rate shape t^(shape - 1) exp(bend), where the shape is positive."""

    rate: Expr
    shape: Expr = S.One
    bend: Expr = S.Zero
    """A polynomial in `LOG_TIME`. It is 0 on the piece that starts at time 0."""


@dataclass(frozen=True)
class BaselineForm:
    factors: tuple[Factor, ...]
    breaks: tuple[Rational, ...] = ()
    """Where the factor changes."""
    exponent: Curve = field(default_factory=Curve)
    domain: Interval = S.Reals
    """Where the model defines the baseline."""

    def factor(self, time: Rational) -> Factor:
        return self.factors[bisect_right(self.breaks, time)]


def baseline_form(baseline: Baseline, notation: Notation, stratum: Stratum) -> BaselineForm:
    whose = "".join(f", {covariate} = {level}" for covariate, level in stratum.items())

    def parameter(letter: str, meaning: str, value: float, **assumptions: bool) -> Expr:
        return notation.parameter(letter, meaning + whose, value, **assumptions)

    if isinstance(baseline, LogBSpline):
        coefficients = [
            parameter("theta", f"baseline spline coefficient {j}", coefficient)
            for j, coefficient in enumerate(baseline.coefficients, start=1)
        ]
        if baseline.scale == "time":
            return _in_time(baseline, coefficients)
        return _in_log_time(baseline, coefficients, notation)
    if isinstance(baseline, PiecewiseConstant):
        factors = tuple(
            Factor(parameter("lambda", f"baseline rate {piece}", rate, nonnegative=True))
            for piece, rate in enumerate(baseline.rates, start=1)
        )
        return BaselineForm(factors, breaks=tuple(map(exact, baseline.breaks)))
    rate = parameter("lambda", "baseline rate", baseline.rate, positive=True)
    match baseline:
        case Constant():
            return BaselineForm((Factor(rate),))
        case Weibull():
            shape = parameter("k", "Weibull shape", baseline.shape, positive=True)
            return BaselineForm((Factor(rate, shape),))
        case Gompertz():
            growth = parameter("g", "Gompertz growth", baseline.growth)
            return BaselineForm((Factor(rate),), exponent=Curve.total([(growth, Curve.of(LINE))]))
        case _:
            assert_never(baseline)


def _domain(baseline: LogBSpline) -> Interval:
    left, right = map(exact, baseline.span)
    return Interval(
        S.NegativeInfinity if baseline.below else left, S.Infinity if baseline.above else right
    )


def _in_time(baseline: LogBSpline, coefficients: list[Expr]) -> BaselineForm:
    left, right = map(exact, baseline.span)

    def beyond(piece: Poly, end: Rational, rule: Extension | None) -> Poly:
        if rule == "constant":
            return polynomial(piece.eval(end))
        return tangent(piece, end) if rule == "linear" else piece

    def extended(spline: Spline) -> Spline:
        below = beyond(spline.pieces[0], left, baseline.below)
        above = beyond(spline.pieces[-1], right, baseline.above)
        return Spline.joined([left, *spline.breaks, right], [below, *spline.pieces, above])

    splines = b_splines([exact(knot) for knot in baseline.knot_vector], baseline.degree)
    exponent = Curve(zip(coefficients, splines, strict=True)).map(extended)
    return BaselineForm((Factor(S.One),), exponent=exponent, domain=_domain(baseline))


def _in_log_time(
    baseline: LogBSpline, coefficients: list[Expr], notation: Notation
) -> BaselineForm:
    times = [exact(knot) for knot in baseline.knot_vector]
    spline = LogSpline(times, baseline.degree, coefficients, notation)
    first, last = spline.intervals[0], spline.intervals[-1]

    def line(interval: int, end: Expr, rule: Extension | None) -> tuple[Expr, Expr]:
        """Return the intercept and the slope in log t."""
        slope = spline.slope(interval, end) if rule == "linear" else S.Zero
        return spline.value(interval, end) - slope * end, slope

    level, power = line(first, spline.knots[first], baseline.below)
    below = Factor(exp(level, evaluate=False) / (power + 1), power + 1)
    level, power = line(last, spline.knots[last + 1], baseline.above)
    above = spline.value(last) if baseline.above == "polynomial" else level + power * LOG_TIME
    later = (
        Factor(S.One, bend=log_h0) if log_h0.has(LOG_TIME) else Factor(exp(log_h0, evaluate=False))
        for log_h0 in (*map(spline.value, spline.intervals), above)
    )
    breaks = (*(times[interval] for interval in spline.intervals), times[last + 1])
    return BaselineForm((below, *later), breaks, domain=_domain(baseline))
