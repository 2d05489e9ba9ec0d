"""Baseline hazards h0(t). Each engine works out their values for itself."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from jointrisk.model.fields import (
    Breaks,
    DegreeFromZero,
    Knots,
    Many,
    NonNegative,
    Number,
    Part,
    Positive,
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


class LogBSpline(Part):
    """log h0(t) is a sum of B-splines on its span; `below` and `above` extend it."""

    type: Literal["log_bspline"] = "log_bspline"
    knot_vector: Knots
    degree: DegreeFromZero
    coefficients: Many[Number]
    below: Literal["constant", "polynomial"] | None = None
    above: Literal["constant", "polynomial"] | None = None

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
        return self


Baseline = Annotated[
    Constant | Weibull | Gompertz | PiecewiseConstant | LogBSpline, Field(discriminator="type")
]
