"""The public functions. In MODEL the hazard is constant given b, so answers are short formulas."""

import json
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import jointrisk
from jointrisk import InputError, example, hazard_ratio, layers, plug_in_risk, posterior, predict
from jointrisk.api.engines import set_up
from tests.shell.support import (
    CASES,
    MODEL,
    described,
    points,
    risks,
    spline_baseline,
    visits,
    without_covariates,
)

ACCURACY = ["error", "error_kind", "status"]
COVARIATE_PART = {"a": 0.61, "b": 0.505 - 0.2}
both_engines = pytest.mark.parametrize("engine", ["numeric", "reference"])


def hazard(id_, b2):
    return 0.02 * np.exp(COVARIATE_PART[id_] + 2 * (0.2 + np.asarray(b2)))


def close(found, expected):
    assert_allclose(np.asarray(found, dtype=float), expected, rtol=1e-12, equal_nan=False)


def test_there_is_a_row_for_each_patient_and_horizon_in_the_order_given():
    table = predict(MODEL, visits(), landmark=3, horizon=[2, 0.5], effects=[0, 0.1])
    assert list(table) == ["id", "event", "landmark", "horizon", "risk", *ACCURACY]
    rows = [[id_, "death", 3, horizon] for id_ in "ba" for horizon in (2, 0.5)]
    assert table.iloc[:, :4].to_numpy().tolist() == rows
    assert table["risk"].dtype == table["error"].dtype == np.float64
    assert set(table["status"]) == {"ok"}
    close(table["risk"], [-np.expm1(-hazard(id_, 0.1) * horizon) for id_, *_, horizon in rows])


def test_the_reference_keeps_its_digits():
    model = without_covariates(events__0__associations=[])
    table = predict(model, landmark=3, horizon=1, effects=[0, 0], engine="reference")
    exact = Decimal("0.019801326693244697779185895774691133700")  # 1 - exp(-0.02)
    assert abs(table["risk"][0] - exact) <= table["error"][0] < Decimal("1e-30")
    assert table["id"].tolist() == ["1"]


@both_engines
@pytest.mark.parametrize(("given", "survived"), [("history", 3), ("survival", 0)])
def test_weights_are_updated_only_if_they_are_given_the_history(engine, given, survived):
    rates = hazard("a", [0.3, -0.1])
    weights = np.array([3, 1]) * np.exp(-rates * survived)
    options = {"effects": points(), "weights_given": given, "engine": engine}
    close(risks(**options)[0], np.average(-np.expm1(-2 * rates), weights=weights))
    updated = jointrisk.updated_weights(MODEL, visits(), landmark=3, **options)
    assert list(updated) == ["id", "landmark", "b1", "b2", "weight", *ACCURACY]
    assert updated[["id", "b2"]].to_dict("list") == points()[["id", "b2"]].to_dict("list")
    close(updated["weight"][[0, 2]], weights / weights.sum())
    close(risks(effects=updated, weights_given="survival"), risks(**options))


def test_each_patient_may_have_their_own_landmark():
    own = predict(MODEL, visits(s=[1, 1, 4, 4, 4, 4]), landmark="s", horizon=2)
    assert own["landmark"].tolist() == [1, 4]
    close(own["risk"], [risks(landmark=1)[0], risks(landmark=4)[1]])


@pytest.mark.parametrize("given", ["history", "survival"])
@pytest.mark.parametrize("at", ["mean", "mode"])
def test_a_plug_in_risk_is_the_risk_at_the_centre_of_the_posterior(at, given):
    found = posterior(MODEL, visits(), landmark=3, given=given).query("quantity == @at")
    slopes = found.query("name == 'b2'")
    table = plug_in_risk(MODEL, visits(), landmark=3, horizon=2, at=at, given=given)
    assert "risk" not in table
    rates = np.array(list(map(hazard, slopes["id"], slopes["value"])))
    close(table["plug_in_risk"], -np.expm1(-2 * rates))


