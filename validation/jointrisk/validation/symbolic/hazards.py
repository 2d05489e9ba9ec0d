"""Statements about how a trajectory enters the hazard."""

from collections.abc import Iterator

from sympy import Add, S, exp

from jointrisk.reference import Derivation
from jointrisk.reference.notation import TIME
from jointrisk.validation.symbolic.claims import Claim, Statement, equal
from jointrisk.validation.symbolic.subjects import (
    ASSOCIATIONS,
    PARABOLA,
    WEIBULL,
    breaks_of,
    inner_times,
    parameters,
    piece_at,
    positive,
    symbolic,
)

_SCOPE = "a parabola with a bend at t = 3, a Weibull baseline and one covariate"


def _bent(associations: tuple[str, ...]) -> Derivation:
    terms, bend = (*PARABOLA, "bend"), {"type": "linear_spline", "knots": [3]}
    fixed = dict.fromkeys((*terms, "w", "time:w"), 1)
    return symbolic(terms, associations, WEIBULL, fixed=fixed, bases={"bend": bend}, gamma=1)


def _calculus(wrong: bool) -> Iterator[Claim]:
    model = _bent(())
    curves = model.trajectory(), model.slope(), model.integral()
    breaks = breaks_of(*curves)
    times = inner_times(breaks)
    for time in times:
        value, slope, integral = (piece_at(curve, time) for curve in curves)
        yield equal(value.diff(TIME), slope)
        yield equal(integral.diff(TIME), slope if wrong else value)
    for at, left, right in zip(sorted(breaks), times, times[1:], strict=False):
        yield equal(*(piece_at(model.integral(), side).subs(TIME, at) for side in (left, right)))
    yield equal(model.integral().subs(TIME, S.Zero), 0)


def _definition(wrong: bool) -> Iterator[Claim]:
    model = _bent(ASSOCIATIONS)
    (rate,), (shape,), (gamma,), (w,) = (
        parameters(model, s) for s in ("lambda", "k", "gamma", "w")
    )
    integral = model.integral()
    features = model.trajectory(), model.slope(), integral, integral / (1 if wrong else TIME)
    linked = Add(*(a * f for a, f in zip(parameters(model, "alpha"), features, strict=True)))
    defined = rate * shape * TIME ** (shape - 1) * exp(gamma * w + linked)
    for time in inner_times(breaks_of(defined, model.hazard())):
        yield equal(piece_at(model.hazard(), time), piece_at(defined, time))


def _hazard_ratio(wrong: bool) -> Iterator[Claim]:
    model = _bent(("slope",))
    other = dict(zip(model.notation.effects, model.notation.versus, strict=True))
    (alpha,), (later,) = parameters(model, "alpha"), positive("t", 1)
    curves = model.hazard(), model.hazard_ratio(), model.trajectory() if wrong else model.slope()
    for time in inner_times(breaks_of(*curves)):
        hazard, ratio, feature = (piece_at(curve, time).subs(TIME, later) for curve in curves)
        yield equal(ratio, exp(alpha * (feature - feature.xreplace(other))))
        yield equal(ratio, hazard / hazard.xreplace(other))


def statements() -> Iterator[Statement]:
    yield Statement(
        "hazard.trajectory-calculus",
        "the slope is dm/dt; the running integral is continuous, starts at 0 and has derivative m",
        _SCOPE,
        "the running integral has derivative m'",
        _calculus,
    )
    yield Statement(
        "hazard.definition",
        "h = h0 exp(γ w + α1 m + α2 m' + α3 ∫m + α4 ∫m / t)",
        _SCOPE,
        "the average is not divided by t",
        _definition,
    )
    yield Statement(
        "hazard.ratio",
        "under a slope association the hazard ratio is exp(α × slope difference)",
        _SCOPE,
        "it is exp(α × value difference)",
        _hazard_ratio,
    )
