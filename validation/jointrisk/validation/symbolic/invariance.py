"""Statements that the risk does not depend on units or origins.

The risk is a function of the hazard and of the distribution of b. So each statement shows that
both carry over, and then that the reference's risk over support points is the same.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from sympy import Expr, S, Symbol, diag, exp

from jointrisk.reference import Derivation
from jointrisk.reference.notation import TIME
from jointrisk.validation.models import Fields
from jointrisk.validation.symbolic.claims import Claim, Statement, equal
from jointrisk.validation.symbolic.posterior import symbolic_visits
from jointrisk.validation.symbolic.subjects import (
    ASSOCIATIONS,
    GOMPERTZ,
    LINE,
    PARABOLA,
    WEIBULL,
    parameters,
    positive,
    support_points,
    symbolic,
)

_FACTOR = Symbol("c", positive=True)
_SHIFT = Symbol("c", real=True)
_TIME_POWERS = {"value": 0, "slope": -1, "cumulative": 1, "average": 0}
"""The power of time in the unit of each association's feature."""


@dataclass(frozen=True)
class Recoding:
    """The same model in other units: its new parameters, and the factors on times and values."""

    parameters: dict[Symbol, Expr]
    time: Expr = S.One
    marker: Expr = S.One

    def on_effects(self, model: Derivation) -> list[Expr]:
        return [self.marker / self.time**power for power in range(model.model.effect_count)]


def _rescaled(model: Derivation, time: Expr, marker: Expr, wrong: bool) -> Recoding:
    """The fixed terms are the powers of t and then w; the random terms are the powers of t."""
    factors = Recoding({}, time, marker).on_effects(model)
    (rate,), (sigma,) = parameters(model, "lambda"), parameters(model, "sigma")
    (shape,) = parameters(model, "k") or [S.One]
    new = {rate: rate / time**shape, sigma: sigma * marker}
    new |= {growth: growth / time for growth in parameters(model, "g")}
    new |= {b: b * f for b, f in zip(parameters(model, "beta"), [*factors, marker], strict=True)}
    new |= dict(zip(model.prior, diag(*factors) * model.prior * diag(*factors), strict=True))
    links = model.model.events[0].associations
    for alpha, link in zip(parameters(model, "alpha"), links, strict=True):
        new[alpha] = alpha if wrong else alpha / marker / time ** _TIME_POWERS[link.type]
    return Recoding(new, time, marker)


def _time_unit(model: Derivation, wrong: bool) -> Recoding:
    return _rescaled(model, _FACTOR, S.One, wrong)


def _marker_unit(model: Derivation, wrong: bool) -> Recoding:
    return _rescaled(model, S.One, _FACTOR, wrong)


def _covariate_origin(model: Derivation, wrong: bool) -> Recoding:
    (w,), (rate,), (gamma,) = (parameters(model, letter) for letter in ("w", "lambda", "gamma"))
    intercept, *_, on_w = parameters(model, "beta")
    new_rate = rate if wrong else rate * exp(gamma * _SHIFT)
    return Recoding({w: w - _SHIFT, intercept: intercept + on_w * _SHIFT, rate: new_rate})


def _with_covariate(
    random: tuple[str, ...], associations: tuple[str, ...], baseline: Fields
) -> Derivation:
    return symbolic(random, associations, baseline, fixed=dict.fromkeys((*random, "w"), 1), gamma=1)


def _invariant(recode: Callable[[Derivation, bool], Recoding], wrong: bool) -> Iterator[Claim]:
    landmark, horizon = positive("u", 2)
    model = _with_covariate(LINE, ("slope",), WEIBULL)
    new, points, weights = recode(model, wrong), support_points(model, 2), positive("q", 2)
    moved = [[b * f for b, f in zip(p, new.on_effects(model), strict=True)] for p in points]
    risk = model.risk(moved, weights, "history", landmark * new.time, horizon * new.time)
    original = model.risk(points, weights, "history", landmark, horizon)
    yield equal(risk.xreplace(new.parameters), original)

    visits, factors = symbolic_visits(1), diag(*new.on_effects(model))
    mean, covariance = model.posterior(visits)
    recoded = model.posterior([(name, t * new.time, y * new.marker) for name, t, y in visits])
    for ours, expected in zip(
        recoded, (factors * mean, factors * covariance * factors), strict=True
    ):
        yield from map(equal, ours.xreplace(new.parameters), expected)

    for baseline in (WEIBULL, GOMPERTZ):
        model = _with_covariate(PARABOLA, ASSOCIATIONS, baseline)
        new, hazard = recode(model, wrong), model.hazard().subs(TIME, landmark)
        effects = zip(model.notation.effects, new.on_effects(model), strict=True)
        change = new.parameters | {b: b * f for b, f in effects} | {landmark: landmark * new.time}
        yield equal(hazard.xreplace(change) * new.time, hazard)


def statements() -> Iterator[Statement]:
    for name, recode, forgotten in (
        ("time unit", _time_unit, "α"),
        ("marker unit", _marker_unit, "α"),
        ("covariate origin", _covariate_origin, "the baseline rate"),
    ):
        yield Statement(
            f"invariance.{name.replace(' ', '-')}",
            f"the risk is unchanged by a change of {name}",
            "risk: 2 support points, Weibull slope model; posterior: a line, 1 visit; "
            "hazard: a parabola, all four associations, Weibull or Gompertz",
            f"it is unchanged even if {forgotten} is not converted",
            partial(_invariant, recode),
        )
