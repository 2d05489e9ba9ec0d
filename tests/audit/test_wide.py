"""Competing events, and binary and count markers."""

from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest

import jointrisk
from jointrisk.tables import read_patients
from jointrisk.validation.audit import Audit, as_text
from jointrisk.validation.mistakes import MISTAKES, Question
from jointrisk.validation.mistakes.subjects import Subject
from tests.audit.implementation import WRONG, Patient, alone, each_patient, normal_points, results
from tests.audit.support import failed, names

HORIZONS = (2, 5)
WITH_COMPETING = [name for name in WRONG if name != "coarse_time_grid"]
LINE = {"fixed": {"intercept": 0.3, "time": 0.15}, "random": ["intercept"]}
DEATH = {
    "name": "death",
    "baseline": {"type": "weibull", "shape": 1.3, "rate": 0.02},
    "associations": [
        {"marker": "y", "type": "value", "alpha": 0.7},
        {"marker": "y", "type": "cumulative", "alpha": 0.05},
    ],
}
TRANSPLANT = {
    "name": "transplant",
    "baseline": {"type": "weibull", "shape": 0.8, "rate": 0.08},
    "associations": [
        {"marker": "y", "type": "slope", "alpha": 0.8},
        {"marker": "y", "type": "average", "alpha": -0.5},
    ],
}
VISITS = {
    "a": [(0, 0), (1, 0), (2, 0), (4, 3)],
    "b": [(0, 2), (1.5, 5), (3.5, 1)],
    "c": [(0.5, 1)],
    "d": [(0, 0), (2.5, 3), (5, 0)],
    "e": [(0, 3), (0.5, 0)],
    "f": [(0, 0)],
}


def model_of(family, *events):
    marker = {
        "name": "y",
        "family": family,
        **LINE,
        **({"sigma": 1} if family == "gaussian" else {}),
    }
    return {"format": 1, "random_covariance": [[0.9]], "markers": [marker], "events": list(events)}


COUNTS = pd.DataFrame(
    [(id_, *visit) for id_, visits in VISITS.items() for visit in visits],
    columns=["id", "time", "y"],
)
BINARY = COUNTS.assign(y=COUNTS["y"].clip(upper=1))
COMPETING = model_of("poisson", DEATH, TRANSPLANT)
ONE_EVENT = model_of("bernoulli", DEATH)


@cache
def _right():
    return jointrisk.predict(COMPETING, COUNTS, landmark=3, horizon=HORIZONS)


def right():
    return _right()[["id", "event", "landmark", "horizon", "risk"]].copy()


def audited(table, **options):
    return jointrisk.audit(COMPETING, COUNTS, table, confirm=1, **options)


def question_of(model, patients, landmark=3):
    model = jointrisk.load_model(model)
    return Question.of(model, read_patients(model, patients, np.inf), landmark, HORIZONS)


def table_of(answer, model=COMPETING, patients=COUNTS):
    return results(answer, model, patients, landmarks=(3,), horizons=HORIZONS)


def sampled(draws, answer=lambda one: one):
    rng, rows = np.random.default_rng(5), []
    for one in map(answer, each_patient(COMPETING, COUNTS, 3)):
        z, weights = one.weighted(one.past(), lambda size: [a[:512] for a in normal_points(size)])
        risks = one.risks_at(z, HORIZONS)[:, rng.choice(len(z), draws, p=weights)]
        rows += zip(risks.mean(axis=1), risks.std(axis=1) / np.sqrt(draws), strict=True)
    return right().assign(**dict(zip(("risk", "se"), np.transpose(rows), strict=True)))


def test_right_risks_pass_in_any_order_and_are_confirmed():
    audit = audited(right().sample(frac=1, random_state=1))
    assert (audit.verdict, len(audit.rows)) == ("pass", 24)
    assert sum(row.reference is not None for row in audit.rows) == 1
    assert "transplant" in {row.event for row in audit.rows}


@pytest.mark.slow
def test_the_separate_implementation_is_right_to_its_steps_in_time():
    assert audited(table_of(Patient.risks), rtol=1e-4).verdict == "pass"


def test_the_event_column_is_needed():
    with pytest.raises(jointrisk.InputError, match="event"):
        audited(right().drop(columns="event"))


