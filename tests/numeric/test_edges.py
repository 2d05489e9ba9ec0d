"""At and past the edges of float64: the right value, or a status that says why not."""

import mpmath
import numpy as np
import pytest

from jointrisk.cohort import Points
from jointrisk.engine import OK
from jointrisk.numeric import NumericEngine, engine
from jointrisk.numeric.rounding import LOST_TO_ROUNDING, OUT_OF_RANGE, TOO_MANY_NODES
from tests.numeric.helpers import assert_right
from tests.reference.helpers import (
    VISITS,
    WEIBULL,
    cohort_of,
    constant,
    link,
    model_with,
    points_of,
)

HORIZONS = np.array([2.0, 0.0, 0.5])
AGE = {"covariates": {"age": {"type": "number"}}}


def aged(cohort, *ages):
    cohort.covariates["age"] = np.array(ages)[:, None]
    return cohort


def test_a_model_without_random_effects():
    model = model_with(link("value", 2), covariance=[], random=[], fixed={"intercept": 1})
    found = NumericEngine(model).risk(cohort_of(3, visits=VISITS), HORIZONS, None)
    assert_right(found, [-mpmath.expm1(-mpmath.exp(2) * h / 10) for h in HORIZONS])


def test_a_rate_of_zero_gives_a_risk_of_exactly_zero():
    baseline = {"type": "piecewise_constant", "breaks": [1, 2], "rates": [0.1, 0, 0.1]}
    numeric = NumericEngine(model_with(link("value", 1), baseline=baseline))
    found = numeric.risk(cohort_of(1, 0.5), np.array([1, 1.5]), None)
    assert (found.status == OK).all()
    assert (found.value[0, 0, 0], found.error[0, 0, 0]) == (0, 0)
    assert found.value[0, 0, 1] > 0
    assert found.value[1, 0, 0] == found.value[1, 0, 1] > 0
    assert_right(numeric.hazards(cohort_of(0), np.ones((1, 2)), np.ones(1)).hazard, [0])


@pytest.mark.parametrize(("shape", "hazard"), [(0.5, np.inf), (2, 0)])
def test_a_weibull_hazard_at_zero_is_exact(shape, hazard):
    model = model_with(link("value", 1), baseline={**WEIBULL, "shape": shape})
    found = NumericEngine(model).hazards(cohort_of(0), np.ones((1, 2)), np.zeros(1))
    for layer in (found.hazard, found.baseline_hazard):
        assert (layer.value.item(), layer.error.item(), layer.status.item()) == (hazard, 0, OK)


def test_a_risk_that_underflows_is_not_called_zero():
    numeric = NumericEngine(model_with(link("value", 1), baseline=constant(1e-300)))
    for points in (None, points_of([[0, 0]], [1], "survival")):
        found = numeric.risk(cohort_of(1), np.array([1e-40]), points)
        assert found.status.item() == OUT_OF_RANGE
        assert 1e-320 < found.error.item() < 1e-290


def test_an_overflowing_hazard_gives_a_risk_of_one_but_no_value_itself():
    numeric = NumericEngine(model_with(link("value", 1)))
    huge = np.array([[900.0, 0.0]])
    assert_right(numeric.risk(cohort_of(1), np.ones(1), points_of(huge, [3], "history")), [1])
    found = numeric.hazards(cohort_of(1), huge, np.ones(1))
    for layer in (found.hazard, found.cumulative_hazard):
        assert np.isnan(layer.value.item())
        assert (layer.error.item(), layer.status.item()) == (np.inf, OUT_OF_RANGE)


def test_a_point_that_cannot_have_survived_loses_its_weight():
    numeric = NumericEngine(model_with(link("value", 1), fixed={}))
    points = points_of([[900, 0], [0, 0], [1e308, 1e308]], [1, 1e-9, 0], "history")
    assert_right(
        numeric.risk(cohort_of(1), np.ones(1), points), [-mpmath.expm1(-mpmath.mpf("0.1"))]
    )
    assert numeric.updated_weights(cohort_of(1), points).value.tolist() == [0, 1, 0]


def test_weights_are_refused_where_the_hazards_are_too_large_to_tell_apart():
    numeric = NumericEngine(model_with(link("value", 1), baseline=constant(1e9), fixed={}))
    points = points_of([[0, 0], [1e-9, 0]], [1, 1], "history")
    found = numeric.updated_weights(cohort_of(1), points)
    truth = 1 / (1 + mpmath.exp(-(10**9) * mpmath.expm1(mpmath.mpf("1e-9"))))
    assert abs(found.value[0] - truth) <= found.error[0] < 1e-3
    assert (found.status == LOST_TO_ROUNDING).all()


