"""Audits against the mean over the parameters' draws, and of stratified models."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import jointrisk
from jointrisk.validation.audit import Audit, as_text, judge, running
from tests.audit.implementation import WRONG, each_patient, normal_points, results
from tests.audit.support import FEW, PBC, WEIBULL, audited, failed, names, right
from tests.draws.support import draws_around, each_description, few_draws, some_parameters

pytestmark = few_draws

ASKED = {"landmark": 5, "horizon": (1, 2, 5)}
DRAWS = draws_around(WEIBULL, 8, spread=0.05)


@cache
def mean():
    return jointrisk.predict(WEIBULL, FEW, **ASKED, draws=DRAWS)[list(right())]


def noisy(size):
    return mean().assign(risk=mean()["risk"] * (1 + size * np.resize([1, 1, 1, -1, -1, -1], 24)))


@pytest.fixture
def _no_diagnosis(monkeypatch):
    monkeypatch.setattr(running, "diagnose", lambda _: ((), None))


@pytest.mark.usefixtures("_no_diagnosis")
def test_exact_results_are_held_to_the_mean_over_the_draws():
    audit = audited(mean(), draws=DRAWS, confirm=1)
    assert (audit.verdict, audit.criteria.monte_carlo) == ("pass", False)
    assert sum(row.reference is not None for row in audit.rows) == 1
    assert "each as the mean over 8 draws" in audit.findings[-1].text
    assert failed(audited(mean())) == ["tolerance"]
    # Far too near for noise, so this is no simulation.
    assert failed(audited(noisy(1e-5), draws=DRAWS)) == ["tolerance"]


@pytest.mark.usefixtures("_no_diagnosis")
def test_results_without_standard_errors_never_pass_on_an_assumed_sample_size():
    audit = audited(noisy(0.02), draws=DRAWS, margin=1)
    assert audit.verdict == "inconclusive"
    assert "means of 200 simulated risks" in " ".join(as_text(audit).split())
    stored = Audit.from_json(audit.to_json())
    assert judge(stored.criteria, stored.rows, stored.faults) == (audit.verdict, audit.findings)
    assert audited(noisy(0.02), draws=DRAWS, margin=1, sample_size=200).verdict == "pass"
    assert audited(noisy(0.02), draws=DRAWS, sample_size=0).verdict == "fail"
    with pytest.raises(jointrisk.InputError, match="sample_size: applies to results without"):
        audited(mean().assign(se=0.01), sample_size=200)
    with pytest.raises(jointrisk.InputError, match="sample_size: should be 0 for exact"):
        audited(mean(), sample_size=3)


@pytest.mark.usefixtures("_no_diagnosis")
def test_the_noise_of_the_draws_themselves_neither_fails_nor_passes_anything():
    assert audited(mean().assign(se=1e-4), draws=DRAWS).verdict == "pass"
    others = jointrisk.predict(WEIBULL, FEW, **ASKED, draws=draws_around(WEIBULL, 8, 0.05, seed=2))
    audit = audited(others[list(right())].assign(se=1e-4), draws=DRAWS)
    assert audit.verdict == "inconclusive"
    assert "Give the very draws" in audit.notes[-1]


@some_parameters
def test_the_record_names_the_parameters_that_were_not_drawn():
    audit = audited(
        right(), draws=pd.DataFrame({"/markers/0/sigma": [WEIBULL["markers"][0]["sigma"]]})
    )
    assert audit.verdict == "pass"
    assert "keep the model's value in every draw: /random_covariance/0/0" in audit.notes[0]


def with_a_wrong_update(one):
    z, weights = one.weighted(one.past(25.0), normal_points)
    return one.risks_at(z, ASKED["horizon"]) @ weights / weights.sum()


def test_a_mistake_made_under_every_draw_is_named():
    # Three fitted numbers take nine patients.
    patients = PBC[PBC["id"].isin(PBC["id"].unique()[:10])]
    models = each_description(WEIBULL, DRAWS)
    each = [list(map(with_a_wrong_update, each_patient(model, patients, 5))) for model in models]
    results = jointrisk.predict(WEIBULL, patients, **ASKED)
    results["risk"] = np.mean(each, axis=0).ravel()
    audit = jointrisk.audit(WEIBULL, patients, results, draws=DRAWS, sample_size=0, confirm=1)
    assert (audit.verdict, names(audit)) == ("fail", ["landmark_update_wrong_hazard"])
    assert any("approximately" in note for note in audit.notes)


def test_a_median_that_sticky_noise_could_excuse_is_a_lead_and_no_failure():
    audit = audited(results(WRONG["median_risk"], WEIBULL, FEW), sample_size=250)
    assert (audit.verdict, names(audit)) == ("inconclusive", [])
    assert re.match("As a lead, .*median_risk", audit.notes[0])


def test_fixed_parameters_in_the_place_of_draws_are_named():
    assert names(audited(right(), draws=DRAWS, sample_size=0)) == ["draws_ignored"]


def test_a_stratified_model_is_audited_and_diagnosed():
    event = WEIBULL["events"][0]
    strata = {"f": event["baseline"], "m": {"type": "constant", "rate": 1e-3}}
    baseline = {"type": "stratified", "by": "sex", "strata": strata}
    model = {**WEIBULL, "events": [{**event, "baseline": baseline}]}
    patients = FEW.assign(sex=np.where(FEW["id"].isin(FEW["id"].unique()[::2]), "m", "f"))
    risks = jointrisk.predict(model, patients, **ASKED)
    assert jointrisk.audit(model, patients, risks, confirm=1).verdict == "pass"
    wrong = jointrisk.plug_in_risk(model, patients, **ASKED, at="mode", given="survival")
    audit = jointrisk.audit(model, patients, risks.assign(risk=wrong["plug_in_risk"]), confirm=1)
    assert names(audit) == ["plug_in_mode"]
