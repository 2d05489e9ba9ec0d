"""Deliberately wrong answers, which the criteria must reject."""

import math
from collections.abc import Iterator
from functools import partial

import pandas as pd

from jointrisk.model import load_model
from jointrisk.tables import read_patients, read_results
from jointrisk.validation import mistakes
from jointrisk.validation.audit import Audit, Options, run_audit
from jointrisk.validation.report.properties.conditions import Property, different, same, says
from jointrisk.validation.report.record import Condition
from jointrisk.validation.vectors.answering import Numeric, answer, position
from jointrisk.validation.vectors.mistaken import CAUGHT
from jointrisk.validation.vectors.records import Vector, shipped

_AUDITED = "slope.risk."


def _wrong_risk(name: str, vector: Vector) -> float:
    question = shipped().question(vector.question)
    model = load_model(question["model"])
    everyone = read_patients(model, pd.DataFrame(question["patients"]), math.inf)
    asked = mistakes.Question.of(model, everyone, question["landmark"], question["horizon"])
    event = position(model.events, question["event"])
    return float(mistakes.MISTAKES[name].risks(asked)[0, event, 0])


def _rejected(name: str) -> Iterator[Condition]:
    vector = next(each for each in shipped().vectors if name in each.flags)
    found, right = answer(shipped().question(vector.question), Numeric(1e-12)), vector.truth[0]
    wrong = _wrong_risk(name, vector)
    yield different(f"the mistake on {vector.id}", wrong, right, rtol=CAUGHT / 2)
    yield same(f"the numeric engine on {vector.id}", found.value, right, rtol=CAUGHT / 2)


def _audited(mistake: str | None) -> Audit:
    """Audit the published answers for one model, or a mistake's, as one patient each."""
    vectors = [v for v in shipped().as_of(1).vectors if v.id.startswith(_AUDITED)]
    visits, rows = [], []
    for vector in (each for each in vectors if "no_landmark_update" in each.flags):
        question = shipped().question(vector.question)
        visits += [row | {"id": vector.id} for row in question["patients"]]
        risk = _wrong_risk(mistake, vector) if mistake else float(vector.expected)
        rows.append([vector.id, question["landmark"], question["horizon"], risk])
    model = load_model(shipped().models[vectors[0].question.model])
    everyone = read_patients(model, pd.DataFrame(visits), math.inf)
    results = pd.DataFrame(rows, columns=["id", "landmark", "horizon", "risk"])
    options = Options(1e-6, 0.0, 0.01, 2.5, (), partial=True, confirm=1)
    return run_audit(model, everyone, read_results(model, [results], everyone.ids), options)


def _audit() -> Iterator[Condition]:
    yield says("the verdict on the published risks", _audited(None).verdict, "pass")
    wrong = _audited("no_landmark_update")
    yield says("the verdict on risks without the landmark update", wrong.verdict, "fail")
    named = wrong.diagnoses[0].name if wrong.diagnoses else "nothing"
    yield says("the diagnosis", named, "no_landmark_update")


def properties() -> Iterator[Property]:
    for name, mistake in mistakes.MISTAKES.items():
        yield Property(f"control.{name}", mistake.description, partial(_rejected, name))
    statement = "An audit passes right risks, fails wrong ones, and names their mistake"
    yield Property("control.audit", statement, _audit)
