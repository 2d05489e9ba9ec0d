"""Deterministic results: tolerances, printed digits, faulty rows and the two engines."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import jointrisk
from jointrisk.numeric import NumericEngine
from jointrisk.validation.audit import Audit, as_text, confirming, judge, running, screening
from tests.audit.support import FEW, WEIBULL, audited, failed, right
from tests.shell.support import CASES, described, spline_baseline, visits


@pytest.fixture(autouse=True)
def _no_diagnosis(monkeypatch):
    """It takes most of the time, and has its own tests."""
    monkeypatch.setattr(running, "diagnose", lambda _: ((), None))


def moved(factor, row=4):
    table = right()
    table.loc[row, "risk"] *= factor
    return table


@pytest.mark.parametrize("case", ["tiny_risk", "tiny_horizon", "survival_underflows"])
def test_independent_answers_pass_at_a_tight_tolerance(case):
    files = (
        CASES / "hard" / case / name for name in ("model.json", "patients.csv", "expected.csv")
    )
    audit = jointrisk.audit(*files, rtol=1e-13)
    assert audit.verdict == "pass"
    assert all(row.reference for row in audit.rows)


@pytest.mark.parametrize(
    ("factor", "options", "verdict"),
    [
        (1 + 0.999e-6, {}, "pass"),
        (1 + 1.001e-6, {}, "fail"),
        (1 - 1.001e-6, {}, "fail"),
        (1.001, {"rtol": 2e-3}, "pass"),
        (1.001, {"atol": 1e-3}, "pass"),
        (1.001, {"rtol": 0, "atol": 1e-5}, "fail"),
    ],
)
def test_the_reference_confirms_the_row_that_decides(factor, options, verdict):
    audit = audited(moved(factor), **options)
    worst = audit.worst_rows[0]
    assert (audit.verdict, worst.place) == (verdict, "row 4")
    assert [row for row in audit.rows if row.reference] == [worst]
    assert audit.accuracy.fewest_digits == pytest.approx(-np.log10(abs(factor - 1)), abs=1e-3)


@pytest.mark.parametrize(
    ("horizon", "options", "verdict"),
    [
        (0, {}, "inconclusive"),
        ([0, 365], {}, "inconclusive"),
        (1e-9, {"atol": 1e-6}, "inconclusive"),
        (1e-9, {}, "pass"),
        ([0, 1], {}, "pass"),
    ],
)
def test_risks_that_any_program_would_get_right_do_not_pass(horizon, options, verdict):
    model = described(
        events__0__baseline={"type": "constant", "rate": 1.0}, events__0__associations=[]
    )
    table = jointrisk.predict(model, visits(), landmark=3, horizon=horizon)
    assert jointrisk.audit(model, visits(), table, **options).verdict == verdict


def test_a_wrong_numeric_engine_cannot_pass_or_fail_anything(monkeypatch):
    class Skewed(NumericEngine):
        def risk(self, *question):
            found = super().risk(*question)
            return replace(found, value=found.value * 1.001)

    monkeypatch.setattr(screening, "numeric_engine", Skewed)
    assert audited(right().eval("risk = risk * 1.001")).verdict == "fail"
    audit = audited(right())
    assert audit.verdict == "inconclusive"
    assert "disagree" in audit.findings[-1].text


def test_the_reference_decides_what_screening_leaves_open(monkeypatch):
    class Unsure(NumericEngine):
        def risk(self, *question):
            found = super().risk(*question)
            return replace(found, error=found.error + np.inf)

    monkeypatch.setattr(screening, "numeric_engine", Unsure)
    assert audited(right().head(6), partial=True).verdict == "pass"
    assert audited(moved(1.00001).head(6), partial=True).verdict == "fail"
    monkeypatch.setattr(confirming, "WORK_LIMIT", 1)
    assert audited(right().head(6), partial=True).verdict == "inconclusive"


def test_it_says_when_the_reference_is_out_of_reach(monkeypatch):
    monkeypatch.setattr(confirming, "WORK_LIMIT", 1)
    assert as_text(audited(right())).startswith("verdict: pass, by the numeric engine alone")


@pytest.mark.parametrize(
    ("spelling", "verdict"),
    [
        ("%.4f", "pass"),
        ("%.3g", "pass"),
        ("%.2e", "pass"),
        ("%.2f", "inconclusive"),
        ("%.0f", "inconclusive"),
    ],
)
def test_few_digits_are_judged_on_those_digits(spelling, verdict):
    table = right()
    audit = audited(table.assign(risk=[spelling % risk for risk in table["risk"]]))
    assert audit.verdict == verdict
    assert ("on the printed digits" in as_text(audit)) == (verdict == "pass")


def test_zeros_fail_unless_they_may_be_rounded():
    assert audited(right().assign(risk=0)).verdict == "fail"
    assert audited(right(horizon=0.01).assign(risk=0)).verdict == "inconclusive"
    findings = audited(right(horizon=0)).findings
    assert [each.name for each in findings if each.verdict != "pass"] == ["substance"]


def test_one_unit_of_the_last_printed_digit_fails():
    table = right().round({"risk": 4})
    table.loc[7, "risk"] += 1e-4
    assert failed(audited(table)) == ["tolerance"]


def test_a_short_number_among_long_ones_is_not_excused():
    table = right()
    table.loc[7, "risk"] = round(table["risk"][7], 3)
    assert failed(audited(table)) == ["tolerance"]


@pytest.mark.parametrize(
    ("table", "finding"),
    [
        (lambda: right().drop(4), "missing"),
        (lambda: right().drop([3, 4, 5]), "missing"),
        (lambda: right().drop([2, 5, 8, 11, 14, 17]), "missing"),
        (lambda: pd.concat([right(), right(3).drop([0, 1, 2])]), "missing"),
        (lambda: pd.concat([right(), right().head(1)]), "repeated"),
        (lambda: moved(np.nan), "not a number"),
        (lambda: moved(np.inf), "not a number"),
        (lambda: right().assign(risk=np.nan), "not a number"),
        (lambda: right(horizon=0).assign(risk=-1e-310), "out of range"),
        (lambda: moved(1e308), "out of range"),
    ],
)
def test_a_faulty_row_fails(table, finding):
    audit = audited(table())
    assert (audit.verdict, failed(audit)[0]) == ("fail", finding)
    assert Audit.from_json(audit.to_json()) == audit
    assert as_text(audit).startswith("verdict: fail")


def test_rows_may_be_left_out_for_a_reason():
    assert audited(right().drop([3, 4, 5, 7]), partial=True).verdict == "pass"
    assert audited(pd.concat([right().head(12), right(3, (1, 4)).tail(8)])).verdict == "pass"
    gone = FEW.groupby("id")["time"].max().idxmin()
    late = right(12, 1)
    audit = audited(pd.concat([right(), late[late["id"] != gone]]))
    assert audit.verdict == "pass"
    assert "no longer have been at risk" in audit.notes[0]


def test_each_patient_may_have_a_landmark_and_horizons_of_their_own():
    parts = [
        right(own, (6 - own, 8 - own)).iloc[2 * at : 2 * at + 2]
        for at, own in enumerate(np.arange(8) / 2)
    ]
    assert audited(pd.concat(parts).sample(frac=1, random_state=1)).verdict == "pass"


def test_a_fall_fails_even_between_rows_that_are_each_within_tolerance():
    table = right(horizon=(1, 1.0000001))
    table.loc[[0, 1], "risk"] *= [1.0009, 0.9991]
    assert failed(audited(table, rtol=1e-3)) == ["falling"]


def test_patients_are_counted_once_on_each_side_of_a_threshold():
    table = right()
    assert (table["risk"][:2] < 0.2).all()
    assert table["risk"][5] > 0.2
    table.loc[[0, 1, 5], "risk"] = [0.2, 0.3, 0.19]
    crossed, untouched = audited(table, threshold=[0.2, 1]).crossings
    assert (crossed.patients, crossed.wrongly_above, crossed.wrongly_below) == (2, ("2",), ("4",))
    assert untouched.patients == 0


def test_the_verdict_follows_from_the_saved_record():
    saved = Audit.from_json(audited(moved(1.01)).to_json())
    assert judge(saved.criteria, saved.rows, saved.faults) == ("fail", saved.findings)
    assert judge(replace(saved.criteria, rtol=0.1), saved.rows, saved.faults)[0] == "pass"


def test_percentages_and_rounded_landmarks_are_pointed_out():
    assert "percentages" in audited(right().eval("risk = risk * 100")).notes[-1]
    table = jointrisk.predict(WEIBULL, FEW, landmark=2.102669404517454, horizon=1)
    assert "just before the visit" in audited(table.round({"landmark": 6})).notes[-1]
    with pytest.warns(jointrisk.InputWarning, match="a visit's time but for rounding"):
        assert audited(table.round({"landmark": 14})).verdict == "pass"


def test_patients_may_have_their_own_horizons_to_the_end_of_the_baseline():
    model = described(events__0__baseline=spline_baseline(0, 6))
    tables = [
        jointrisk.predict(model, visits().query("id == @id_"), landmark=landmark, horizon=horizons)
        for id_, landmark, horizons in (("a", 1, [0.5, 5]), ("b", 4, [1, 2]))
    ]
    audit = jointrisk.audit(model, visits(), pd.concat(tables), rtol=1e-10, confirm=4)
    assert audit.verdict == "pass"
    assert all(abs(row.numeric.value - row.risk) < 1e-12 for row in audit.rows)
