"""Generated questions that any sound implementation should get right."""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from hypothesis import strategies as st

from jointrisk.model import load_model
from jointrisk.model.parts import Family
from jointrisk.validation.generated.features import KINDS
from jointrisk.validation.generated.ranges import TAME, Ranges
from jointrisk.validation.generated.scenario import Scenario
from jointrisk.validation.generated.strategies import scenarios_within
from jointrisk.validation.vectors.answering import Numeric, risk_arguments
from jointrisk.validation.vectors.questions import LAYERS, Question, spelt_out

MOST_SPREAD = 2.5
"""Of the log hazard: its SD over b given the history."""
HAZARDS = 1e-7, 5.0
_TIMES = np.linspace(0, 1, 13)[1:]


def tame_questions(unsupported: Collection[str]) -> st.SearchStrategy[Question] | None:
    """Return questions about a risk, or None if the supported features allow none."""
    quantities = [quantity for quantity in LAYERS["risk"] if quantity not in unsupported]
    if not quantities or all(f"baseline_{kind}" in unsupported for kind in KINDS["baseline"]):
        return None
    scenarios = _scenarios(TAME, set(unsupported))
    families = [each for each in get_args(Family) if f"family_{each}" not in unsupported]
    most_rivals = 0 if "competing_events" in unsupported else 2
    if most_rivals or len(families) > 1:
        # These shrink towards one event and Gaussian markers. With more effects, the reference
        # might not confirm a disagreement.
        rivals, family = st.integers(0, most_rivals), st.sampled_from(families)
        wide = replace(TAME, competing_events=rivals, family=family)
        scenarios |= _scenarios(wide, {*unsupported, "three_effects"})
    # Points are the simpler path through an implementation, so they get the smaller share.
    quantity = st.sampled_from(quantities[:1] * 3 + quantities)
    return st.builds(_question, scenarios, quantity, st.integers(0, most_rivals))


def _scenarios(ranges: Ranges, without: set[str]) -> st.SearchStrategy[Scenario]:
    if {"three_effects", "other_random_terms"} <= without:
        without.add("two_markers")
    return scenarios_within(ranges, 2 if "three_effects" in without else 4, without)


def _question(scenario: Scenario, quantity: str, event: int) -> Question:
    events = scenario.description["events"]
    empty = dict.fromkeys(marker["name"] for marker in scenario.description["markers"])
    visits = [{"time": time, **empty, marker: value} for time, marker, value in scenario.visits]
    question: Question = {
        "quantity": quantity,
        "model": spelt_out(load_model(_shortened(scenario.description))),
        "event": events[event % len(events)]["name"],
        "landmark": scenario.landmark,
        "horizon": scenario.horizons[0],
    }
    if quantity == "risk_over_points":
        points = [{"weight": weight, "effects": effects} for weight, *effects in scenario.points]
        given = ("history", "survival")[len(points) % 2]
        question |= {"points": _shortened(points), "weights_given": given}
        visits = []
    rows = [{"id": "1", **row, **scenario.covariates} for row in visits or [{"time": 0.0, **empty}]]
    return question | {"patients": _shortened(rows)}


def _shortened(data: Any) -> Any:
    """Round to four digits, so that a saved case can be read and typed."""
    return json.loads(json.dumps(data), parse_float=lambda text: float(f"{float(text):.4g}"))


def is_ordinary(question: Question) -> bool:
    """Tame parameters can still give a marker without random effects, or a wild hazard."""
    model = load_model(question["model"])
    if not all(marker.random for marker in model.markers):
        return False
    engine, (cohort, _, points) = Numeric(1e-3)(model), risk_arguments(question, model)
    times = _TIMES * (question["landmark"] + question["horizon"])
    history = engine.posterior(cohort, "history")
    variances, axes = np.linalg.eigh(history.covariance.value[0])
    steps = (axes * np.sqrt(variances.clip(0))).T[:, None]
    with np.errstate(all="ignore"):
        ratios = [engine.hazard_ratio(cohort, step, 0 * step, times).value for step in steps]
        if not np.linalg.norm(np.log(ratios), axis=0).max() <= MOST_SPREAD:
            return False
    centres = points.effects if points else history.mean.value
    hazards = np.array([engine.hazards(cohort, b[None], times).hazard.value for b in centres])
    return bool(((HAZARDS[0] <= hazards) & (hazards <= HAZARDS[1])).all())