def test_a_plug_in_risk_of_points_is_at_their_mean():
    options = {"landmark": 3, "horizon": 2, "effects": points(), "weights_given": "survival"}
    table = plug_in_risk(MODEL, visits(), at="mean", given="survival", **options)
    close(table["plug_in_risk"][0], -np.expm1(-2 * hazard("a", 0.2)))
    with pytest.raises(InputError, match="at: weighted points have no density"):
        plug_in_risk(MODEL, visits(), at="mode", given="survival", **options)
    with pytest.raises(InputError, match="given: cannot be 'history'"):
        plug_in_risk(MODEL, visits(), at="mean", given="history", **options)


@both_engines
def test_the_posterior_without_measurements_is_the_prior(engine):
    table = posterior(MODEL, visits(y=np.nan), landmark=3, given="history", engine=engine)
    assert table["id"].tolist() == ["b"] * 8 + ["a"] * 8
    assert table["quantity"][:8].tolist() == ["mean"] * 2 + ["mode"] * 2 + ["covariance"] * 4
    assert table["name"][3:8].tolist() == ["b2", "b1,b1", "b1,b2", "b2,b1", "b2,b2"]
    close(table["value"][:8], [0, 0, 0, 0, 1, 0.07, 0.07, 0.03])


def test_layers_take_each_patients_own_effects():
    table = layers(MODEL, visits(), effects=points()[:2], times=[2, 1], quantities=["h", "m"])
    assert list(table) == ["id", "time", "quantity", "name", "value", *ACCURACY]
    assert table.iloc[:, :4].to_numpy().tolist() == [
        [id_, time, *what]
        for id_ in "ab"
        for what in (("h", "death"), ("m", "y"))
        for time in (2, 1)
    ]
    close(table["value"], [*hazard("a", [0.3] * 2), 2, 1.5, *hazard("b", [0.1] * 2), 1.1, 0.8])
    with pytest.raises(InputError, match="row 2, column 'id': 'a' is repeated"):
        layers(MODEL, visits(), effects=points(), times=1)
    with pytest.raises(InputError, match="quantities: unknown value 'slop'"):
        layers(MODEL, visits(), effects=[0, 0], times=1, quantities="slop")


def test_a_hazard_ratio_pairs_its_tables_by_id():
    effects, versus = points()[:2], points().iloc[[3, 2]]
    table = hazard_ratio(MODEL, visits(), effects=effects, versus=versus, times=1)
    assert list(table) == ["id", "event", "time", "hazard_ratio", *ACCURACY]
    close(table["hazard_ratio"], np.exp([0.8, 0.6]))
    table = hazard_ratio(MODEL, visits(), effects=[0, 0], versus=versus, times=1)
    close(table["hazard_ratio"], np.exp([0.4, 0.2]))
    with pytest.raises(InputError, match="patient 'a' is not in versus"):
        hazard_ratio(MODEL, visits(), effects=effects, versus=versus[:1], times=1)