@pytest.mark.parametrize("age", [1e308, 1e30, -1e308])
def test_a_patient_who_overflows_harms_nobody_else(age):
    fixed = {"intercept": 0.5, "age:age": 1e-4, "age": 10}
    numeric = NumericEngine(model_with(link("value", 0.01), fixed=fixed, **AGE))
    together = aged(cohort_of(2, 2, visits=VISITS), age, 1.0)
    for ask in (
        lambda cohort: numeric.risk(cohort, np.ones(1), None),
        lambda cohort: numeric.plug_in_risk(cohort, np.ones(1), None, "mode", "survival"),
        lambda cohort: numeric.posterior(cohort, "survival").mean,
    ):
        found, alone = ask(together), ask(together.part(1, 2))
        assert (found.status[0] != OK).all()
        assert (found.status[1] == OK).all()
        assert (abs(found.value[1] - alone.value[0]) <= found.error[1]).all()


def test_a_coefficient_that_overflows_is_reported():
    model = model_with(link("value", 1e300), fixed={"intercept": -1e300})
    assert NumericEngine(model).risk(cohort_of(1), np.ones(1), None).status.item() != OK


def test_a_tolerance_below_rounding_is_reported_with_the_best_value():
    model = model_with(link("value", 1), baseline=WEIBULL)
    best, usual = (
        NumericEngine(model, r).risk(cohort_of(2), np.ones(1), None) for r in (1e-15, 1e-12)
    )
    assert best.status.item() == LOST_TO_ROUNDING
    assert abs(best.value - usual.value) <= best.error <= usual.error


def test_a_horizon_out_of_reach_spares_the_shorter_ones():
    numeric = NumericEngine(model_with(link("cumulative", 0.2), baseline=WEIBULL))
    found = numeric.risk(cohort_of(1, 1), np.array([1, 2, 3, 1e4]), None)
    alone = numeric.risk(cohort_of(1), np.array([1.0, 2, 3]), None)
    assert (found.status[..., :3] == OK).all()
    assert (found.status[..., 3] != OK).all()
    np.testing.assert_allclose(found.value[1, :, :3], alone.value[0], rtol=1e-12)


def test_random_effects_that_need_too_many_nodes_are_named_as_the_cause():
    bases = {"hats": {"type": "bspline", "degree": 1, "knots": [1, 2, 3, 4, 5], "boundary": [0, 6]}}
    model = model_with(link("value", 1), covariance=np.eye(6) * 4, random=["hats"], bases=bases)
    assert (
        NumericEngine(model).risk(cohort_of(3), np.array([3.0]), None).status.item()
        == TOO_MANY_NODES
    )


def test_patients_keep_their_own_results_across_batches_and_parts(monkeypatch):
    monkeypatch.setattr(engine, "_PATIENTS_AT_A_TIME", 290)
    baseline = {"type": "piecewise_constant", "breaks": [1, 2.5], "rates": [0.1, 0.3, 0.05]}
    numeric = NumericEngine(model_with(link("value", 1), link("slope", 2), baseline=baseline))
    landmarks = np.random.default_rng(1).choice([0, 0.4, 1, 2.25, 3], 300)
    cohort = cohort_of(*landmarks, visits=VISITS + [(2 + k / 40, 1.0) for k in range(30)])
    effects = np.random.default_rng(2).normal(size=(600, 2)) / 4
    points = Points(np.arange(600) // 2, 1 + np.arange(600.0) % 3, effects, "history")
    for given in (None, points):
        together = numeric.risk(cohort, HORIZONS, given)
        for row in (0, 1, 2, 3, 4, 5, 289, 290, 299):
            alone = numeric.risk(
                cohort.part(row, row + 1), HORIZONS, given and given.part(row, row + 1)
            )
            np.testing.assert_allclose(together.value[row], alone.value[0], rtol=2e-13)
        assert (together.status == OK).all()


def test_steep_companions_do_not_use_up_a_patients_panels():
    bases = {"p": {"type": "polynomial", "degree": 2}}
    fixed = {"p": [0, -6], "time:age": 12, "age:age": -6}
    numeric = NumericEngine(model_with(link("value", 1), fixed=fixed, bases=bases, **AGE), 1e-8)
    peaks = np.arange(5.0, 200, 5)
    cohort = aged(cohort_of(*0 * peaks), *peaks)
    found = numeric.hazards(cohort, np.zeros((len(peaks), 2)), np.array([210.0]))
    assert_right(found.cumulative_hazard, [mpmath.sqrt(mpmath.pi / 6) / 10] * len(peaks), 1e-8)
