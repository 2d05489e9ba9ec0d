"""Each rule, just on either side of its limit."""

import numpy as np
import pytest

import jointrisk
from jointrisk.validation.explanation import RULES
from tests.explain.support import curved, link, patient
from tests.shell.support import ROOT, described, spline_baseline, without_covariates


def names(model, visits, landmark=3, horizon=1):
    found = jointrisk.explain(model, visits, landmark=landmark, horizon=horizon, rtol=1e-4)
    assert {each.name for each in found.findings} <= set(RULES)
    return {each.name for each in found.findings}


def test_a_well_measured_patient_has_no_finding():
    assert not names(described(), patient())


def test_no_measurement():
    assert names(described(), patient([3.01])) == {"no_measurement"}
    assert "no_measurement" not in names(described(), patient([3]))


def test_a_marker_that_no_hazard_uses_is_left_alone():
    assert not names(described(events__0__associations=[link("slope", 0)]), patient([0]))


@pytest.mark.parametrize(("sigma", "found"), [(0.201, True), (0.199, False)])
def test_slope_barely_informed(sigma, found):
    # One visit at time 1 halves the variance of a lone random slope if sigma is its SD.
    model = described(
        random_covariance=[[0.04]], markers__0__random=["time"], markers__0__sigma=sigma
    )
    assert ("slope_barely_informed" in names(model, patient([1]))) == found


@pytest.mark.parametrize(("sigma", "found"), [(0.101, True), (0.099, False)])
def test_curvature_unsupported(sigma, found):
    model = described(
        bases={"bend": {"type": "linear_spline", "knots": [2]}},
        random_covariance=[[0.01]],
        markers__0__random=["bend"],
        markers__0__sigma=sigma,
    )
    assert ("curvature_unsupported" in names(model, patient([0, 3]))) == found


def test_a_knot_after_the_last_horizon_is_no_curvature():
    model = curved({"type": "linear_spline", "knots": [4, 5]})
    assert "curvature_unsupported" not in names(model, patient(), horizon=1)
    assert "curvature_unsupported" in names(model, patient(), horizon=1.5)


@pytest.mark.parametrize(("horizon", "found"), [(0.41, True), (0.4, False)])
def test_far_extrapolation(horizon, found):
    assert ("far_extrapolation" in names(described(), patient([0.1, 0.3]), 0.3, horizon)) == found


@pytest.mark.parametrize(("off", "found"), [(4.01, True), (3.99, False)])
def test_outlying_measurement(off, found):
    # With a random intercept of variance sigma², the fit goes half way to a lone measurement.
    model = described(random_covariance=[[0.35**2]], markers__0__random=["intercept"])
    visits = patient([0], [0.5 + 2 * off * 0.35])
    assert ("outlying_measurement" in names(model, visits)) == found


@pytest.mark.parametrize(
    ("horizon", "lag", "found"), [(3.01, 0, True), (3, 0, False), (3.5, 0.5, False)]
)
def test_past_boundary_knots(horizon, lag, found):
    model = curved(events__0__associations=[link("value", lag=lag)])
    assert ("past_boundary_knots" in names(model, patient(), 3, horizon)) == found


@pytest.mark.parametrize(("horizon", "found"), [(0.21, True), (0.2, False)])
def test_past_baseline_knots(horizon, found):
    model = described(events__0__baseline=spline_baseline(0, 0.3, above="constant"))
    assert ("past_baseline_knots" in names(model, patient([0]), 0.1, horizon)) == found


@pytest.mark.parametrize(("survival", "found"), [(0.049, True), (0.051, False)])
def test_survival_unlikely(survival, found):
    model = without_covariates(
        events__0__baseline__rate=-np.log(survival) / 3, events__0__associations=[]
    )
    assert ("survival_unlikely" in names(model, patient())) == found


def test_the_manual_states_every_rule():
    page = (ROOT / "docs" / "explain.md").read_text(encoding="utf-8")
    assert all(f"| `{name}` |" in page for name in RULES)
