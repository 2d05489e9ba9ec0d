"""Named functions of time. Each engine works out their values for itself."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from jointrisk.model.fields import (
    MAX_DEGREE,
    Breaks,
    Degree,
    Knots,
    Many,
    Number,
    Part,
    require_count,
)


class Polynomial(Part):
    """The columns (t - center)^k for k = 1 ... degree."""

    type: Literal["polynomial"] = "polynomial"
    degree: Degree
    center: Number = 0.0

    @property
    def width(self) -> int:
        return self.degree


class LinearSpline(Part):
    """The columns max(t - knot, 0), one for each knot."""

    type: Literal["linear_spline"] = "linear_spline"
    knots: Breaks

    @property
    def width(self) -> int:
        return len(self.knots)

    @property
    def degree(self) -> int:
        return 1


def _check_knots(knots: tuple[float, ...], boundary: tuple[float, ...], degree: int) -> None:
    require_count("boundary", boundary, 2, "the first and the last time")
    for knot, repeats in Counter(knots).items():
        if not boundary[0] < knot < boundary[1]:
            raise ValueError(f"knots: {knot!r} is not inside the boundary {list(boundary)}")
        if repeats > degree:
            raise ValueError(f"knots: {knot!r} is repeated more often than the degree, {degree}")


class BSpline(Part):
    """R's splines::bs without intercept. The end polynomials continue outside the boundary."""

    type: Literal["bspline"] = "bspline"
    knots: Knots
    boundary: Breaks
    degree: Degree = 3

    @property
    def width(self) -> int:
        return len(self.knots) + self.degree

    @model_validator(mode="after")
    def _knots_fit(self) -> Self:
        _check_knots(self.knots, self.boundary, self.degree)
        return self


class NaturalSpline(Part):
    """R's splines::ns without intercept. It is linear outside the boundary."""

    type: Literal["natural_spline"] = "natural_spline"
    knots: Knots
    boundary: Breaks

    @property
    def width(self) -> int:
        return len(self.knots) + 1

    @property
    def degree(self) -> int:
        return 3

    @model_validator(mode="after")
    def _knots_fit(self) -> Self:
        _check_knots(self.knots, self.boundary, self.degree)
        return self


class PiecewisePolynomial(Part):
    """Any other basis, as coefficients[column][piece][power].

    A piece is in powers of t minus its left break; the first is in powers of t minus the first
    break, or of t where there is none.
    """

    type: Literal["piecewise_polynomial"] = "piecewise_polynomial"
    breaks: Breaks
    coefficients: Many[Many[Many[Number]]]

    @property
    def width(self) -> int:
        return len(self.coefficients)

    @property
    def degree(self) -> int:
        return max(len(piece) for column in self.coefficients for piece in column) - 1

    @model_validator(mode="after")
    def _pieces_fit(self) -> Self:
        for index, column in enumerate(self.coefficients):
            place = f"coefficients[{index}]"
            require_count(place, column, len(self.breaks) + 1, "one more piece than breaks")
            if not all(1 <= len(piece) <= MAX_DEGREE + 1 for piece in column):
                raise ValueError(f"{place}: each piece takes 1 to {MAX_DEGREE + 1} coefficients")
        return self


Basis = Annotated[
    Polynomial | LinearSpline | BSpline | NaturalSpline | PiecewisePolynomial,
    Field(discriminator="type"),
]
