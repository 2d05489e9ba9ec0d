"""Our own engines' answer to a question."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd

from jointrisk.checks import checked_landmark, checked_times, require_baseline_for
from jointrisk.cohort import Cohort, Floats, Points
from jointrisk.engine import OK, Computed, Engine, Posterior
from jointrisk.model import Event, Marker, Model, load_model
from jointrisk.tables import read_covariates, read_effects, read_patients
from jointrisk.tables.effects import effect_names
from jointrisk.validation.vectors.questions import LAYER_OF, Question, spelt_out


@dataclass(frozen=True)
class Answer:
    value: Decimal
    error: Decimal
    reached: bool


@dataclass(frozen=True)
class Numeric:
    rtol: float

    def __call__(self, model: Model) -> Engine:
        from jointrisk.numeric.stratified import numeric_engine

        return numeric_engine(model, self.rtol)


@dataclass(frozen=True)
class Reference:
    digits: int

    @property
    def rtol(self) -> float:
        """The most that one unit of the last digit can be."""
        return 10.0 ** (1 - self.digits)

    def __call__(self, model: Model) -> Engine:
        from jointrisk.reference import ReferenceEngine

        return ReferenceEngine(model, digits=self.digits)


def answer(question: Question, using: Numeric | Reference) -> Answer:
    """Answer a question about one patient, or raise InputError."""
    model, quantity = load_model(question["model"]), question["quantity"]
    match LAYER_OF[quantity]:
        case "basis":
            return answer(_as_trajectory(question, model), using)
        case "risk":
            risks = _engine(using, model).risk(*risk_arguments(question, model))
            return _at(risks, 0, position(model.events, question["event"]), 0)
        case "posterior":
            asked = {key: question[key] for key in ("model", "patients", "landmark", "given")}
            found = getattr(_posterior(using, json.dumps(asked)), quantity.partition("_")[2])
            place = [question[key] - 1 for key in ("row", "column") if key in question]
            return _at(found, 0, *place)
    return _at_known_effects(question, _engine(using, model))


def risk_arguments(question: Question, model: Model) -> tuple[Cohort, Floats, Points | None]:
    """Check a question about a risk, and put it as an engine takes it."""
    patients, landmark = pd.DataFrame(question["patients"]), checked_landmark(question["landmark"])
    horizons = checked_times("horizon", question["horizon"])
    if question["quantity"] == "risk":
        cohort, points = read_patients(model, patients, landmark), None
    else:
        table = read_effects(model, points_frame(question, model))
        points, _ = table.points(question["weights_given"])
        cohort = read_covariates(model, patients, landmark, table)
    from_zero = question.get("weights_given") != "survival"
    require_baseline_for(model, cohort, question["horizon"], from_zero=from_zero)
    return cohort, horizons, points


def points_frame(question: Question, model: Model) -> pd.DataFrame:
    rows = [[point["weight"], *point["effects"]] for point in question["points"]]
    frame = pd.DataFrame(rows, columns=["weight", *effect_names(model)])
    frame.insert(0, "id", question["patients"][0]["id"])
    return frame


@lru_cache(maxsize=8)
def _engine(using: Numeric | Reference, model: Model) -> Engine:
    return using(model)


@lru_cache(maxsize=4)
def _posterior(using: Numeric | Reference, question_json: str) -> Posterior:
    """Kept, since neighbouring vectors ask for its entries one by one."""
    question = json.loads(question_json)
    model = load_model(question["model"])
    cohort = read_patients(model, pd.DataFrame(question["patients"]), question["landmark"])
    return _engine(using, model).posterior(cohort, question["given"])


def _at_known_effects(question: Question, engine: Engine) -> Answer:
    model, quantity = engine.model, question["quantity"]
    cohort = read_covariates(model, pd.DataFrame(question["patients"]), 0.0, None)
    known = np.array([question["effects"]], dtype=float), np.array([question["time"]], dtype=float)
    if LAYER_OF[quantity] == "trajectory":
        marker = position(model.markers, question["marker"])
        return _at(getattr(engine.trajectories(cohort, *known), quantity), 0, marker, 0)
    event = 0 if quantity == "survival" else position(model.events, question["event"])
    return _at(getattr(engine.hazards(cohort, *known), quantity), 0, event, 0)


def position(parts: Sequence[Marker | Event], name: str) -> int:
    return [part.name for part in parts].index(name)


def _as_trajectory(question: Question, model: Model) -> Question:
    """A basis column is the trajectory whose one nonzero coefficient is 1."""
    name, described = question["basis"], spelt_out(model)
    unit = [float(at + 1 == question["column"]) for at in range(model.bases[name].width)]
    marker = {"name": "probe", "sigma": 1, "fixed": {name: unit}, "random": ["intercept"]}
    event = {"name": "none", "baseline": {"type": "constant", "rate": 1}, "associations": []}
    probe = {"covariates": {}, "random_covariance": [[1]], "markers": [marker], "events": [event]}
    return {
        "quantity": "value",
        "model": described | probe,
        "patients": [{"id": "1"}],
        "marker": "probe",
        "effects": [0],
        "time": question["time"],
    }


def _at(computed: Computed, *index: int) -> Answer:
    value, error = (Decimal(str(array[index])) for array in (computed.value, computed.error))
    return Answer(value, error, computed.status[index] == OK)
