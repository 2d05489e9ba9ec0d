"""Baseline hazards as exact piecewise polynomials in t and in log t."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil, frexp
from typing import Any, assert_never

from jointrisk.model import Constant, Gompertz, LogBSpline, PiecewiseConstant, Stratified, Weibull
from jointrisk.numeric.piecewise import ONE, ZERO, Piecewise, Powers, add, exact, exact_log
from jointrisk.numeric.splines import splines_on
from jointrisk.numeric.terms import Role
from jointrisk.numeric.variants import Parameter, Variants

# Without a rule only the closed span is ever asked for, and any rule serves it.
_TAYLOR_TERMS = {None: 1, "constant": 1, "linear": 2, "polynomial": None}
_SMOOTH_POWER = 10
"""A Gauss rule of order 16 integrates any power of y above this to the last digit."""

_Terms = list[tuple[Role, Piecewise]]


@dataclass(frozen=True)
class BaselineForm:
    """log h0(t) = the terms + a polynomial in log t. h0 is 0 where `active` is empty."""

    terms: _Terms
    shape: Fraction = ONE
    """Until the first of the logarithmic pieces, that polynomial is (shape - 1) log t."""
    logarithmic: tuple[tuple[Fraction, Powers], ...] = ()
    """Where each later piece starts, and its polynomial in log(t / start)."""
    active: Piecewise = field(default=Piecewise.polynomial(ONE))
    stretch: int = 1
    """Where rows have powers of t of their own, t = y^stretch makes those smooth at 0."""


def kinship(baseline: Any) -> Hashable:
    """Return what baselines must have in common to be prepared as one."""
    match baseline:
        case Weibull():
            # A small shape would need a stretch under which the nodes underflow.
            return (
                ("octave", frexp(baseline.shape)[1]) if baseline.shape >= 0.25 else baseline.shape
            )
        case PiecewiseConstant():
            return tuple(map(bool, baseline.rates))
        case LogBSpline(scale="log_time"):
            return baseline.coefficients
        case _:
            return None


def _linear(function: Callable[[list[Fraction]], Piecewise], parameters: list[Parameter]) -> _Terms:
    """Split a function that is linear in its parameters into a term for each that varies."""
    terms = [(Role(), function([ZERO if each.columns else each.number for each in parameters]))]
    for index, each in enumerate(parameters):
        if each.columns:
            alone = [each.number * (at == index) for at in range(len(parameters))]
            terms.append((Role(each.columns), function(alone)))
    return terms


def _weibull(variants: Variants, baselines: Sequence[Weibull]) -> BaselineForm:
    shapes = [each.shape for each in baselines]
    rates = [each.rate for each in baselines]
    logs = [variants.parameter(values, logarithm=True) for values in (rates, shapes)]
    terms = _linear(lambda numbers: Piecewise.polynomial(sum(numbers, ZERO)), logs)
    least = exact(min(shapes))
    if len(set(shapes)) == 1:
        return BaselineForm(terms, least)
    excess = variants.parameter([float(exact(shape) - least) for shape in shapes])
    terms.append((Role(excess.columns, log_time=True), Piecewise.polynomial(ONE)))
    return BaselineForm(terms, least, stretch=max(ceil(_SMOOTH_POWER / least), 2))


def _piecewise(variants: Variants, baselines: Sequence[PiecewiseConstant]) -> BaselineForm:
    breaks = [exact(each) for each in baselines[0].breaks]

    def steps(levels: Sequence[Fraction]) -> Piecewise:
        return Piecewise.from_breaks(breaks, [(level,) if level else () for level in levels])

    logs = [
        variants.parameter(rates, logarithm=True) if rates[0] else Parameter(ZERO)
        for rates in zip(*(each.rates for each in baselines), strict=True)
    ]
    active = steps([Fraction(rate > 0) for rate in baselines[0].rates])
    return BaselineForm(_linear(steps, logs), active=active)


def _in_time(variants: Variants, baselines: Sequence[LogBSpline]) -> BaselineForm:
    first = baselines[0]
    splines = splines_on(tuple(map(exact, first.knot_vector)), first.degree)
    kept = _TAYLOR_TERMS[first.below], _TAYLOR_TERMS[first.above]
    columns = zip(*(each.coefficients for each in baselines), strict=True)
    parameters = [variants.parameter(values) for values in columns]
    return BaselineForm(_linear(lambda numbers: splines.function(numbers, *kept), parameters))


def _in_log_time(baseline: LogBSpline) -> BaselineForm:
    splines = splines_on(tuple(map(exact_log, baseline.knot_vector)), baseline.degree)
    first, *inside, last = splines.pieces([exact(each) for each in baseline.coefficients])
    pieces = [*inside, last[: _TAYLOR_TERMS[baseline.above]]]
    begin, end = baseline.span
    starts = sorted({exact(knot) for knot in baseline.knot_vector if begin <= knot <= end})
    level, power, *_ = add(first[: _TAYLOR_TERMS[baseline.below]], (ZERO, ZERO))
    levels = [(level - power * exact_log(begin),), *(piece[:1] for piece in pieces)]
    return BaselineForm(
        [(Role(), Piecewise((ZERO, *starts), tuple(levels)))],
        1 + power,
        tuple((start, (ZERO, *piece[1:])) for start, piece in zip(starts, pieces, strict=True)),
    )


def baseline_form(variants: Variants, event: int) -> BaselineForm:
    """The variants' baselines have one `kinship`."""
    baselines: list[Any] = [model.events[event].baseline for model in variants.models]
    match first := variants.first.events[event].baseline:
        case Constant() | Gompertz():
            level = variants.parameter([each.rate for each in baselines], logarithm=True)
            growth = variants.parameter([getattr(each, "growth", 0) for each in baselines])
            powers = [level, growth] if isinstance(first, Gompertz) else [level]
            return BaselineForm(_linear(lambda numbers: Piecewise.polynomial(*numbers), powers))
        case Weibull():
            return _weibull(variants, baselines)
        case PiecewiseConstant():
            return _piecewise(variants, baselines)
        case LogBSpline():
            return (
                _in_log_time(first) if first.scale == "log_time" else _in_time(variants, baselines)
            )
        case Stratified():
            raise TypeError("strata are split before they reach the engine; use `numeric_engine`")
        case _:
            assert_never(first)
