"""The diagnostics that the source texts recommend, as `jointrisk explain` gives them."""

from collections.abc import Iterator, Sequence

import numpy as np

from jointrisk.cohort import Given
from jointrisk.model import Model
from jointrisk.validation.examples.running import patients
from jointrisk.validation.explanation import Explanation, run_explanation
from jointrisk.validation.explanation.records import Distribution
from jointrisk.validation.report.properties.conditions import (
    Property,
    at_most,
    below,
    different,
    rising,
    same,
    says,
)
from jointrisk.validation.report.properties.probe import (
    HORIZON,
    LANDMARK,
    VISITS,
    Probe,
    Visits,
    bent,
    line,
)
from jointrisk.validation.report.record import Condition
from jointrisk.validation.vectors.answering import Numeric, Reference

_REFERENCE = Probe(Reference(14))
_SHOWN = 1e-6
"""A diagnostic is for the eye, and is held to this relative tolerance."""
_OFTEN = tuple((time / 10, 0.5 + time / 50) for time in range(21))


def _explained(model: Model, visits: Visits = VISITS, horizon: float = HORIZON) -> Explanation:
    cohort, horizons = patients(1, LANDMARK, visits), np.array([horizon])
    return run_explanation(model, cohort, horizons, lambda rtol: Numeric(rtol)(model))


def _finding(name: str, cases: Sequence[tuple[str, Explanation, bool]]) -> Iterator[Condition]:
    for case, explanation, due in cases:
        made = any(finding.name == name for finding in explanation.findings)
        yield says(f"the finding {name}, {case}", made, due)


def _trajectory() -> Iterator[Condition]:
    model = bent({"value": 0.8})
    (curve,) = _explained(model).trajectories
    shown = tuple(zip(curve.visit_time, curve.visit_value, strict=True))
    yield says("the measurements shown", shown, VISITS)
    mean = [float(_REFERENCE.effect(at, model)) for at in (1, 2)]
    for at in (0, len(curve.time) // 2, -1):
        fitted = _REFERENCE.at("value", model, mean, curve.time[at])
        yield same(f"the curve at {curve.time[at]:.3g}", curve.mean[at], fitted, rtol=_SHOWN)
    marked = [time for time, beyond in zip(curve.time, curve.extrapolated, strict=True) if beyond]
    later = [time for time in curve.time if time > VISITS[-1][0]]
    yield says("exactly the times after the last visit are marked", marked == later, True)
    yield below("the band at the start and at the end", curve.sd[0], curve.sd[-1])


def _slope_distribution() -> Iterator[Condition]:
    model = line()
    update, (fixed,) = _explained(model).trajectories[0].update, model.markers[0].fixed["time"]
    stages: dict[Given, Distribution] = {"history": update.before, "survival": update.after}
    for given, shown in stages.items():
        mean, variance = (_REFERENCE.slope(x, model, given=given) for x in ("mean", "covariance"))
        yield same(f"mean given {given}", shown.mean, fixed + float(mean), rtol=_SHOWN)
        yield same(f"SD given {given}", shown.sd, variance.sqrt(), rtol=_SHOWN)
        area = float(np.trapezoid(shown.density, shown.at))
        yield same(f"area under the density given {given}", area, 1, rtol=0.01)
    yield below("mean slope after and before the update", update.after.mean, update.before.mean)


def _slope_support() -> Iterator[Condition]:
    cases = (
        ("after two close visits", _explained(line(), [(1.0, 0.8), (1.1, 0.9)]), True),
        ("after noisy visits", _explained(line(sigma=3.0)), True),
        ("after many good visits", _explained(line(), _OFTEN), False),
    )
    return _finding("slope_barely_informed", cases)


def _curvature() -> Iterator[Condition]:
    model = line(
        {"value": 0.3},
        random=["intercept", "curve"],
        bases={"curve": {"type": "polynomial", "degree": 2}},
        covariance=np.diag([0.5, 0.09, 0.02]).tolist(),
        sigma=0.1,
    )
    cases = (
        ("after two early visits", _explained(model, [(0.0, 0.5), (0.3, 0.6)], 1), True),
        ("after many visits", _explained(model, _OFTEN, 1), False),
    )
    return _finding("curvature_unsupported", cases)


def _extrapolation() -> Iterator[Condition]:
    curve = {"type": "natural_spline", "knots": [1.5], "boundary": [0, 4]}
    model = line({"value": 0.8}, bases={"curve": curve}, fixed={"curve": [0.5, 0.3]})
    cases = (
        ("10 ahead of visits over 2", _explained(model, horizon=10), True),
        ("1 ahead", _explained(model, horizon=1), False),
    )
    yield from _finding("far_extrapolation", cases)
    yield from _finding("past_boundary_knots", cases)


def _shortcuts() -> Iterator[Condition]:
    model = line()
    (shown,) = _explained(model).risks
    yield same("the risk", shown.risk, _REFERENCE.risk(model), rtol=_SHOWN)
    mean = [float(_REFERENCE.effect(at, model)) for at in (1, 2)]
    yield same("the plug-in", shown.plug_in_mean, _REFERENCE.risk_over(model, [mean]), rtol=_SHOWN)
    yield different("the risk and the plug-in", shown.risk, shown.plug_in_mean, rtol=1e-3)
    yield below("the risk with and without the update", shown.risk, shown.not_reweighted)


def _refined(part: str) -> Iterator[Condition]:
    model = bent({"value": 0.8})
    levels, right = _explained(model).convergence[0].refinements, _REFERENCE.risk(model)
    errors = [abs(getattr(level, f"{part}_error")) for level in levels]
    yield from rising(f"{part} error on a finer and a coarser grid", errors[::2][::-1])
    yield at_most(f"{part} error on the finest grid", errors[-1], 1e-4 * float(right))
    for level in levels:
        rest = level.risk - level.time_error - level.effect_error
        what = f"the risk on {level.time_nodes} × {level.effect_nodes} nodes, less both errors"
        yield same(what, rest, right, rtol=_SHOWN)


def properties() -> Iterator[Property]:
    for name, conditions, statement in (
        (
            "trajectory",
            _trajectory,
            "The measurements are shown with the fitted curve and its band, and the extrapolated "
            "part is marked",
        ),
        (
            "slope-distribution",
            _slope_distribution,
            "The slope's distribution, before and after the landmark update, is the reference's",
        ),
        ("slope-support", _slope_support, "Close or noisy visits get a finding; good ones do not"),
        ("curvature", _curvature, "Curvature gets a finding where the visits do not support it"),
        (
            "extrapolation",
            _extrapolation,
            "A horizon far past the visits or the boundary knots gets a finding; a near one does "
            "not",
        ),
        (
            "shortcuts",
            _shortcuts,
            "The plug-in and not-reweighted risks stand beside the right one",
        ),
        (
            "time-grids",
            lambda: _refined("time"),
            "The time integral's share of the error falls on successively finer grids",
        ),
        (
            "effect-grids",
            lambda: _refined("effect"),
            "The random-effect integral's share of the error falls on successively finer grids",
        ),
    ):
        yield Property(f"diagnostic.{name}", statement, conditions)
