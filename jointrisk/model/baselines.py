"""Baseline hazards h0(t). Each engine works out their values for itself."""

from decimal import Decimal, localcontext
from typing import Literal, Self, get_args

from pydantic import model_validator

from jointrisk.model.fields import (
    Breaks,
    DegreeFromZero,
    Knots,
    Many,
    NonNegative,
    Number,
    Part,
    Positive,
    as_written,
    require_count,
)


class Constant(Part):
    """h0(t) = rate."""

    type: Literal["constant"] = "constant"
    rate: Positive


class Weibull(Part):
    """h0(t) = rate * shape * t^(shape - 1)."""

    type: Literal["weibull"] = "weibull"
    shape: Positive
    rate: Positive


class Gompertz(Part):
    """h0(t) = rate * exp(growth * t)."""

    type: Literal["gompertz"] = "gompertz"
    rate: Positive
    growth: Number


class PiecewiseConstant(Part):
    """h0(t) is the rate of the piece that holds t. A break belongs to the piece on its right."""

    type: Literal["piecewise_constant"] = "piecewise_constant"
    breaks: Breaks
    rates: Many[NonNegative]

    @model_validator(mode="after")
    def _rates_fit(self) -> Self:
        require_count("rates", self.rates, len(self.breaks) + 1, "one more than breaks")
        return self


Extension = Literal["constant", "linear", "polynomial"]
Side = Literal["below", "above"]


class LogBSpline(Part):
    """log h0(t) is a sum of B-splines on its span; `below` and `above` extend it.

    On the scale "log_time" they are B-splines of log t, whose knots are the logs of these times.
    """

    type: Literal["log_bspline"] = "log_bspline"
    knot_vector: Knots
    degree: DegreeFromZero
    coefficients: Many[Number]
    below: Extension | None = None
    above: Extension | None = None
    scale: Literal["time", "log_time"] = "time"

    @property
    def span(self) -> tuple[float, float]:
        """The closed interval on which the B-splines sum to one."""
        return self.knot_vector[self.degree], self.knot_vector[-self.degree - 1]

    @model_validator(mode="after")
    def _coefficients_fit(self) -> Self:
        count = len(self.knot_vector) - self.degree - 1
        if count <= self.degree or self.span[0] >= self.span[1]:
            raise ValueError(
                f"knot_vector: spans no time at degree {self.degree}; "
                "give the whole vector, repeated end knots included"
            )
        require_count("coefficients", self.coefficients, count, "knots - degree - 1")
        if self.scale == "log_time" and self.knot_vector[0] <= 0:
            raise ValueError("knot_vector: must be positive times, not their logs, for log_time")
        if objection := self._objection_below(self.below):
            raise ValueError(f"below: {objection}")
        return self

    def first_power(self) -> Decimal:
        """Return the power of t that "linear" gives below the first knot, in log time."""
        if not self.degree:
            return Decimal(0)
        with localcontext(prec=40):
            start, following = map(as_written, self.coefficients[:2])
            first, second = map(as_written, self.knot_vector[self.degree : self.degree + 2])
            return self.degree * (following - start) / (second / first).ln()

    def allowed(self, side: Side) -> list[Extension]:
        """Return the rules that may extend this spline on one side."""
        rules: tuple[Extension, ...] = get_args(Extension)
        return [rule for rule in rules if side == "above" or not self._objection_below(rule)]

    def _objection_below(self, rule: Extension | None) -> str:
        """A line in log t is a power of t, which has to be integrable from 0."""
        if self.scale == "time":
            return ""
        if rule == "polynomial":
            return 'log t has no end at time 0; use "constant" or "linear"'
        if rule != "linear" or not self.degree:
            return ""
        if self.knot_vector.count(self.knot_vector[0]) != self.degree + 1:
            return f'"linear" needs the first knot {self.degree + 1} times over'
        if (power := self.first_power()) > -1:
            return ""
        return (
            f'"linear" makes h0 the power {float(power):.4g} of t, whose integral from 0 is '
            'infinite; use "constant"'
        )


Baseline = Constant | Weibull | Gompertz | PiecewiseConstant | LogBSpline
