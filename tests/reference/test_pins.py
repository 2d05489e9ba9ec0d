"""The reference's plans. None can make a bound wrong, but any can make it slow or wide."""

import math

import numpy as np
import pytest
from flint import arb, ctx

from jointrisk.reference import (
    ReferenceEngine,
    cubature,
    digits,
    mode,
    outer_rule,
    posterior_risk,
    time_rule,
)
from tests.pinning import Recorder
from tests.reference.helpers import (
    CONSTANT,
    VISITS,
    WEIBULL,
    cohort_of,
    competing,
    link,
    model_with,
    points_of,
)

BEND = {"bases": {"bend": {"type": "linear_spline", "knots": [0.5]}}, "fixed": {"bend": 0.3}}
SQUARE = {"random": ["intercept", "time", "time:time"], "covariance": np.diag([1, 0.04, 1e-4])}
ONE = {"random": "intercept", "covariance": [[1]]}
VALUE, COUNTS = link("value", 0.8), [(0.0, 1), (0.5, 0), (1.0, 1)]

CASES = {
    "two effects": (model_with(VALUE, link("slope", 2), baseline=WEIBULL), VISITS, {}),
    "a pole": (model_with(link("average", 1, lag=0.25), **BEND), VISITS, {}),
    "three effects": (model_with(link("value", 0.4), **SQUARE), VISITS, {"digits": 4}),
    "weak": (model_with(link("value", 0.01)), [], {}),
    "rare": (model_with(link("value", 6), baseline=CONSTANT | {"rate": 1e-40}, **ONE), [], {}),
    "doomed": (model_with(VALUE, baseline=CONSTANT | {"rate": 1e9}, **ONE), [], {}),
    "steep": (model_with(link("cumulative", -30), **ONE), VISITS, {}),
    "many digits": (model_with(VALUE, **ONE), VISITS, {"digits": 70}),
    "little work": (model_with(VALUE), [], {"digits": 20, "work_limit": 5e5}),
    "binary": (model_with(VALUE, family="bernoulli"), COUNTS, {"digits": 5}),
    "counts": (model_with(VALUE, family="poisson", **ONE), [(0, 3), (1, 40)], {}),
    "competing": (competing(model_with(VALUE, **ONE), WEIBULL, link("value", -0.5)), [], {}),
}


def bits(ball):
    return -float(ball.abs_upper().log()) / math.log(2) if ball > 0 and ball.is_finite() else 0


def of_work(work, plan, terms):
    nodes = sum(axis.count for axis in plan._layout.axes)
    sizes = {"nodes": nodes, "reach": plan._layout.reach, "precision": plan._precision}
    return {"multiply-adds": work[0], "bytes": work[1], **sizes}


def of_rounding(_, number, *__):
    """Only truncation is pinned, since the last bits of a float steer the axes."""
    ball = arb(number)
    return {"precision": ctx.prec, "bits": min(bits(ball.rad() / abs(ball.mid())), ctx.prec - 48)}


@pytest.fixture
def recorder(monkeypatch):
    recorder = Recorder(monkeypatch)
    for owner, name, figures in [
        (time_rule, "time_rule", lambda r, *a: {"nodes": len(r.weights), "bits": bits(r.error)}),
        (time_rule.Panel, "plan", lambda plan, *_: {"nodes": min(plan[0], 1000)}),
        (mode, "tangent", lambda _, *arguments: {"bits": arguments[-1]}),
        (
            outer_rule,
            "outer_rule",
            lambda stops, *_: {"bits": sum(bits(s.slack.rad()) for s in stops)},
        ),
        (cubature.Cubature, "_work", of_work),
        (cubature.Cubature, "integrals", lambda sums, _: {"bits": sum(map(bits, sums[1]))}),
        (digits, "rounded", of_rounding),
    ]:
        recorder.watch(owner, name, figures)
    recorder.watch(posterior_risk.Risks, "rules", lambda *arguments: {"most": arguments[-1]})
    return recorder


@pytest.mark.parametrize("name", CASES)
def test_a_plan(name, recorder):
    model, visits, options = CASES[name]
    engine, horizons = ReferenceEngine(model, **{"digits": 8, **options}), np.array([0.5, 2])
    cohort, effects = cohort_of(1.5, visits=visits), np.full((2, model.effect_count), [[0.1], [-1]])
    engine.risk(cohort, horizons, None)
    engine.risk(cohort, horizons, points_of(effects, [1, 2], "history"))
    engine.hazards(cohort, effects[:1], horizons)
    engine.posterior(cohort, "survival")
    engine.plug_in_risk(cohort, horizons, None, "mean", "survival")
    recorder.check("reference", name, rel=2e-4)


def test_competing_events_from_a_weibull_power_at_zero(recorder):
    engine = ReferenceEngine(CASES["competing"][0], 8)
    engine.risk(cohort_of(0), np.array([2.0]), points_of([[1]], [1], "survival"))
    recorder.check("reference", "competing from 0", rel=2e-4)
