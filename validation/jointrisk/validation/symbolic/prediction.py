"""Statements about the prediction: weights, the two forms of the risk, and its inequalities."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from sympy import Add, Expr, Rational, S, Symbol, exp, log, symbols

from jointrisk.reference import Derivation, formulas
from jointrisk.reference.notation import HORIZON, LANDMARK
from jointrisk.validation.models import Fields
from jointrisk.validation.symbolic.claims import Claim, Statement, above, at_least, equal
from jointrisk.validation.symbolic.subjects import (
    CONSTANT,
    WEIBULL,
    parameters,
    positive,
    support_points,
    symbolic,
)

_COUNTS = (2, 3)
_ANY_HAZARD = "2 and 3 support points; any hazard, and again through a Weibull slope model"
_CONSTANT_HAZARD = "2 and 3 support points; a hazard that is constant in time"


def _slope_model(baseline: Fields) -> Derivation:
    return symbolic(["time"], ["slope"], baseline)


def _amounts(letter: str, count: int) -> list[Symbol]:
    return list(symbols(f"{letter}_1:{count + 1}", nonnegative=True))


def _averaged(weights: Sequence[Expr], within: Sequence[Expr]) -> Expr:
    return formulas.average(weights, [formulas.conditional_risk(each) for each in within])


def _forms_agree(wrong: bool) -> Iterator[Claim]:
    model = _slope_model(WEIBULL)
    for count in _COUNTS:
        weights, before, within = positive("q", count), _amounts("H", count), _amounts("G", count)
        updated = formulas.updated_weights(weights, [S.Zero] * count if wrong else before)
        ratio = formulas.ratio_risk(weights, before, within)
        yield equal(ratio, _averaged(updated, within))
        points = support_points(model, count)
        ratio = model.risk(points, weights, "history", form="ratio")
        yield equal(ratio, model.risk(points, weights, "history"))
        updated = model.updated_weights(points, weights)
        yield equal(ratio, model.risk(points, updated, "survival"))


def _weights_sum_to_one(wrong: bool) -> Iterator[Claim]:
    model = _slope_model(WEIBULL)
    for count in _COUNTS:
        weights, before = positive("q", count), _amounts("H", count)
        masses = map(formulas.surviving_weight, weights, before)
        yield equal(Add(*(masses if wrong else formulas.updated_weights(weights, before))), 1)
        yield equal(Add(*model.updated_weights(support_points(model, count), weights)), 1)


def _updates_compose(wrong: bool) -> Iterator[Claim]:
    model, (first, gap) = _slope_model(WEIBULL), positive("s", 2)
    for count in _COUNTS:
        weights, early, between = positive("q", count), _amounts("H", count), _amounts("G", count)
        late = [h + g for h, g in zip(early, between, strict=True)]
        once = formulas.updated_weights(weights, early)
        twice = formulas.updated_weights(once, late if wrong else between)
        yield from map(equal, twice, formulas.updated_weights(weights, late))
        points, (effect,) = support_points(model, count), model.notation.effects
        between = [model.cumulative_hazard(first, first + gap).subs(effect, b) for (b,) in points]
        twice = formulas.updated_weights(model.updated_weights(points, weights, first), between)
        yield from map(equal, twice, model.updated_weights(points, weights, first + gap))


def _grows_with_horizon(wrong: bool) -> Iterator[Claim]:
    """A hazard is not negative, so a longer horizon adds something ≥ 0 to each point's H."""
    model, (horizon,) = _slope_model(WEIBULL), positive("Delta", 1)
    for count in _COUNTS:
        weights, within, more = positive("q", count), _amounts("G", count), _amounts("E", count)
        longer = [h + g for h, g in zip(within, more, strict=True)]
        short, long = (_averaged(weights, each) for each in (within, longer))
        yield at_least(short, long) if wrong else at_least(long, short)
        risk = model.risk(support_points(model, count), weights, "history", LANDMARK, horizon)
        yield at_least(risk.diff(horizon), 0)


