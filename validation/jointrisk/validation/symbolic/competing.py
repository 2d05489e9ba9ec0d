"""Statements about competing events."""

from collections.abc import Iterator

from sympy import Add, Expr, Integral, Symbol, exp

from jointrisk.reference import Derivation, derive
from jointrisk.validation.models import one_marker_model
from jointrisk.validation.symbolic.claims import Claim, Statement, equal
from jointrisk.validation.symbolic.subjects import CONSTANT, WEIBULL

_START, _END = Symbol("s", positive=True), Symbol("u", positive=True)


def _three_events() -> Derivation:
    baselines = WEIBULL, CONSTANT, WEIBULL
    models = [one_marker_model(["time"], {"slope": 1.0}, baseline) for baseline in baselines]
    events = [m.events[0].model_copy(update={"name": f"cause {k}"}) for k, m in enumerate(models)]
    return derive(models[0].model_copy(update={"events": tuple(events)}), symbolic=True)


def _at_end(risk: Integral) -> Expr:
    """Return the derivative of an incidence with respect to the window's end."""
    ((time, _, end),) = risk.limits
    return risk.function.xreplace({time: end})


def _sum_to_one(wrong: bool) -> Iterator[Claim]:
    """The sum is 1 where the window ends as it starts, and its derivative in that end is 0."""
    model = _three_events()
    risks = [model.conditional_risk(_START, _END - _START, event) for event in model.events]
    survival = model.survival(_END) / model.survival(_START)
    densities = list(map(_at_end, risks))
    if wrong:
        own = [model.cumulative_hazard(_START, _END, event) for event in model.events]
        densities = [(1 - exp(-each)).diff(_END) for each in own]
    yield equal(Add(*densities), -survival.diff(_END))
    yield equal(Add(*risks, survival).xreplace({_END: _START}).doit(), 1)


def statements() -> Iterator[Statement]:
    yield Statement(
        "competing.sum-to-one",
        "the events' risks and survival from them all sum to one",
        "a known b, and so any average over b; three slope models, Weibull and constant",
        "each risk may be taken as if its event were the only one",
        _sum_to_one,
    )
