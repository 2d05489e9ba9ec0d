import json
from functools import cache

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.stats import norm

import jointrisk
from tests.explain.support import MODELS, competing, link, patient
from tests.shell.support import described, without_covariates

ASKED = {"landmark": 3.5, "horizon": [2, 0, 1]}


@cache
def explained(name):
    return jointrisk.explain(MODELS[name], patient(), **ASKED)


@pytest.mark.parametrize("name", MODELS)
def test_the_risks_are_those_of_predict_and_the_plug_ins(name):
    found, asked = explained(name), (MODELS[name], patient())
    assert [r.risk for r in found.risks] == list(jointrisk.predict(*asked, **ASKED)["risk"])
    for at in ("mean", "mode"):
        expected = jointrisk.plug_in_risk(*asked, **ASKED, at=at, given="survival")["plug_in_risk"]
        plug_in = [getattr(each, f"plug_in_{at}") for each in found.risks]
        np.testing.assert_allclose(plug_in, expected, rtol=1e-7)
    for curve, last in zip(found.curves, found.risks[::3], strict=True):
        ends = curve.risk[-1], curve.plug_in_mean[-1], curve.not_reweighted[-1]
        assert ends == pytest.approx((last.risk, last.plug_in_mean, last.not_reweighted), rel=2e-3)
        assert (np.diff(curve.risk) > 0).all()
    assert "null" not in found.to_json()
    assert "n/a" not in str(found)


@pytest.mark.parametrize("name", MODELS)
def test_both_errors_shrink_and_add_up(name):
    found = explained(name)
    for own, right in zip(found.convergence, found.risks[::3], strict=True):
        assert (own.event, own.horizon) == (right.event, 2)
        for each in own.refinements:
            total = each.time_error + each.effect_error
            assert total == pytest.approx(each.risk - right.risk, abs=1e-15)
        first, last = own.refinements[0], own.refinements[-1]
        assert abs(last.time_error) <= abs(first.time_error) / 100 + 1e-12
        assert abs(last.effect_error) <= abs(first.effect_error) / 1000 + 1e-12


def test_the_coarsest_rules_are_the_midpoint_at_the_mode():
    found = explained("weibull")
    moments = jointrisk.posterior(MODELS["weibull"], patient(), landmark=3.5, given="survival")
    b1, b2 = moments.query("quantity == 'mode'")["value"]
    middle = 4.5
    log_relative = 0.6 - 0.2 + 0.8 * (0.5 + b1 + (0.2 + b2) * middle)
    risk = 1 - np.exp(-2 * 0.02 * 1.3 * middle**0.3 * np.exp(log_relative))
    first, right = found.convergence[0].refinements[0], found.risks[0]
    assert (first.time_nodes, first.effect_nodes) == (2, 1)
    assert first.risk == pytest.approx(risk, rel=1e-4)
    assert first.effect_error == pytest.approx(right.plug_in_mode - right.risk, rel=1e-3)


def test_halving_the_panels_quarters_the_error_from_time():
    errors = [each.time_error for each in explained("windows").convergence[0].refinements]
    assert errors[-2] / errors[-1] == pytest.approx(4, rel=0.01)


def test_a_hazard_that_is_constant_in_time_has_no_error_from_time():
    refinements = explained("straight").convergence[0].refinements
    assert max(abs(each.time_error) for each in refinements) < 1e-13
    assert abs(refinements[0].effect_error) > 1e-4


def test_the_skewed_slope_and_the_unweighted_risk_match_direct_integrals():
    # One visit at time 0 leaves the slope as it is in the population.
    model = without_covariates(
        random_covariance=[[1, 0], [0, 0.25]], events__0__associations=[link("slope", 6)]
    )
    found = jointrisk.explain(model, patient([0]), landmark=2, horizon=1)

    def alive(slope, time=2):
        return norm.pdf(slope, 0.2, 0.5) * np.exp(-0.02 * time * np.exp(6 * slope))

    def integral(function, end=3):
        return quad(function, -5, end, epsabs=1e-13)[0]

    survival = integral(alive)
    mean = integral(lambda x: x * alive(x)) / survival
    levels = (0.025, 0.5, 0.975)
    quantiles = [brentq(lambda x, p=p: integral(alive, x) / survival - p, -2, 2) for p in levels]
    update = found.trajectories[0].update
    assert found.survival_to_landmark == pytest.approx(survival, rel=1e-6)
    assert (update.before.mean, update.before.sd) == pytest.approx((0.2, 0.5))
    assert update.after.mean == pytest.approx(mean, rel=1e-6)
    assert update.after.quantiles == pytest.approx(quantiles, abs=2e-5)
    assert mean - quantiles[0] > 1.3 * (quantiles[2] - mean)
    expected = alive(np.array(update.after.at)) / survival
    np.testing.assert_allclose(update.after.density, expected, atol=1e-6)
    unweighted = 1 - integral(lambda x: alive(x, 1))
    assert abs(found.risks[0].not_reweighted - unweighted) <= found.risks[0].not_reweighted_error
    assert found.risks[0].not_reweighted_error < 1e-4


