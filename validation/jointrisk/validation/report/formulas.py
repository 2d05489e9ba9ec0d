"""The mathematical specification that every report prints, from the reference's expressions."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Eq, Expr, Function, symbols

from jointrisk.model import Model, load_model
from jointrisk.reference import formulas
from jointrisk.reference.closed_forms import closed_forms
from jointrisk.reference.notation import HORIZON, LANDMARK, TIME
from jointrisk.validation.models import one_marker_model
from jointrisk.validation.specification import Formula, Specification, numbered, specification
from jointrisk.validation.specification.records import INNER_TIME
from jointrisk.validation.typesetting import EFFECTS
from jointrisk.validation.vectors.questions import spelt_out


def general_model() -> Model:
    """Return a model with one of each part, to be written with symbols for its parameters."""
    return one_marker_model(
        ["intercept", "time"],
        {"value": 0.5, "slope": 1.5, "cumulative": 0.05, "average": 0.2},
        {"type": "weibull", "shape": 1.2, "rate": 0.03},
        fixed={"intercept": 0.5, "time": 0.2, "bend": 0.25},
        bases={"bend": {"type": "linear_spline", "knots": [3]}},
        gamma=0.3,
    )


def general_specification() -> Specification:
    # Names that read as words in the captions.
    described = spelt_out(general_model())
    (marker,), (event,) = described["markers"], described["events"]
    marker["name"], event["name"] = "the marker", "the event"
    described["covariates"] = {"a covariate": described["covariates"]["w"]}
    event["coefficients"] = {"a covariate": event["coefficients"]["w"]}
    for association in event["associations"]:
        association["marker"] = marker["name"]
    written = specification(load_model(described), symbolic=True)
    every = (*written.formulas, *_over_points(), _incidence(), *_closed_forms())
    return replace(written, formulas=numbered(every))


def _equal(left: Expr, right: Expr) -> Eq:
    return Eq(left, right, evaluate=False)


def _over_points() -> Iterator[Formula]:
    weights, updated, before, within = (symbols(f"{x}_1 {x}_2") for x in ("q", "v", "G", "W"))
    risk = Function("R")(LANDMARK, HORIZON)
    yield Formula(
        "updated_weights",
        "The landmark update of support points, written for two. Their weights q are given the "
        "history, v are given survival too, and G is a point's cumulative hazard up to "
        "the landmark.",
        (_equal(updated[0], formulas.updated_weights(weights, before)[0]),),
    )
    yield Formula(
        "over_points",
        "The prediction over those points. W is a point's cumulative hazard within the horizon.",
        (_equal(risk, formulas.average(updated, list(map(formulas.conditional_risk, within)))),),
    )
    yield Formula(
        "ratio",
        "The same prediction in ratio form, from the weights before the update.",
        (_equal(risk, formulas.ratio_risk(weights, before, within)),),
    )


def _incidence() -> Formula:
    time = INNER_TIME
    hazard, so_far = Function("h_j")(time, EFFECTS), Function("H")(LANDMARK, time, EFFECTS)
    risk = formulas.incidence(hazard, so_far, time, LANDMARK, LANDMARK + HORIZON)
    return Formula(
        "incidence",
        "Where events compete, H is summed over them all, and the risk of event j at a known b is "
        "its cumulative incidence.",
        (_equal(Function("r_j")(EFFECTS), risk),),
    )


def _closed_forms() -> Iterator[Formula]:
    for form in closed_forms():
        hazard = _equal(Function("h")(TIME), form.hazard)
        primitive = _equal(Function("F")(TIME), form.antiderivative)
        yield Formula("closed_forms", form.name, (hazard, primitive, form.condition))
