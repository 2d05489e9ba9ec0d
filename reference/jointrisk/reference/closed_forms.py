"""The hazards whose integral from START to END has a closed form: one table, in generic symbols.

Where two rows share a hazard they are equal, and the condition picks the one that cancels less.
"""

from dataclasses import dataclass
from functools import cache

from sympy import (
    Eq,
    Expr,
    Piecewise,
    S,
    Symbol,
    erfc,
    erfi,
    exp,
    hyper,
    pi,
    sqrt,
    symbols,
    uppergamma,
)
from sympy.logic.boolalg import Boolean

from jointrisk.reference.notation import TIME

LEVEL, LINEAR, QUADRATIC = symbols("A B C", real=True)
SHAPE = Symbol("k", positive=True)
START, END = symbols("t_0 t_1", nonnegative=True)


@dataclass(frozen=True)
class ClosedForm:
    name: str
    hazard: Expr
    antiderivative: Expr
    """In t."""
    condition: Boolean
    """When this row is used. It covers what the formula needs of the coefficients."""
    limit: tuple[Symbol, str] | None = None
    """As this coefficient goes to 0, the integral tends to that of the row with this name."""

    @property
    def integral(self) -> Expr:
        """The cumulative hazard from START to END."""
        primitive = self.antiderivative
        return primitive.xreplace({TIME: END}) - primitive.xreplace({TIME: START})


@cache
def closed_forms() -> tuple[ClosedForm, ...]:
    t, a, b, c, k = TIME, LEVEL, LINEAR, QUADRATIC, SHAPE
    quadratic, weibull = exp(a + b * t + c * t**2), k * t ** (k - 1) * exp(a + b * t)
    at_vertex, past_vertex = sqrt(pi) / 2 * exp(a - b**2 / (4 * c)), t + b / (2 * c)
    return (
        ClosedForm("constant", exp(a), exp(a) * t, Eq(b, 0) & Eq(c, 0)),
        ClosedForm(
            "linear", exp(a + b * t), exp(a + b * t) / b, ~Eq(b, 0) & Eq(c, 0), (b, "constant")
        ),
        ClosedForm(
            "convex quadratic",
            quadratic,
            at_vertex * erfi(sqrt(c) * past_vertex) / sqrt(c),
            c > 0,
            (c, "linear"),
        ),
        ClosedForm(
            "concave quadratic, rising at first",
            quadratic,
            at_vertex * erfc(-sqrt(-c) * past_vertex) / sqrt(-c),
            (c < 0) & (b + 2 * c * START > 0),
            (c, "linear"),
        ),
        ClosedForm(
            "concave quadratic, falling",
            quadratic,
            -at_vertex * erfc(sqrt(-c) * past_vertex) / sqrt(-c),
            (c < 0) & (b + 2 * c * START <= 0),
            (c, "linear"),
        ),
        ClosedForm("Weibull", k * t ** (k - 1) * exp(a), t**k * exp(a), Eq(b, 0)),
        ClosedForm(
            "Weibull times linear",
            weibull,
            t**k * exp(a) * hyper([k], [k + 1], b * t),
            ~Eq(b, 0) & (b * START + k >= 0),
            (b, "Weibull"),
        ),
        ClosedForm(
            "Weibull times linear, falling",
            weibull,
            -k * exp(a) * uppergamma(k, -b * t) / (-b) ** k,
            b * START + k < 0,
            (b, "Weibull"),
        ),
    )


def family(weibull: bool) -> list[ClosedForm]:
    """Return the rows for k t^(k - 1) exp(A + B t), or else for exp(A + B t + C t²)."""
    return [form for form in closed_forms() if form.hazard.has(SHAPE) == weibull]


def closed_integral(shape: Expr, coefficients: list[Expr], start: Expr, end: Expr) -> Expr:
    """Integrate shape t^(shape - 1) exp(A + B t + C t²), given A, B and C."""
    values = dict(zip((LEVEL, LINEAR, QUADRATIC), coefficients, strict=True))
    values |= {SHAPE: shape, START: start, END: end}
    cases = [(form, form.condition.xreplace(values)) for form in family(shape != 1)]
    return Piecewise(
        *((form.integral.xreplace(values), holds) for form, holds in cases if holds != S.false)
    )