@pytest.mark.parametrize("name", ["weibull", "counts", "competing", "strata"])
@pytest.mark.parametrize("given", ["history", "survival"])
def test_the_slope_and_the_band_have_the_moments_of_the_posterior(name, given):
    moments = jointrisk.posterior(MODELS[name], patient(), landmark=3.5, given=given)
    value = moments.query("quantity != 'mode'").set_index("name")["value"]
    own = explained(name).trajectories[0]
    slope = own.update.before if given == "history" else own.update.after
    assert slope.mean == pytest.approx(0.2 + value["b2"], rel=1e-5)
    assert slope.sd**2 == pytest.approx(value["b2,b2"], rel=1e-5)
    if given == "survival":
        t = np.array(own.time)
        variance = value["b1,b1"] + 2 * t * value["b1,b2"] + t**2 * value["b2,b2"]
        np.testing.assert_allclose(own.mean, 0.5 + value["b1"] + (0.2 + value["b2"]) * t, rtol=1e-7)
        np.testing.assert_allclose(own.sd, np.sqrt(variance), rtol=1e-7)


def test_extrapolation_is_marked_on_both_sides_and_later_visits_are_not_used():
    own = jointrisk.explain(described(), patient([1, 2, 9]), **ASKED).trajectories[0]
    assert own.visit_time == (1, 2)
    assert own.extrapolated == tuple(not 1 <= time <= 2 for time in own.time)


def test_a_slope_without_a_random_part_gives_way_to_the_value():
    assert [each.update.quantity for each in explained("counts").trajectories] == ["slope", "value"]
    fixed = explained("no_effects").trajectories[0].update
    assert (fixed.quantity, fixed.after.mean, fixed.after.density) == ("slope", 0.2, ())


@pytest.mark.parametrize("landmark", [0, 2])
def test_a_patient_without_measurements_starts_from_the_population(landmark):
    found = jointrisk.explain(competing(), patient([1], [np.nan]), landmark=landmark, horizon=2)
    update = found.trajectories[0].update
    assert update.before.sd == pytest.approx(update.population_sd)
    assert (found.survival_to_landmark == 1) == (landmark == 0)
    assert all(found.trajectories[0].extrapolated)
    assert len(found.figure().axes) == 5


def test_a_high_rank_gets_a_looser_tolerance():
    terms = {"intercept": 0.1, "time": 0.1}
    model = described(
        bases={"bend": {"type": "linear_spline", "knots": [1, 2, 3]}},
        markers__0__fixed=terms,
        markers__0__random=[*terms, "bend"],
        random_covariance=(0.05 * np.eye(5)).tolist(),
        events__0__associations=[link("value")],
    )
    found = jointrisk.explain(model, patient(), **ASKED)
    assert (found.rank, found.rtol) == (5, 1e-3)
    assert (explained("spline").rank, explained("spline").rtol) == (3, 1e-12)
    assert abs(found.convergence[0].refinements[-1].effect_error) <= found.risks[0].error


def test_a_tolerance_out_of_reach_is_reported():
    with pytest.warns(jointrisk.AccuracyWarning, match="patient 'a': the risk"):
        found = jointrisk.explain(described(), patient(), **ASKED, rtol=1e-15)
    assert "NOT ACCURATE" in str(found)
    assert json.loads(found.to_json())["shortfalls"]


@pytest.mark.parametrize("name", ["binary", "counts", "no_effects"])
def test_the_figure_draws_the_explanations_own_numbers(name):
    found = explained(name)
    panels = found.figure().axes
    lines = {line.get_label(): line.get_ydata() for line in panels[-2].get_lines()}
    assert tuple(lines["prediction"]) == found.curves[0].risk
    assert tuple(lines["plug-in"]) == found.curves[0].plug_in_mean
    assert tuple(lines["not reweighted"]) == found.curves[0].not_reweighted
    assert tuple(panels[0].get_lines()[0].get_ydata()) == found.trajectories[0].visit_value