def test_derive_takes_any_source_of_a_model(folder):
    from jointrisk.reference import Derivation

    assert isinstance(jointrisk.derive("model.json", symbolic=True), Derivation)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"landmark": -1}, "landmark: should not be negative"),
        ({"landmark": np.nan}, "landmark: should be a finite number"),
        ({"landmark": [1, 2]}, "landmark: should be a number"),
        ({"landmark": True}, "landmark: should be a number"),
        ({"horizon": [1, -1]}, "horizon: should not be negative"),
        ({"horizon": 10**400}, "horizon: should be a finite number"),
        ({"horizon": "1"}, "horizon: should be a number"),
        ({"horizon": [[1, 2]]}, "horizon: should be a number"),
        ({"horizon": np.array([1], "m8[ns]")}, "horizon: should be numbers, not dates"),
        ({"horizon": []}, "horizon: needs at least one"),
        ({"horizon": 1e308, "landmark": 1e308}, "horizon: ends past the largest time"),
        ({"engine": "numerical"}, "did you mean 'numeric'?"),
        ({"rtol": 0}, "rtol: should be from 1e-15 to 0.1"),
        ({"rtol": 0.2}, "rtol: should be from"),
        ({"digits": 20}, "digits: applies to the reference engine"),
        ({"engine": "reference", "rtol": 1e-6}, "rtol: applies to the numeric engine"),
        *[({"engine": "reference", "digits": d}, "from 1 to 1000") for d in (0, 2.5, 1001)],
        ({"effects": points()}, "weights_given: is needed"),
        ({"effects": points(), "weights_given": "surival"}, "did you mean 'survival'?"),
        ({"weights_given": "history"}, "weights_given: applies to a table of effects"),
        ({"effects": [1]}, "effects: needs 2"),
        ({"effects": [0, np.inf]}, "effects: should be a finite number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        risks(**options)


def test_forgetting_the_patients_does_not_give_the_risk_of_the_population():
    with pytest.raises(InputError, match="a patient table or a table of effects is needed"):
        predict(without_covariates(), landmark=1, horizon=1)


def test_the_end_of_a_window_is_compared_with_the_span_in_exact_decimals():
    model = described(events__0__baseline=spline_baseline(0, 0.3))
    assert 0.1 + 0.2 > 0.3
    assert (risks(model, landmark=0.1, horizon=0.2) > 0).all()
    with pytest.raises(InputError, match=r"after its last knot, 0\.3; set `above`"):
        risks(model, landmark=0.3, horizon=1e-40)


def test_the_baseline_before_the_landmark_is_needed_only_to_update_for_survival():
    late = described(events__0__baseline=spline_baseline(3, 10))
    extended = described(events__0__baseline=spline_baseline(3, 10, below="constant"))
    for options in ({"effects": [0, 0]}, {"effects": points(), "weights_given": "survival"}):
        close(risks(late, **options), risks(extended, **options))
    plug_in_risk(late, visits(), landmark=3, horizon=1, at="mean", given="history")
    posterior(late, visits(), landmark=3, given="history")
    layers(late, visits(), effects=[0, 0], times=20, quantities="m")
    weighted = {"effects": points(), "weights_given": "history"}
    for call in (
        lambda: risks(late),
        lambda: risks(late, **weighted),
        lambda: risks(late, effects=[0, 0], landmark=2.9),
        lambda: plug_in_risk(late, visits(), landmark=3, horizon=1, at="mean", given="survival"),
        lambda: posterior(late, visits(), landmark=3, given="survival"),
        lambda: jointrisk.updated_weights(late, visits(), landmark=3, **weighted),
        lambda: layers(late, visits(), effects=[0, 0], times=5),
    ):
        with pytest.raises(InputError, match=r"before its first knot, 3\.0; set `below`"):
            call()


def test_rows_that_miss_the_accuracy_are_returned_with_a_warning():
    with pytest.warns(jointrisk.AccuracyWarning, match="2 of 4 rows .* patient 'b'") as caught:
        table = predict(MODEL, visits(), landmark=3, horizon=[0, 2], rtol=1e-15)
    assert (table["status"] == "ok").tolist() == [True, False] * 2
    assert caught[0].filename == __file__


def test_an_engine_is_prepared_once_for_each_model_and_setting():
    def engine(rtol=None, **changes):
        return set_up(described(**changes), "numeric", rtol, None).engine

    assert engine(metadata={"fit": np.ones(2)}) is engine(metadata={"fit": np.ones(2)}, rtol=1e-12)
    assert engine() is not engine(rtol=1e-6)
    assert engine() is not engine(covariates__sex__levels=["f", "m"])


def test_the_order_of_a_models_keys_changes_no_bit():
    def reversed_keys(pairs):
        return dict(reversed(pairs))

    text = (CASES / "pbc" / "jm_weibull_value_slope" / "model.json").read_text()
    tables = []
    for hook in (dict, reversed_keys):
        # Another label makes another engine; equal models would share one.
        model = {**json.loads(text, object_pairs_hook=hook), "time_unit": hook.__name__}
        tables.append(predict(model, example.PATIENTS, landmark=5, horizon=[1, 2, 5]))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_result_can_be_edited():
    table = predict(MODEL, visits()[:1], landmark=3, horizon=1)
    table.loc[0, ["landmark", "risk"]] = 7
    pd.testing.assert_series_equal(table["landmark"], table["risk"], check_names=False)