def _update_lowers_risk(wrong: bool) -> Iterator[Claim]:
    """The points are numbered by rising hazard, which loses nothing: their weights are free."""
    model = _slope_model(CONSTANT)
    (rate,), (alpha,) = parameters(model, "lambda"), parameters(model, "alpha")
    for count in _COUNTS:
        hazards = accumulate([Symbol("h", positive=True), *_amounts("step", count - 1)])
        points, weights = [[log(h / rate) / alpha] for h in hazards], positive("q", count)
        updated, kept = (model.risk(points, weights, given) for given in ("history", "survival"))
        yield at_least(updated, kept) if wrong else at_least(kept, updated)


def _gap_series(count: int, at_mean: Expr) -> tuple[list[Expr], Expr]:
    """Expand averaged minus plug-in risk in ε, for points at mean + ε d with E d = 0.

    Return the coefficients of 1, ε and ε², and Var(α d). `at_mean` is H over the window at the
    mean, which the baseline rate can make anything positive.
    """
    model = _slope_model(CONSTANT)
    (rate,), (alpha,) = parameters(model, "lambda"), parameters(model, "alpha")
    mean, scale, *offsets = symbols(f"mu epsilon d_1:{count}", real=True)
    weights = positive("q", count)
    offsets.append(-Add(*(q * d for q, d in zip(weights, offsets, strict=False))) / weights[-1])
    averaged = model.risk([[mean + scale * d] for d in offsets], weights, "survival")
    gap = averaged - model.conditional_risk().subs(model.notation.effects[0], mean)
    level = {rate: at_mean * exp(-alpha * mean) / HORIZON}
    series = [gap, gap.diff(scale), gap.diff(scale).diff(scale) / 2]
    squares = Add(*(q * (alpha * d) ** 2 for q, d in zip(weights, offsets, strict=True)))
    return [term.xreplace({scale: S.Zero}).xreplace(level) for term in series], squares / Add(
        *weights
    )


def _gap_leading_term(wrong: bool) -> Iterator[Claim]:
    h = Symbol("H", positive=True)
    for count in _COUNTS:
        series, variance = _gap_series(count, h)
        leading = Rational(1, 2) * variance * h * (1 if wrong else 1 - h) * exp(-h)
        yield from map(equal, series, [0, 0, leading])


def _gap_sign(wrong: bool) -> Iterator[Claim]:
    above_one = 1 + Symbol("p", positive=True)
    for count in _COUNTS:
        for at_mean, sign in ((1 / above_one, 1), (above_one, 1 if wrong else -1)):
            series, variance = _gap_series(count, at_mean)
            yield above(sign * (series[2] / variance).factor(), 0)


def statements() -> Iterator[Statement]:
    yield Statement(
        "prediction.ratio-form",
        "the ratio form of the risk equals reweighting for survival, then averaging",
        _ANY_HAZARD,
        "it equals averaging without reweighting",
        _forms_agree,
    )
    yield Statement(
        "prediction.weights-sum-to-one",
        "the updated weights sum to one",
        _ANY_HAZARD,
        "weight times survival sums to one",
        _weights_sum_to_one,
    )
    yield Statement(
        "prediction.updates-compose",
        "updating the weights to s1 and then to s2 equals updating to s2",
        _ANY_HAZARD,
        "the second update may count survival from time 0 again",
        _updates_compose,
    )
    yield Statement(
        "prediction.grows-with-horizon",
        "the risk does not fall as the horizon grows",
        _ANY_HAZARD,
        "it does not rise",
        _grows_with_horizon,
    )
    yield Statement(
        "prediction.update-lowers-risk",
        "under constant hazards the landmark update cannot raise the risk",
        _CONSTANT_HAZARD,
        "it cannot lower the risk",
        _update_lowers_risk,
    )
    yield Statement(
        "prediction.plug-in-gap",
        "averaged minus plug-in risk is Var(α b) H (1 - H) exp(-H) / 2 to second order in the "
        "spread of the slope b, with H the window's cumulative hazard at the mean",
        _CONSTANT_HAZARD,
        "the factor 1 - H is absent",
        _gap_leading_term,
    )
    yield Statement(
        "prediction.plug-in-gap-sign",
        "where Var(α b) > 0, that term is positive if H < 1 and negative if H > 1",
        _CONSTANT_HAZARD,
        "it is positive if H > 1 too",
        _gap_sign,
    )
