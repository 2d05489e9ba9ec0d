"""Wrong implementations, written apart from the known mistakes, get the right name or none."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import jointrisk
from jointrisk.validation.mistakes import MISTAKES
from tests.audit.implementation import WRONG, Patient, at_mean, panels, rectangles, results
from tests.audit.support import FEW, PBC, WEIBULL, audited, names, pbc_model, right

EVERY_ASSOCIATION = deepcopy(WEIBULL)
EVERY_ASSOCIATION["events"][0]["associations"] = [
    {"marker": "log_bili", "type": "value", "alpha": 0.6},
    {"marker": "log_bili", "type": "slope", "alpha": 1.5},
    {"marker": "log_bili", "type": "average", "alpha": 0.2},
    {"marker": "log_bili", "type": "cumulative", "alpha": 0.05},
]
UNNAMED = {
    "alphas": lambda one, h: one.risks(h, scale=0.95),
    "late landmark": lambda one, h: replace(one, landmark=one.landmark + 0.2).risks(h),
    "tiny risks": lambda one, h: one.risks(h) / 100,
}


def audit_of(answer, model=WEIBULL, **design):
    return jointrisk.audit(model, FEW, results(answer, model, FEW, **design), confirm=1)


def with_noise(table, draws):
    se = np.sqrt(table["risk"] * (1 - table["risk"]) / draws) / 4
    shared = np.repeat(np.random.default_rng(3).normal(size=len(table) // 3), 3)
    return table.assign(risk=table["risk"] + 1.3 * se * shared, se=se)


def test_every_known_mistake_has_a_wrong_implementation():
    assert list(WRONG) == list(MISTAKES)


def test_without_a_mistake_the_implementation_passes():
    audit = audit_of(Patient.risks, EVERY_ASSOCIATION, landmarks=(3, 5))
    assert (audit.verdict, names(audit)) == ("pass", [])


@pytest.mark.parametrize("name", [name for name in WRONG if name != "competing_events_ignored"])
def test_each_mistake_is_named_first(name):
    audit = audit_of(WRONG[name], EVERY_ASSOCIATION, landmarks=(3,), horizons=(2, 5))
    assert (audit.verdict, names(audit)[0]) == ("fail", name)
    assert audit.diagnoses[0].share_left < 0.02


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    ["jm_piecewise_slope", "jmbayes2_two_markers", "jm_spline_ns_value", "jmbayes2_ns_value_slope"],
)
def test_mistakes_are_named_in_other_models_and_at_several_landmarks(model):
    model, design = pbc_model(model), {"landmarks": (2, 4), "horizons": (1, 5)}
    correct = results(Patient.risks, model, FEW, **design)["risk"]
    tried = 0
    for name, answer in WRONG.items():
        table = results(answer, model, FEW, **design)
        if not np.allclose(table["risk"], correct, rtol=1e-3):
            tried += 1
            assert names(jointrisk.audit(model, FEW, table, confirm=1))[:1] == [name]
    assert tried >= 12


@pytest.mark.slow
@pytest.mark.parametrize("rule", [rectangles(47), panels(2, 2)], ids=["rectangles", "Gauss"])
def test_the_search_finds_other_rules(rule):
    audit = audit_of(lambda one, h: one.risks(h, rule=rule))
    assert names(audit) == ["coarse_time_grid"]
    assert audit.diagnoses[0].share_left < 1e-3


def test_the_wrong_hazard_is_recovered():
    (diagnosis,) = audit_of(WRONG["landmark_update_wrong_hazard"]).diagnoses
    assert "baseline times 4, the value alpha of log_bili times 0.7" in diagnosis.variant


def test_a_simpler_mistake_that_fits_as_well_comes_first():
    table = with_noise(results(WRONG["no_landmark_update"], WEIBULL, FEW), 10_000)
    first, second = audited(table).diagnoses
    assert (first.name, second.name) == ("no_landmark_update", "landmark_update_wrong_hazard")
    assert (first.rank, second.rank) == (1, 2)


def test_mistakes_that_cannot_be_told_apart_share_a_rank():
    audit = audit_of(lambda one, h: at_mean(one, h, updated=0))
    assert {each.name for each in audit.diagnoses if each.rank == 1} >= {
        "plug_in_mean",
        "plug_in_mode",
    }


def test_rounding_does_not_hide_a_mistake():
    table = results(WRONG["frozen_hazard"], WEIBULL, FEW).round({"risk": 2})
    assert names(audited(table))[0] == "frozen_hazard"


@pytest.mark.slow
def test_a_second_mistake_is_said_to_remain():
    (diagnosis,) = audit_of(lambda one, h: 1 - WRONG["plug_in_mode"](one, h)).diagnoses
    assert diagnosis.name == "survival_for_risk"
    assert "which has another cause" in diagnosis.evidence


@pytest.mark.parametrize(
    ("slip", "draws"), [("alphas", None), ("tiny risks", None), ("late landmark", 5000)]
)
def test_an_unknown_mistake_gets_no_name(slip, draws):
    table = results(UNNAMED[slip], WEIBULL, FEW)
    audit = audited(with_noise(table, draws) if draws else table)
    assert (audit.verdict, names(audit)) == ("fail", [])
    assert audit.notes[0].startswith(f"None of the {len(MISTAKES)} known mistakes")


@pytest.mark.slow
def test_a_plain_slip_is_offered_as_a_lead():
    assert "a factor on the risks" in audited(right().eval("risk = risk * 1.01")).notes[1]


@pytest.mark.slow
def test_few_patients_are_not_explained_by_a_loose_fit():
    alike = FEW[FEW["id"].isin(["2", "4", "9"])].assign(log_bili=np.nan)
    table = jointrisk.predict(WEIBULL, alike, landmark=5, horizon=[1, 2])
    assert names(jointrisk.audit(WEIBULL, alike, table.eval("risk = 0.9 * risk + 0.001"))) == []


def test_one_number_is_not_explained_by_fitting_three():
    audit = audited(right().head(1).eval("risk = risk * 0.9"), partial=True)
    assert (audit.verdict, names(audit)) == ("fail", [])


@pytest.mark.parametrize(
    "name", ["plug_in_mode", pytest.param("landmark_update_wrong_hazard", marks=pytest.mark.slow)]
)
def test_patients_with_horizons_of_their_own_are_diagnosed(name):
    ids = PBC["id"].unique()[:10]
    tables = [
        results(WRONG[name], WEIBULL, PBC[PBC["id"] == id_], horizons=own[: 2 + at % 2])
        for at, id_ in enumerate(ids)
        for own in [(1 + at / 10, 2.5 + at / 10, 4 + at / 10)]
    ]
    audit = jointrisk.audit(WEIBULL, PBC, pd.concat(tables), confirm=1, partial=True)
    assert names(audit) == [name]
    assert audit.diagnoses[0].evidence.startswith("On 25 rows")
    assert audit.diagnoses[0].share_left < 1e-3


@pytest.mark.parametrize("draws", [400, 800])
def test_a_fitted_hazard_is_not_blamed_for_a_fault_that_it_only_comes_near(draws):
    """A Gauss-Hermite rule without its factor of sqrt(2) halves the covariance of b."""
    narrow = deepcopy(WEIBULL)
    narrow["random_covariance"] = np.array(WEIBULL["random_covariance"]) / 2
    narrow["markers"][0]["sigma"] /= np.sqrt(2)
    table = jointrisk.predict(narrow, PBC, landmark=5, horizon=[1, 3])
    se = table["risk"] * (1 - table["risk"]) / 2 / np.sqrt(draws)
    table = table.assign(risk=table["risk"] + se * np.random.default_rng(0).normal(size=40), se=se)
    audit = jointrisk.audit(WEIBULL, PBC, table, confirm=1)
    assert (audit.verdict, names(audit)) == ("fail", [])
