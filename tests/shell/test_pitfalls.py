"""Kinds of fault that users of other joint-model packages have reported, one test for each."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad

from jointrisk import InputError, layers, load_model, predict
from tests.shell.support import (
    MODEL,
    VISITS,
    described,
    risks,
    spline_baseline,
    visits,
    without_covariates,
)

VALUE = [{"marker": "y", "type": "value", "alpha": 0.8}]
VALUE_MODEL = load_model(described(events__0__associations=VALUE))


def same(found, expected):
    """Each side may be off by the default tolerance."""
    assert_allclose(found, expected, rtol=2e-12, equal_nan=False)


def by_quadrature(hazard, landmark, end, mean=0.0, variance=0.0):
    """Return the risk where the hazard is constant given one normal effect."""

    def survival(time):
        def weighted(z):
            return np.exp(-z * z / 2 - time * hazard(mean + np.sqrt(variance) * z))

        return quad(weighted, -12, 12, epsabs=0, epsrel=1e-13)[0]

    return 1 - survival(end) / survival(landmark)


@pytest.mark.parametrize("size", [2, 21, 1000, 5000])
def test_a_risk_does_not_depend_on_who_else_is_in_the_batch(size):
    rng = np.random.default_rng(size)
    others = pd.DataFrame({"id": range(size - 1), "time": 1, "age": 70, "sex": "m"})
    others["y"] = rng.normal(size=size - 1)
    patient = visits()[:2]
    alone = predict(VALUE_MODEL, patient, landmark=3, horizon=2).iloc[0]
    for batch in (pd.concat([patient, others]), pd.concat([others, patient])):
        table = predict(VALUE_MODEL, batch, landmark=3, horizon=2)
        among = table.set_index("id").loc["b"]
        assert abs(among["risk"] - alone["risk"]) <= among["error"] + alone["error"]
    # Only the largest batch is cut into parts for the workers to share.
    for jobs in (1, 2):
        assert table["risk"].tolist() == risks(VALUE_MODEL, batch, jobs=jobs).tolist()


@pytest.mark.parametrize("effects", [None, [0.3, -0.1]])
def test_nor_on_how_many_share_the_landmark(effects):
    rng = np.random.default_rng(0)
    landmarks = rng.permutation(np.repeat([1.5, 2, 2.5, 3, 3.5], [1, 200, 3, 40, 250]))
    cohort = pd.DataFrame({"s": landmarks, "time": 1, "age": 70, "sex": "m"})
    cohort = cohort.assign(id=cohort.index, y=rng.normal(size=len(cohort)))
    together = risks(VALUE_MODEL, cohort, landmark="s", effects=effects)
    for landmark, own in cohort.groupby("s"):
        same(together[own.index], risks(VALUE_MODEL, own, landmark=landmark, effects=effects))


def test_rows_need_not_be_sorted():
    second = {"name": "z", "sigma": 1, "fixed": {}, "random": ["intercept"]}
    model = described(random_covariance=[[1, 0.07, 0.3], [0.07, 0.03, 0], [0.3, 0, 1]])
    model["markers"].append(second)
    tied = visits(time=[1, 1, 0, 2, 2, 2], z=[np.nan, 1, 0.3, 0.2, np.nan, 0.1])

    def by_id(rows):
        return predict(model, rows, landmark=3, horizon=2).set_index("id")["risk"].to_dict()

    for seed in range(5):
        assert by_id(tied.sample(frac=1, random_state=seed)) == by_id(tied)


def test_ids_are_not_mixed_up(command):
    ids = ["10", "2", "007", "7", "NA", "Zoë"]
    visits(id=ids, time=1, y=range(6), age=50, sex="f").to_csv("patients.csv")
    out = command("predict model.json patients.csv --landmark 3 --horizon 2 --format csv").out
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [row["id"] for row in rows] == ids
    assert (np.diff([float(row["risk"]) for row in rows]) > 0).all()


def test_the_cumulative_term_keeps_the_intercept():
    model = without_covariates(
        markers__0__fixed={"intercept": 5},
        events__0__associations=[{"marker": "y", "type": "cumulative", "alpha": 0.1}],
    )
    gompertz = 0.02 / 0.5 * (np.exp(0.5 * 5) - np.exp(0.5 * 3))
    same(risks(model, effects=[0, 0]), -np.expm1(-gompertz))


@pytest.mark.parametrize("engine", ["numeric", "reference"])
def test_coefficients_land_on_their_own_terms(engine):
    model = described(
        covariates={"arm": {"type": "category", "levels": ["x", "y", "z"]}},
        events__0__coefficients={},
        events__0__associations=[
            {"marker": "y", "type": "value", "alpha": 0.3},
            {"marker": "y", "type": "slope", "alpha": 1.1},
            {"marker": "y", "type": "value", "by": "arm", "alpha": [0.07, -0.13]},
            {"marker": "y", "type": "slope", "by": "arm", "alpha": [-0.5, 0.9]},
        ],
    )
    on_value, on_slope = np.array([0.17, 0.3, 0.37]), np.array([2.0, 1.1, 0.6])
    growth = on_value * 0.3
    at_zero = 0.02 * np.exp(on_value * 0.9 + on_slope * 0.3)
    window = at_zero * (np.exp(growth * 5) - np.exp(growth * 3)) / growth
    arms = pd.DataFrame({"id": [1, 2, 3], "arm": ["z", "x", "y"]})
    same(risks(model, arms, effects=[0.4, 0.1], engine=engine), -np.expm1(-window))


def test_centring_and_units_do_not_leak_into_predictions():
    expected, rows = risks(VALUE_MODEL), visits()
    centred = described(
        events__0__associations=VALUE, events__0__baseline__rate=0.02 * np.exp(0.01 * 50)
    )
    same(risks(centred, visits(age=rows["age"] - 50)), expected)
    tenfold = described(
        random_covariance=[[100, 7], [7, 3]],
        markers__0__sigma=3.5,
        markers__0__fixed={"intercept": 5, "time": 2},
        events__0__associations=[{**VALUE[0], "alpha": 0.08}],
    )
    same(risks(tenfold, visits(y=rows["y"] * 10)), expected)
    in_months = described(
        random_covariance=[[1, 0.07 / 12], [0.07 / 12, 0.03 / 144]],
        markers__0__fixed__time=0.2 / 12,
        events__0__associations=VALUE,
        events__0__baseline__rate=0.02 / 12,
    )
    same(risks(in_months, visits(time=rows["time"] * 12), landmark=36, horizon=24), expected)


def test_a_horizon_past_the_last_baseline_knot_is_refused():
    model = described(events__0__baseline=spline_baseline(0, 10))
    extended = described(events__0__baseline=spline_baseline(0, 10, above="constant"))
    same(risks(model, horizon=7), risks(extended, horizon=7))
    for horizon, end in ((7.001, "10.001"), (12, "15.0")):
        with pytest.raises(InputError, match=rf"time {end}, after its last knot, 10\.0.*`above`"):
            risks(model, horizon=[1, horizon])
        assert (risks(extended, horizon=horizon) > risks(model, horizon=7)).all()


def test_horizon_zero_has_an_answer_and_a_tiny_one_keeps_its_digits():
    zero, tiny, tinier = risks(patients=visits()[:2], horizon=[0, 1e-12, 1e-24])
    assert zero == 0 < tinier
    same(tiny, tinier * 1e12)


def test_landmark_zero_loses_no_patient():
    model = without_covariates(
        events__0__baseline={"type": "weibull", "shape": 0.5, "rate": 0.1},
    )
    patients = pd.DataFrame({"id": ["one", "none"], "time": 0, "y": [1.5, np.nan]})
    gain = 0.07 / (1 + 0.35**2)
    expected = [
        by_quadrature(lambda slope: 0.1 * np.exp(2 * slope), 0, np.sqrt(2), mean, variance)
        for mean, variance in ((0.2 + gain, 0.03 - 0.07 * gain), (0.2, 0.03))
    ]
    same(risks(model, patients, landmark=0), expected)


def test_the_horizon_grid_does_not_change_the_answer():
    among = risks(VALUE_MODEL, horizon=[9, 4, 4, 3]).reshape(2, 4)
    same(among[:, 1], risks(VALUE_MODEL, horizon=4))
    same(among[:, 2], among[:, 1])


@pytest.mark.parametrize(
    "covariance",
    [[[0.04]], [[1, 0], [0, 0.04]], [[1, 0.1999998], [0.1999998, 0.04]], [[1, 0], [0, 0]]],
)
def test_small_diagonal_and_singular_covariances_have_answers(covariance):
    model = without_covariates(
        random_covariance=covariance, markers__0__random=["intercept", "time"][-len(covariance) :]
    )
    expected = by_quadrature(lambda slope: 0.02 * np.exp(2 * slope), 3, 5, 0.2, covariance[-1][-1])
    same(risks(model, visits(y=np.nan)), expected)


def test_spline_knots_are_stored_and_never_recomputed():
    spline = {"type": "bspline", "degree": 1, "knots": [2], "boundary": [0, 10]}
    stored = described(bases={"f": spline}, markers__0__fixed={"f": [0.4, 2.0]})
    straight = described(markers__0__fixed={"time": 0.2})
    same(risks(stored, visits()[1:2]), risks(straight, visits()[1:2]))
    with pytest.raises(InputError, match=r"bases\.f: unknown key 'df'"):
        load_model(described(bases={"f": {"type": "natural_spline", "df": 3}}))


def test_a_misspelt_option_or_level_is_not_ignored():
    with pytest.raises(InputError, match="unknown key 'lagg'; did you mean 'lag'"):
        risks(described(events__0__associations__0__lagg=1))
    with pytest.raises(InputError, match="unknown level 'femal'; did you mean 'female'"):
        risks(described(covariates__sex__levels=["male", "female"]), visits(sex="femal"))


def test_the_landmark_does_not_slip_to_the_last_visit():
    patient = pd.DataFrame({"id": ["a"], "time": 2, "y": 0.9})
    variance = 0.03 - (0.07 + 2 * 0.03) ** 2 / (1 + 4 * 0.07 + 4 * 0.03 + 0.35**2)
    expected = by_quadrature(lambda slope: 0.02 * np.exp(2 * slope), 3, 5, 0.2, variance)
    same(risks(without_covariates(), patient), expected)


def test_a_missing_value_is_skipped(folder):
    Path("gaps.csv").write_text(VISITS + "b,0.5,,50.5,f\nb,1,NA,50.5,f\n")
    assert risks(patients="gaps.csv").tolist() == risks(patients=visits().dropna()).tolist()


def test_a_saved_model_needs_no_training_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = risks(MODEL).tolist()
    Path("saved.json").write_text(MODEL.model_dump_json())
    assert risks("saved.json").tolist() == expected
    assert set(json.loads(Path("saved.json").read_text())) == {
        *("format", "time_unit", "random_covariance", "covariates", "bases", "markers", "events"),
        "metadata",
    }


@pytest.mark.parametrize("engine", ["numeric", "reference"])
def test_a_risk_can_be_recomputed_by_hand(engine):
    table = layers(without_covariates(), effects=[0.4, 0.1], times=2, engine=engine)
    h = 0.02 * np.exp(2 * 0.3)
    by_hand = {"m": 1.5, "slope": 0.3, "integral": 2.4, "h0": 0.02, "h": h, "H": 2 * h}
    assert table["quantity"].tolist() == [*by_hand, "S"]
    same(table["value"].astype(float), [*by_hand.values(), np.exp(-2 * h)])
