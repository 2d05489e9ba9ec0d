"""The mean and the interval over draws, against one prediction for each draw."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from jointrisk import AccuracyWarning, InputError, InputWarning, predict
from jointrisk.draws import summarised
from jointrisk.engine import Computed
from jointrisk.running import parts
from tests.draws.support import draws_around, each_description, few_draws, some_parameters
from tests.shell.support import BASE, described, points, visits

ASKED = {"landmark": 3, "horizon": [2, 0, 0.5]}
STRATIFIED = described(
    events__0__baseline={
        "type": "stratified",
        "by": "sex",
        "strata": {
            "m": {"type": "weibull", "shape": 1.2, "rate": 0.02},
            "f": {"type": "piecewise_constant", "breaks": [4], "rates": [0.01, 0.05]},
        },
    }
)


def by_draw(description, draws, **options):
    models = each_description(description, draws)
    return np.array([predict(each, visits(), **ASKED, **options)["risk"] for each in models])


@few_draws
@pytest.mark.parametrize("description", [BASE, STRATIFIED], ids=["plain", "stratified"])
def test_each_draw_has_its_own_posterior_and_an_equal_weight(description):
    draws = draws_around(description, 7)
    table = predict(description, visits(), **ASKED, draws=draws, level=0.8)
    each = by_draw(description, draws)
    assert list(table)[4:] == [
        *("risk", "error", "error_kind", "status"),
        *("lower", "upper", "level", "interval_over"),
    ]
    assert_allclose(table["risk"], each.mean(axis=0), rtol=1e-12)
    assert_allclose(table[["lower", "upper"]].T, np.quantile(each, [0.1, 0.9], axis=0), rtol=1e-12)
    labels = table[["status", "level", "interval_over"]].drop_duplicates()
    assert labels.to_numpy().tolist() == [["ok", 0.8, "parameters"]]


@few_draws
def test_the_reference_bounds_the_error_of_the_mean_and_the_numeric_engine_estimates_it():
    draws = draws_around(BASE, 3)
    each = by_draw(BASE, draws, engine="reference", digits=28)
    exact = [sum(map(Fraction, risks)) / 3 for risks in each.T]
    proved = predict(BASE, visits(), **ASKED, draws=draws, engine="reference", digits=18)
    estimated = predict(BASE, visits(), **ASKED, draws=draws)
    for table, kind, most in ((proved, "bound", 1e-17), (estimated, "estimate", 1e-12)):
        assert (set(table["error_kind"]), set(table["status"])) == ({kind}, {"ok"})
        for risk, error, right in zip(table["risk"], table["error"], exact, strict=True):
            assert abs(Fraction(risk) - right) <= Fraction(error) <= most * right
    assert len(proved["risk"][0].as_tuple().digits) == 18
    assert_allclose(proved["upper"].astype(float), estimated["upper"], rtol=1e-12)


@few_draws
def test_neither_the_order_of_the_draws_nor_the_cuts_change_the_answer(monkeypatch):
    draws = draws_around(BASE, 5)
    whole = predict(BASE, visits(), **ASKED, draws=draws)
    backwards = predict(BASE, visits(), **ASKED, draws=draws[::-1])
    monkeypatch.setattr(parts, "_ROWS_BY_EFFECTS", (2,))
    monkeypatch.setattr(parts, "_MOST_CELLS", 1)
    cut = predict(BASE, visits(), **ASKED, draws=draws)
    numbers = ["risk", "lower", "upper"]
    for other in (backwards, cut):
        assert_allclose(other[numbers], whole[numbers], rtol=1e-12)


def computed(values, errors, statuses, kind=float):
    arrays = (np.array([[kind(cell)] for cell in cells]) for cells in (values, errors))
    return Computed(*arrays, np.array(statuses, dtype=object)[:, None], "bound")


@pytest.mark.parametrize(("kind", "accuracy"), [(float, 1e-6), (Decimal, 6)])
def test_a_draw_that_falls_short_is_named_only_where_it_matters(kind, accuracy):
    places, values = ["line 2", "line 3", "line 4"], ["0.1", "0.2", "0.6"]

    def status(errors):
        each = computed(values, errors, ["ok", "too steep", "ok"], kind)
        return summarised(each, accuracy, places, 0.9).mean.status[0]

    assert status(["0", "4e-7", "0"]) == "ok"
    assert status(["0", "1e-3", "0"]) == "the draw on line 3: too steep"


def test_a_draw_without_an_answer_is_not_left_out():
    each = computed(["0.2", "nan"], ["0", "inf"], ["ok", "overflow"])
    mean = summarised(each, 1e-6, ["row 0", "row 1"], 0.5).mean
    assert np.isnan(mean.value[0])
    assert (mean.error[0], mean.status[0]) == (np.inf, "the draw on row 1: overflow")
    each = computed(["0.2", "nan"], ["0", "inf"], ["ok", "overflow"], Decimal)
    mean = summarised(each, 6, ["row 0", "row 1"], 0.5).mean
    assert mean.value[0] - mean.error[0] <= Decimal("0.1") < Decimal("0.6")
    assert mean.value[0] + mean.error[0] >= Decimal("0.6")


@few_draws
def test_a_missed_tolerance_is_a_warning():
    with pytest.warns(AccuracyWarning, match="rtol not reached"):
        predict(BASE, visits(), **ASKED, draws=draws_around(BASE, 2), rtol=1e-15)


def test_too_few_draws_for_the_level_are_a_warning():
    with pytest.warns(InputWarning, match="0.5 takes 4 draws at least, and from 3 it is too"):
        predict(BASE, visits(), **ASKED, draws=draws_around(BASE, 3), level=0.5)
    predict(BASE, visits(), **ASKED, draws=draws_around(BASE, 4), level=0.5)


@some_parameters
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 95}, "level: should be between 0 and 1"),
        ({"level": 0.9, "draws": None}, "level: applies to the interval over draws"),
        ({"effects": [0, 0]}, "draws: cannot go with effects"),
        ({"effects": points(), "weights_given": "history"}, "draws: cannot go with effects"),
        ({"draws": [0.3, 0.4]}, "draws: is a list"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    options = {"draws": pd.DataFrame({"/markers/0/sigma": [0.3]}), **options}
    with pytest.raises(InputError, match=message):
        predict(BASE, visits(), **ASKED, **options)