def test_a_missing_event_fails_unless_it_is_left_out_on_purpose():
    table = right().query("event == 'transplant'")
    audit = audited(table)
    assert (failed(audit), len(audit.faults)) == (["missing"], 12)
    assert "patient 'a', event 'death', landmark 3, horizon 2" in audit.findings[0].text
    assert Audit.from_json(audit.to_json()) == audit
    assert audited(table, partial=True).verdict == "pass"


def test_a_fall_and_a_total_above_one_are_found_event_by_event():
    table = right()
    table.loc[2, "risk"] = 0.99
    audit = audited(table)
    assert failed(audit) == ["tolerance", "falling", "total"]
    assert "event 'transplant', landmark 3, horizon 5" in audit.findings[1].text
    assert (audit.worst_rows[0].event, names(audit)) == ("transplant", [])
    assert "a   transplant  3" in as_text(audit)


@pytest.mark.slow
def test_exchanged_events_get_a_lead_and_no_name():
    audit = audited(right().replace({"death": "transplant", "transplant": "death"}))
    assert (audit.verdict, names(audit)) == ("fail", [])
    assert "exchanging the names death and transplant" in audit.notes[1]


@pytest.mark.slow
def test_other_slips_among_the_events_get_their_own_lead():
    table = right()
    of_any = table.assign(risk=table.groupby(["id", "horizon"])["risk"].transform("sum"))
    assert "the risk of any event" in audited(of_any).notes[1]
    faster = {**TRANSPLANT, "baseline": {**TRANSPLANT["baseline"], "rate": 0.09}}
    table = jointrisk.predict(model_of("poisson", DEATH, faster), COUNTS, landmark=3, horizon=2)
    assert "a wrong level of the hazard of transplant" in audited(table).notes[1]


def test_a_sampler_is_judged_by_the_spread_of_each_incidence():
    table = sampled(20_000)
    audit = audited(table)
    assert audit.verdict == "pass"
    assert [row.se for row in audit.rows] == pytest.approx(table["se"].tolist(), rel=0.1)


def test_the_classic_mistake_is_named_under_noise_and_from_one_event():
    table = sampled(2000, alone).query("event == 'death'")
    assert names(audited(table, partial=True))[0] == "competing_events_ignored"


@pytest.mark.parametrize("name", [name for name in WITH_COMPETING if not MISTAKES[name].search])
def test_each_mistake_gives_the_risks_of_its_separate_implementation(name):
    patients = COUNTS.query("id == 'b'")
    expected = table_of(WRONG[name], patients=patients)["risk"].to_numpy()
    found = MISTAKES[name].risks(question_of(COMPETING, patients)).ravel()
    assert found == pytest.approx(expected, rel=3e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_COMPETING)
def test_each_mistake_is_named_first_with_competing_events_and_counts(name):
    audit = audited(results(WRONG[name], COMPETING, COUNTS, (2, 3, 4), HORIZONS))
    assert (audit.verdict, names(audit)[0]) == ("fail", name)
    assert audit.diagnoses[0].share_left < 0.02


@pytest.mark.slow
def test_a_coarse_grid_is_named_with_a_binary_marker_but_not_tried_with_competing_events():
    table = table_of(WRONG["coarse_time_grid"], ONE_EVENT, BINARY)
    assert names(jointrisk.audit(ONE_EVENT, BINARY, table, confirm=1)) == ["coarse_time_grid"]
    assert not MISTAKES["coarse_time_grid"].applies(question_of(COMPETING, COUNTS))


@pytest.mark.parametrize("landmark", [0, 3])
@pytest.mark.parametrize(
    ("family", "patients"),
    [("bernoulli", BINARY), ("poisson", COUNTS), ("poisson", COUNTS.eval("y = 20 * y"))],
    ids=["binary", "counts", "large counts"],
)
def test_without_a_mistake_the_mistakes_grid_gives_the_engines_risks(family, patients, landmark):
    model = deepcopy(model_of(family, DEATH, TRANSPLANT))
    model["markers"][0]["random"] = ["intercept", "time"]
    model["random_covariance"] = [[0.9, 0.03], [0.03, 0.02]]
    question = question_of(model, patients.query("id in ['a', 'c']"), landmark)
    assert question.each(Subject.right) == pytest.approx(question.right, rel=1e-4)
