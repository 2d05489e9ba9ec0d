"""Each way of falling short gets its own status, and an estimate knows when it says nothing."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest

from jointrisk import predict
from jointrisk.engine import OK
from jointrisk.numeric import (
    NumericEngine,
    averaging,
    grid_blocks,
    grid_plan,
    history,
    incidence,
    posterior_risk,
    survivors,
    time_rule,
)
from jointrisk.numeric.gauss import power_rule
from jointrisk.numeric.known_effects import _risk_from
from jointrisk.numeric.mode import find_mode
from jointrisk.numeric.potential import Potential, against_curvature
from jointrisk.numeric.rounding import (
    LOST_TO_ROUNDING,
    NOISE,
    OUT_OF_RANGE,
    TOO_MANY_NODES,
    TOO_STEEP,
    judged,
)
from jointrisk.numeric.variants import Variants
from jointrisk.numeric.weighted_points import Weights
from jointrisk.validation.generated.scenario import Scenario
from tests.numeric.helpers import assert_right
from tests.reference.helpers import (
    CASES,
    CONSTANT,
    VISITS,
    WEIBULL,
    cohort_of,
    competing,
    link,
    model_with,
    points_of,
)

STEEP = {"type": "gompertz", "rate": 1, "growth": -30}
KNOWN = points_of([[0, 0]], [1], "survival")


@pytest.fixture
def no_splits(monkeypatch):
    for name in ("_OWN_SPLITS", "_SHARED_SPLITS"):
        monkeypatch.setattr(time_rule, name, 0)


@pytest.mark.parametrize("rivals", [[], [CONSTANT]], ids=["one event", "two"])
def test_a_steep_past_is_named_by_every_result_that_needs_it(rivals, no_splits):
    model = model_with(link("value", 0.5), baseline=STEEP)
    numeric = NumericEngine(competing(model, *rivals) if rivals else model)
    cohort, horizons = cohort_of(2), np.array([0.01, 0.02])
    points = points_of([[0, 0], [1, 0]], [1, 1], "history")
    for found in (
        numeric.risk(cohort, horizons, None),
        numeric.risk(cohort, horizons, points),
        numeric.updated_weights(cohort, points),
        *vars(numeric.posterior(cohort, "survival")).values(),
    ):
        # The rival's risk hardly depends on the weights, so it may be right all the same.
        assert found.status.flat[0] == TOO_STEEP
    assert set(numeric.risk(cohort, horizons, KNOWN).status.flat) == {OK}


@pytest.mark.parametrize("points", [None, KNOWN], ids=["averaged", "known"])
@pytest.mark.parametrize(
    "model",
    [model_with(baseline=STEEP), competing(model_with(baseline=CONSTANT | {"rate": 15}), CONSTANT)],
    ids=["the hazard", "survival"],
)
def test_a_steep_window_spoils_only_its_own_and_later_horizons(model, points, no_splits):
    found = NumericEngine(model).risk(cohort_of(0), np.array([0.01, 2, 2.01]), points)
    assert found.status[0, 0].tolist() == [OK, TOO_STEEP, TOO_STEEP]
    assert np.isfinite(found.error).all()


def test_rules_that_disagree_in_the_first_digits_give_no_value(no_splits):
    model = competing(model_with(baseline=CONSTANT | {"rate": 1e4}), CONSTANT)
    found = NumericEngine(model).risk(cohort_of(0), np.ones(1), KNOWN)
    assert np.isnan(found.value).all()


def test_the_limit_on_panels_counts_those_about_to_be_made(monkeypatch):
    made, refined = [], time_rule._refined
    monkeypatch.setattr(time_rule, "_OWN_SPLITS", 3)
    monkeypatch.setattr(time_rule, "_refined", lambda *a: made.append(refined(*a)) or made[-1])
    numeric = NumericEngine(model_with(baseline=STEEP | {"growth": 25}))
    numeric.risk(cohort_of(0), np.array([1.2, 2.4, 3.6, 4.8]), KNOWN)
    assert len(made[0][0]) == 5


def test_moments_on_too_few_nodes_say_so(monkeypatch):
    monkeypatch.setattr(grid_plan, "_MOST_WORK", 2e4)
    monkeypatch.setattr(grid_plan, "_FALLBACK_WORK", 2e4)
    found = NumericEngine(model_with(link("value", 1))).posterior(cohort_of(2), "survival")
    assert set(found.mean.status.flat) == {TOO_MANY_NODES}
    assert set(found.mode.status.flat) == {OK}


@pytest.mark.parametrize(("shift", "finite"), [(0.09, True), (0.11, False)])
def test_a_first_order_estimate_stops_at_a_tenth(shift, finite, monkeypatch):
    measure = history.Measurements.history
    monkeypatch.setattr(
        history.Measurements,
        "history",
        lambda *a: replace(measure(*a), shift_error=np.full(1, shift)),
    )
    numeric, cohort = NumericEngine(model_with(link("value", 1))), cohort_of(2)
    posterior = numeric.posterior(cohort, "survival")
    for found in (numeric.risk(cohort, np.ones(1), None), posterior.mean, posterior.covariance):
        assert np.isfinite(found.error).all() == finite
        assert set(found.status.flat) == {LOST_TO_ROUNDING if finite else OUT_OF_RANGE}


def test_a_posterior_is_judged_on_its_sizes_and_sds():
    numeric = NumericEngine(model_with(fixed={"intercept": 9}), 1e-13)
    found = numeric.posterior(cohort_of(1, visits=VISITS), "history")
    sd = np.sqrt(np.diag(found.covariance.value[0]))
    scales = abs(found.mean.value) + sd, abs(found.mode.value) + sd, np.outer(sd, sd)
    for name, scale in zip(("mean", "mode", "covariance"), scales, strict=True):
        shares = getattr(found, name).error / scale
        for rtol in np.outer(shares, [0.99, 1.01]).flat:
            numeric.rtol = rtol
            again = getattr(numeric.posterior(cohort_of(1, visits=VISITS), "history"), name)
            assert ((again.status == OK) == (shares <= rtol)).all()


@pytest.mark.parametrize(
    ("value", "error", "status"),
    [
        (-1.0, 1e-3, LOST_TO_ROUNDING),
        (1.9e-288, 3e-300, OUT_OF_RANGE),
        (2.1e-288, 3e-300, LOST_TO_ROUNDING),
        (1e-295, 1e-301, LOST_TO_ROUNDING),
    ],
)
def test_underflow_is_told_from_rounding(value, error, status):
    assert judged(np.array([value]), np.array([error]), 1e-12).status.item() == status


@pytest.mark.parametrize("cumulative", [0.01, 3.0])
def test_a_risks_error_covers_the_whole_range_of_its_hazard(cumulative):
    risk, error = _risk_from(np.array([cumulative]), np.array([0.1]))
    least = cumulative * np.exp(-0.1)
    assert error == pytest.approx(np.exp(-least) * (cumulative - least) + NOISE * risk)
    assert _risk_from(np.array([cumulative]), np.array([1.0]))[1] == np.inf


def test_underflow_on_one_axis_is_magnified_by_the_others():
    model = model_with(link("value", 3), baseline=CONSTANT | {"rate": 1e-299}, fixed={})
    found = NumericEngine(model).risk(cohort_of(0), np.array([2.0]), None)
    assert found.status.item() == OUT_OF_RANGE
    assert 1e-297 < found.error.item() < 1e-290


def test_each_events_hazards_and_survival_from_both():
    late = {"type": "piecewise_constant", "breaks": [5], "rates": [0, 1]}
    numeric = NumericEngine(competing(model_with(baseline=WEIBULL | {"shape": 2}), late))
    found = numeric.hazards(cohort_of(3), np.zeros((1, 2)), np.array([6.0, 2.0]))
    assert_right(found.hazard, [["0.6", "0.2"], [1, 0]])
    assert_right(found.cumulative_hazard, [["1.8", "0.2"], [1, 0]])
    assert_right(found.survival, [mpmath.exp("-2.8"), mpmath.exp("-0.2")])
    assert_right(numeric.risk(cohort_of(0), np.array([2.0]), KNOWN), [-mpmath.expm1("-0.2"), 0])


def test_a_natural_spline_is_straight_on_both_sides():
    basis = {"type": "natural_spline", "knots": [2], "boundary": [1, 3]}
    numeric = NumericEngine(model_with(bases={"ns": basis}, fixed={"ns": [1, 2]}))
    times = np.array([0, 0.5, 1, 3, 4, 9])
    slope = numeric.trajectories(cohort_of(0), np.zeros((1, 2)), times).slope.value[0, 0]
    np.testing.assert_allclose(slope, slope[[2, 2, 2, 3, 3, 3]], rtol=1e-14)


def test_each_row_damps_its_own_steps():
    observed, zeros = np.array([[3.2], [1e6]]), np.zeros((2, 1))
    z = find_mode([Potential(zeros, np.ones((2, 1, 1)), observed)], zeros, 1e-9)
    np.testing.assert_allclose(z + np.exp(z), observed, rtol=1e-13)


def test_rows_go_on_until_every_mode_and_time_rule_agree(monkeypatch):
    model = model_with(link("cumulative", 3), baseline=CONSTANT | {"rate": 1e3}, fixed={"time": 4})
    numeric, cohort = NumericEngine(model, 1e-4), cohort_of(0, 3)
    assert np.isfinite(
        numeric.plug_in_risk(cohort, np.ones(1), None, "mode", "survival").value
    ).all()
    monkeypatch.setattr(survivors, "_MOST_ROUNDS", 1)
    found = numeric.plug_in_risk(cohort, np.ones(1), None, "mode", "survival")
    assert np.isnan(found.value).ravel().tolist() == [False, True]


def at_nodes(masses, singular=((False,),)):
    return incidence._at_nodes(masses, np.array(singular), incidence._contrasts(1))


def test_two_orders_that_differ_either_way_raise_a_doubt():
    for sign in (1, -1):
        masses = np.full((2, 1, 1, 28, 1), 1e-9 / 16)
        masses[..., :12, :] = 1e-9 / 12 * (1 + sign / 100)
        part, _, doubt = at_nodes(masses)
        np.testing.assert_allclose(doubt, part / 100, rtol=1e-5)


def test_a_value_is_judged_on_its_size_and_needs_a_finite_error():
    found = judged(np.array([-1.0, 1.0, np.inf]), np.array([1e-13, np.inf, 1.0]), 1e-12)
    assert found.status.tolist() == [OK, OUT_OF_RANGE, OUT_OF_RANGE]
    assert np.isnan(found.value[1:]).all()


@pytest.mark.parametrize(("growth", "finite"), [(-60, True), (-400, False)])
def test_a_time_rule_that_is_off_in_the_second_digit_gives_no_value(growth, finite, no_splits):
    numeric = NumericEngine(model_with(baseline=STEEP | {"growth": growth}))
    assert np.isfinite(numeric.risk(cohort_of(0), np.ones(1), KNOWN).value.item()) == finite


def test_events_that_both_orders_miss_are_doubted_by_an_events_larger_share():
    """Everyone fails before the first node. There the shares are 3 to 1, and overall 1 to 1."""
    masses = np.tile(np.concatenate([power_rule(n, 1)[1] for n in (12, 16)]), (2, 1))
    masses = 1e6 * np.exp(masses)[:, None, None, :, None]
    masses[:, ..., 12, :] *= np.array([1.5, 0.5])[:, None, None, None]
    doubt = at_nodes(masses)[2]
    np.testing.assert_allclose(doubt.ravel(), [0.75, 0.5], atol=0.01)


def test_a_panel_at_a_power_of_t_is_doubted_by_its_whole_hazard():
    masses = np.full((2, 2, 1, 28, 1), 1e-6 / 16)
    masses[..., :12, :] = 1e-6 / 12
    doubt = at_nodes(masses, [[False], [True]])[2]
    np.testing.assert_allclose(doubt[:, 1] - doubt[:, 0], 1e-6 * 2e-6)


def test_a_competing_risk_that_underflows_is_not_called_zero():
    model = competing(model_with(baseline=CONSTANT | {"rate": 1e-300}), CONSTANT)
    found = NumericEngine(model).risk(cohort_of(0), np.array([1e-40]), KNOWN)
    assert found.status.ravel().tolist() == [OUT_OF_RANGE, OK]


def test_a_grid_that_misses_its_target_in_the_last_round_is_named(monkeypatch):
    monkeypatch.setattr(
        averaging, "vouched_error", lambda shape, *_: np.full(len(shape.mass), 1e-10)
    )
    model = model_with(link("value", 1), baseline=CONSTANT | {"rate": 1e-6})
    found = NumericEngine(model).risk(cohort_of(0), np.ones(1), None)
    assert found.status.item() == TOO_MANY_NODES


def test_a_grid_whose_table_of_exponentials_is_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(grid_plan, "_MOST_TABLE_ENTRIES", 1000)
    model = model_with(link("slope", 20), baseline=WEIBULL)
    assert NumericEngine(model).risk(cohort_of(1), np.ones(1), None).status.item() == TOO_MANY_NODES


def test_an_enormous_curvature_along_one_direction_leaves_the_others_a_positive_one():
    bends = np.array([[[1e20, 0], [0, 0]], [[np.inf, 1], [1, 1]]])
    solved = against_curvature(bends, np.ones((2, 2, 1)))
    assert (solved[0] > 0).all()
    assert np.isnan(solved[1]).all()


def test_saturating_the_left_factor_changes_no_survival_and_overflows_nothing():
    assert np.exp(-np.exp(grid_blocks._SATURATED - grid_plan.RIGHT_REACH)) == 0
    assert np.isfinite(np.exp(grid_blocks._SATURATED + grid_plan.RIGHT_REACH))


@pytest.mark.parametrize("source", range(3), ids=["smooth", "rough", "grid"])
def test_each_source_of_error_can_end_a_first_order_estimate(source, monkeypatch):
    smooth, rough, grid = (np.full(1, 0.02 + 0.05 * (at == source)) for at in range(3))
    average = posterior_risk.average_risks
    monkeypatch.setattr(posterior_risk, "weight_errors", lambda *_: (smooth, rough))
    monkeypatch.setattr(
        posterior_risk, "average_risks", lambda *a: replace(average(*a), error=grid)
    )
    assert NumericEngine(model_with()).risk(cohort_of(1), np.ones(1), None).error.item() == np.inf


def test_a_counts_sizes_do_not_cancel():
    noisy = {"name": "x", "sigma": 0.5, "fixed": {}, "random": "intercept"}
    counted = {"name": "y", "family": "poisson", "fixed": {}, "random": "intercept"}
    model = model_with(markers=[noisy, counted], covariance=[[1, -0.5], [-0.5, 1]])
    cohort = cohort_of(1, visits=[(0, 3)])
    cohort.visits["x"] = replace(cohort.visits["y"], value=np.array([-4.0]))
    (counts,) = history.Measurements(Variants([model])).history(cohort).counts
    assert counts.predictor_size.item() == pytest.approx(counts.predictor.item())
    assert counts.direction_size.item() == pytest.approx(np.linalg.norm(counts.direction))


def test_a_weight_as_uncertain_as_it_is_large_still_counts():
    weights = Weights(np.zeros(2, dtype=int), np.full(2, 0.5), np.array([0, 0.5]))
    mean, error = weights.average(np.array([[0.0], [1.0]]), np.zeros((2, 1)))
    assert (mean.item(), error.item()) == pytest.approx((0.5, 0.25))


def test_a_misfit_just_under_the_noise_gets_one_more_split():
    scenario = Scenario.read(CASES / "shrunk" / "strong_association_and_past_hazard.json")
    found = predict(
        scenario.model, scenario.patients, landmark=scenario.landmark, horizon=2100, rtol=1.5e-12
    )
    assert found.status.item() == OK
