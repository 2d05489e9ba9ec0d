"""Rows of one call share panels and grids, and each must still get what it needs."""

import mpmath
import numpy as np
import pytest

from jointrisk.engine import OK
from jointrisk.numeric import NumericEngine, grid_blocks
from jointrisk.numeric.gauss import normal_rule
from jointrisk.numeric.grid_plan import Plan
from jointrisk.numeric.hazard import log_hazards
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.time_rule import adapt
from jointrisk.numeric.variants import Variants
from tests.numeric.helpers import assert_right
from tests.reference.helpers import CONSTANT, WEIBULL, cohort_of, competing, link, model_with


def test_each_row_keeps_its_own_kind_of_rule_on_an_axis():
    counts = np.full((2, 1), 4)
    plan = Plan(counts, counts, np.array([[True], [False]]), *[None] * 4)
    nodes, _ = grid_blocks._along(plan, np.array([1.0, 2.0]))
    assert nodes.tolist() == [normal_rule(4)[0].tolist(), [-3, -1, 1, 3]]


def test_panels_are_graded_for_the_row_that_is_nearest_a_singularity():
    model = model_with(baseline=WEIBULL)
    (hazard,) = log_hazards(Variants([model]))
    panels = Panels.covering(hazard, np.array([1e-6, 2]), np.ones(1), past=False)
    assert (panels.width <= 7 * panels.offset).all()


def test_a_panel_matters_if_it_does_at_any_probe():
    baseline = {"type": "piecewise_constant", "breaks": [1], "rates": [1, 1]}
    model = model_with(
        link("value", 1), baseline=baseline, fixed={}, random="time", covariance=[[1]]
    )
    hazards = log_hazards(Variants([model]))
    panels = Panels.covering(hazards[0], np.array([2.0]), np.empty(0), past=True)
    probes = np.array([[[1.0, 80], [1.0, -80]]])
    rule = adapt(hazards, panels, probes, np.ones((1, 2)), np.full((1, 1), 1e-10)).rule
    for probe in probes[0]:
        total = np.exp(rule.log_masses(probe[None])).sum()
        assert total == pytest.approx(np.expm1(2 * probe[1]) / probe[1], rel=1e-9)


def test_each_patient_has_their_own_survival_from_all_events():
    numeric = NumericEngine(competing(model_with(link("value", 1), fixed={}), CONSTANT))
    found = numeric.hazards(cohort_of(0, 0), np.array([[0.0, 0], [2, 0]]), np.ones(1)).survival
    assert found.value.shape == found.error.shape == (2, 1, 1)
    assert_right(found, [mpmath.exp(-(1 + mpmath.exp(b)) / 10) for b in (0, 2)])


def test_a_measurement_that_overflows_leaves_the_covariance_of_others_alone():
    cohort = cohort_of(1, 1, visits=[(0, 1.0)])
    cohort.visits["y"].value[0] = 1.7e308
    found = NumericEngine(model_with()).posterior(cohort, "history")
    assert np.isnan(found.mean.value[0]).all()
    assert (found.mean.status[1] == OK).all()
    assert found.covariance.value[1, 0, 0] == pytest.approx(0.16 / 1.16)


def test_a_flat_companion_does_not_cost_a_patient_their_probes():
    age = {"covariates": {"age": {"type": "number"}}}
    numeric = NumericEngine(model_with(link("value", 3, by="age"), fixed={}, **age))
    cohort = cohort_of(0, 0, age=[0.0])
    cohort.covariates["age"][1] = 1
    together, alone = (numeric.risk(c, np.array([3.0]), None) for c in (cohort, cohort.part(1, 2)))
    assert abs(together.value[1] - alone.value) <= together.error[1] <= 1e-12


def test_a_covariance_is_exactly_symmetric():
    found = NumericEngine(model_with(link("value", 1))).posterior(
        cohort_of(*range(1, 9)), "survival"
    )
    assert (found.covariance.value == found.covariance.value.swapaxes(1, 2)).all()
