"""The Python side of an import, on what R said of real fits."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import jointrisk
from jointrisk.errors import InputError, InputWarning
from jointrisk.model import load_model
from jointrisk.rfits import importing
from tests.rfits.support import frozen, imported, imported_from
from tests.shell.support import ROOT

PBC = ROOT / "tests" / "cases" / "pbc"


def associations(name, event=0):
    found = imported(name).model.events[event].associations
    return [(each.type, each.by, each.lag, each.window) for each in found]


def test_a_fit_gives_the_parameters_that_were_exported_independently():
    expected = load_model(PBC / "jm_weibull_value_slope" / "model.json")
    model = imported("pbc_jm_weibull").model
    assert model.markers == expected.markers
    assert model.random_covariance == expected.random_covariance
    assert model.events[0].model_copy(update={"name": "death"}) == expected.events[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("jm_integral", [("value", "intercept", 0, None), ("cumulative", "intercept", 0, None)]),
        ("jm_aids_piecewise_lag", [("value", "intercept", 2, None)]),
        (
            "jmbayes2_window",
            [
                ("slope", "intercept", 0, None),
                ("slope", "sex", 0, None),
                ("average", "intercept", 0, 2),
            ],
        ),
        ("jmbayes2_delta", [("value", "intercept", lag, None) for lag in (0, 0, 1)]),
        ("jmbayes2_backward_short", [("value", "intercept", lag, None) for lag in (0, 0.001)]),
        (
            "stan_two_markers",
            [("cumulative", "intercept", 0, None), ("value", "intercept", 0, None)],
        ),
    ],
)
def test_features_become_associations(name, expected):
    assert associations(name) == expected


def test_a_weak_association_is_not_taken_for_another_that_is_within_the_limit():
    description = frozen("jm_integral")
    description["features"][1]["rule"] = "quadrature"
    description["bases"]["unused"] = {"type": "natural_spline", "knots": [], "boundary": [0, 15]}
    estimate, without, alone, _ = description["probes"]["answers"]
    rows = len(description["covariance"])
    # A knot in the trajectory makes the package's integral an approximation.
    description["markers"][0]["fixed"]["unused"] = [[0.0]] * rows
    for answer in (estimate, alone):
        description["events"][0]["alphas"][1]["intercept"][answer["row"]][0] *= 1e-4
        plain = np.array(without["log_hazard"])
        answer["log_hazard"] = (plain + 1e-4 * (answer["log_hazard"] - plain)).tolist()
    found = imported_from(description | {"draws": []}).model.events[0].associations
    assert [each.type for each in found] == ["value", "cumulative"]


def test_breaks_are_those_of_the_fit_and_not_those_that_jm_stores():
    assert imported("jm_aids_piecewise_lag").model.events[0].baseline.breaks == (
        5.000001,
        10.000001,
    )


@pytest.mark.parametrize("name", ["jm_competing", "jmbayes2_competing"])
def test_strata_that_every_patient_is_in_are_competing_events(name):
    model = imported(name).model
    assert {event.name for event in model.events} == {"dead", "transplanted"}
    assert not {"CR", "strata"} & set(model.covariates)


def test_each_stratum_has_its_own_kind_of_baseline():
    baseline = imported("jmbayes2_strata").model.events[0].baseline
    assert baseline.by == "gender"
    assert baseline.strata["female"].type == "weibull"
    natural = baseline.strata["male"]
    assert (natural.scale, natural.above) == ("log_time", "linear")
    assert imported("jm_strata").model.events[0].baseline.by == "hepatomegaly"


def test_a_raw_column_cannot_stand_in_for_a_transformed_one():
    model = imported("jmbayes2_three_families").model
    assert [(marker.name, marker.family) for marker in model.markers] == [
        ("log(serBilir)", "gaussian"),
        ("hepatomegaly is Yes", "bernoulli"),
        ("count", "poisson"),
    ]
    covariates = imported("jmbayes2_contrasts").model.covariates
    assert {"age", "I(serBilir > 2)", "ns(albumin, 2)[1] as fitted"} <= set(covariates)
    assert not {"albumin", "serBilir"} & set(covariates)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("jm_wrong_derivative", "'derivForm ~1' is not the slope, the integral"),
        ("jmbayes2_delta_rate", "standardise = FALSE"),
        ("jmbayes2_backward", "difference with the step 1,"),
    ],
)
def test_what_cannot_be_expressed_is_refused_by_name(name, said):
    with pytest.raises(InputError, match=said):
        imported(name)


def test_what_the_package_approximates_is_measured_recorded_and_said():
    found = imported("jmbayes2_window")
    quotient, rule, first_knot = found.model.metadata["import"]["approximations"]
    assert "difference quotient" in quotient["what"]
    assert "15 points" in rule["what"]
    assert 1e-12 < quotient["log_hazard_gap"] < 1e-6
    assert 1e-12 < rule["log_hazard_gap"] < 1e-6
    assert first_knot["log_hazard_gap"] > 1
    for each in (quotient, rule, first_knot):
        assert any(note.startswith(each["what"]) for note in found.notes)
    assert not imported("pbc_jm_weibull").model.metadata["import"]["approximations"]


FAULTS = {
    "sigma": (("markers", 0, "sigma"), 1 + 1e-6),
    "a fixed effect": (("markers", 2, "fixed", "time", 0), 1 + 1e-5),
    "a marker's family": (("markers", 1, "family"), "poisson"),
    "the order of b": (("markers", 0, "random"), ["time", "intercept"]),
    "a variance": (("random_covariance", 3, 3), 1 + 1e-6),
    "a covariate's coefficient": (("events", 0, "coefficients", "age", 0), 1 + 1e-6),
    "the reference level": (("covariates", "drug", "levels"), ["D-penicil", "placebo"]),
    "a baseline coefficient": (("events", 0, "baseline", "coefficients", 3), 1 + 1e-6),
    "a knot": (("events", 0, "baseline", "knot_vector", 4), 1.001),
    "a value's alpha": (("events", 0, "associations", 0, "alpha", 0), 1 + 1e-6),
    "a lag": (("events", 0, "associations", 0, "lag"), 0.001),
    "the last alpha": (("events", 0, "associations", -1, "alpha", 0), 1 + 1e-6),
    "an association's type": (("events", 0, "associations", -1, "type"), "cumulative"),
}


def planted(model, place, change):
    content = node = json.loads(importing.model_json(model))
    *steps, last = place
    for step in steps:
        node = node[step]
    is_factor = isinstance(change, float) and node[last]
    node[last] = node[last] * change if is_factor else change
    return load_model(content)


@pytest.mark.parametrize(("place", "change"), FAULTS.values(), ids=FAULTS)
def test_the_check_finds_a_planted_fault(monkeypatch, place, change):
    right = importing.model_at
    monkeypatch.setattr(importing, "model_at", lambda *given: planted(right(*given), place, change))
    with pytest.raises(InputError, match=r"differs from JMbayes2's own|would be off by"):
        imported_from(frozen("jmbayes2_three_families"))


def test_the_check_finds_a_fault_in_the_draws_alone():
    description = frozen("pbc_jm_weibull")
    description["events"][0]["alphas"][1]["intercept"][description["draws"][-1]][0] *= 1.0001
    with pytest.raises(InputError, match="log hazard differs"):
        imported_from(description)


def test_a_hazard_that_the_package_could_not_compute_is_no_agreement():
    description = frozen("pbc_jm_weibull")
    description["probes"]["answers"][0]["log_hazard"][5] = math.nan
    with pytest.raises(InputError, match="differs from JM's own by inf"):
        imported_from(description)


def test_draws_cover_every_parameter_and_predict():
    found = imported("pbc_jm_weibull")
    assert found.default_draws is None
    assert found.draws.shape == (3, 12)
    assert (found.draws.nunique() == 3).all()
    patient = {"id": [1], "time": [0], "log_bili": [1.0], "age": [50], "sex": ["f"]}
    asked = {"patients": pd.DataFrame(patient), "landmark": 1, "horizon": 2}
    with pytest.warns(InputWarning, match="too narrow"):
        averaged = jointrisk.predict(found.model, **asked, draws=found.draws)["risk"][0]
    fixed = jointrisk.predict(found.model, **asked)["risk"][0]
    assert averaged != fixed
    assert averaged == pytest.approx(fixed, rel=0.3)


def test_jmbayes2s_own_draws_are_its_first():
    found = imported("jmbayes2_delta")
    assert np.array_equal(found.default_draws.iloc[0], found.draws.iloc[0])
    assert not np.array_equal(found.default_draws.iloc[1], found.draws.iloc[1])


def test_the_model_file_holds_no_patient():
    description = frozen("jmbayes2_three_families")
    text = importing.model_json(imported("jmbayes2_three_families").model)
    patients = description["probes"]["patients"]
    private = [*patients["covariates"]["age"], *patients["visits"][0]["value"]]
    assert not [value for value in private if value % 1 and repr(value)[:10] in text]
