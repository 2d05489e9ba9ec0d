"""Statements about how a trajectory enters the hazard."""

from collections.abc import Iterator

from sympy import Add, Expr, S, exp, expand_log, log

from jointrisk.model import Model
from jointrisk.reference import Derivation, derive
from jointrisk.reference.notation import TIME
from jointrisk.validation.models import one_marker_model
from jointrisk.validation.symbolic.claims import Claim, Statement, equal
from jointrisk.validation.symbolic.subjects import (
    ASSOCIATIONS,
    LINE,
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


def _bent(associations: tuple[str, ...], **timing: float) -> Derivation:
    terms, bend = (*PARABOLA, "bend"), {"type": "linear_spline", "knots": [3]}
    fixed = dict.fromkeys((*terms, "w", "time:w"), 1)
    return symbolic(
        terms, associations, WEIBULL, fixed=fixed, bases={"bend": bend}, gamma=1, **timing
    )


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


def _window(wrong: bool) -> Iterator[Claim]:
    """What an alpha multiplies is the derivative of log h with respect to it."""
    lag, window = S.One, S(2)
    model = _bent(("cumulative", "average"), lag=float(lag), window=float(window))
    of_sum, of_mean = parameters(model, "alpha")

    def area(back: Expr, time: Expr) -> Expr:
        formula = piece_at(model.integral(), time - back).subs(TIME, TIME - back)
        return formula if time > back else S.Zero

    ends = {at + back for at in (0, *breaks_of(model.integral())) for back in (lag, lag + window)}
    for time in inner_times(ends | breaks_of(model.hazard())):
        within = area(lag, time) - area(lag + window, time)
        length = window if wrong or time > lag + window else TIME - lag
        mean = within / length if time > lag else model.trajectory().subs(TIME, S.Zero)
        logarithm = expand_log(log(piece_at(model.hazard(), time)), force=True)
        yield equal(logarithm.diff(of_sum), within)
        yield equal(logarithm.diff(of_mean), mean)


def _strata(wrong: bool) -> Iterator[Claim]:
    plain = one_marker_model(LINE, {"value": 1.0}, WEIBULL).model_dump()
    plain["covariates"] = {"site": {"type": "category", "levels": ["a", "b", "c"]}}
    strata = dict.fromkeys("abc", WEIBULL)
    plain["events"][0]["baseline"] = {"type": "stratified", "by": "site", "strata": strata}
    model = derive(Model.model_validate(plain), symbolic=True)
    (alpha,), columns = parameters(model, "alpha"), parameters(model, "w")
    pairs = list(zip(parameters(model, "lambda"), parameters(model, "k"), strict=True))
    for level, coding in enumerate(((0, 0), (1, 0), (0, 1))):
        rate, shape = pairs[0 if wrong else level]
        own = model.hazard().subs(dict(zip(columns, coding, strict=True)))
        yield equal(own, rate * shape * TIME ** (shape - 1) * exp(alpha * model.trajectory()))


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
    yield Statement(
        "hazard.window",
        "with x = max(t - lag, 0), a window's integral runs from max(x - window, 0) to x, and its "
        "average divides by min(x, window)",
        f"{_SCOPE}; lag 1 and window 2",
        "the average always divides by the window",
        _window,
    )
    yield Statement(
        "hazard.strata",
        "each stratum has its own baseline, and all share the association",
        "three Weibull strata and a value association",
        "all have the first stratum's baseline",
        _strata,
    )
