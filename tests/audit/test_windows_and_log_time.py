"""The mistakes are worked out rightly for windows, strata, linear ends and log time."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad

import jointrisk
from jointrisk.tables import read_patients
from jointrisk.validation.mistakes import MISTAKES, Question
from jointrisk.validation.mistakes.subjects import Subject
from jointrisk.validation.vectors.catalogue.models import (
    BASELINE_FORMS,
    MODELS,
    SHORT,
    STRATIFIED,
    TRANSPLANT,
    VALUE,
    WINDOWED,
    constant,
    joint,
    link,
    log_bspline,
)
from jointrisk.validation.vectors.catalogue.tables import PATIENTS
from tests.audit.support import names

TABLE = pd.concat(
    pd.DataFrame(PATIENTS[name]).assign(id=name)
    for name in ("rising", "steady", "untidy", "tied", "gaps", "quarterly")
)
FALLING = log_bspline(SHORT[0], 2, [-3, -3.4, -3.7, -4, -3.6], scale="log_time", below="linear")
REFINED = {
    **{name: MODELS[name] for name in (*WINDOWED, *BASELINE_FORMS, *STRATIFIED)},
    **{name: MODELS[name] for name in ("window_tiny", "log_time_near_zero")},
    "falling": joint(VALUE, baseline=FALLING),
    "falling with a rival": joint(VALUE, baseline=FALLING, rivals=[TRANSPLANT]),
}


def question_about(description, landmark=3):
    model = jointrisk.load_model(description)
    return Question.of(model, read_patients(model, TABLE, np.inf), landmark, [0.7, 3])


@pytest.mark.parametrize("landmark", [0, 3])
@pytest.mark.parametrize("name", REFINED)
def test_the_pieces_of_the_mistakes_give_the_right_risk(name, landmark):
    question = question_about(REFINED[name], landmark)
    np.testing.assert_allclose(question.each(Subject.right), question.right, rtol=1e-5)


@pytest.mark.parametrize("kind", ["cumulative", "average"])
def test_measurements_in_steps_are_taken_over_the_window(kind):
    question = question_about(joint(link(kind, 0.6, window=1.5), baseline=constant(0.05)))
    visits = pd.DataFrame(PATIENTS["rising"])

    def hazard(time):
        area = np.diff(np.append(visits.time, np.inf).clip(time - 1.5, time)) @ visits.y
        return 0.05 * np.exp(0.6 * area / (1.5 if kind == "average" else 1))

    expected = [-np.expm1(-quad(hazard, 3, end, points=[3.5])[0]) for end in (3.7, 6)]
    found = MISTAKES["last_value_carried_forward"].variants[-1].risks(question)[0, 0]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_a_stratified_model_is_audited():
    model, window = STRATIFIED["strata_mixed"], {"landmark": 3, "horizon": [1, 3]}
    right = jointrisk.predict(model, TABLE, **window)
    assert jointrisk.audit(model, TABLE, right, confirm=1).verdict == "pass"
    wrong = jointrisk.plug_in_risk(model, TABLE, at="mode", given="survival", **window)
    audit = jointrisk.audit(model, TABLE, wrong.rename(columns={"plug_in_risk": "risk"}), confirm=1)
    assert (audit.verdict, names(audit)[0]) == ("fail", "plug_in_mode")


def test_an_undivided_window_is_named():
    right = joint(link("average", 0.5, window=2), baseline=FALLING)
    wrong = deepcopy(right)
    wrong["events"][0]["associations"][0]["type"] = "cumulative"
    results = jointrisk.predict(wrong, TABLE, landmark=3, horizon=[1, 3])
    audit = jointrisk.audit(right, TABLE, results, confirm=1)
    assert (audit.verdict, names(audit)[0]) == ("fail", "cumulative_for_average")
