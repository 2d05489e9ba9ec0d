"""The right calculation for another question."""

from dataclasses import replace

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.subjects import Subject
from jointrisk.validation.mistakes.unit import Mistake, Variant, for_each


def _until_the_horizon(one: Subject) -> Floats:
    ahead = [one.over(one.landmark, end - one.landmark) for end in one.horizons]
    return one.risk_given(one.past, ahead)


def _even_backwards(one: Subject) -> Floats:
    def back_to(end: float) -> Floats:
        between = [one.over(end, one.landmark - end)]
        alive = one.grid(one.over(0.0, min(end, one.landmark)), between)
        lost: Floats = np.exp(alive.log_survival() - at_landmark) * alive.risks(between)
        return lost

    at_landmark = one.grid(one.past, []).log_survival()
    risks: Floats = _until_the_horizon(one) - np.hstack([back_to(end) for end in one.horizons])
    return risks


def _with_every_visit(question: Question) -> Floats:
    cohort = replace(question.cohort, visits=question.all_visits or question.cohort.visits)
    return question.engine.risk(cohort, question.horizons, None).value


def _event_free(question: Question) -> Floats:
    survival: Floats = 1 - question.right.sum(axis=1, keepdims=True)
    return survival.repeat(len(question.model.events), axis=1)


def _has_later_visits(question: Question) -> bool:
    known = question.cohort.visits
    return any(len(v.time) > len(known[m].time) for m, v in (question.all_visits or {}).items())


SURVIVAL_FOR_RISK = Mistake(
    "survival_for_risk",
    "It reports the probability of survival, 1 - risk.",
    (Variant("", lambda question: 1 - question.right), Variant("from all events", _event_free)),
)
HORIZON_AS_TIME = Mistake(
    "horizon_as_time",
    "It reads the horizon as a time since zero, instead of a length of time after the landmark.",
    (
        for_each("0 for a time before the landmark", _until_the_horizon),
        for_each("negative for a time before the landmark", _even_backwards),
        for_each(
            "the hazard integrated from 0 to the horizon",
            lambda one: one.risk_given(one.past, [one.over(0.0, end) for end in one.horizons]),
        ),
    ),
    applies=lambda question: bool(question.cohort.landmark.any()),
)
FUTURE_VISITS = Mistake(
    "future_visits",
    "It uses measurements taken after the landmark.",
    (Variant("", _with_every_visit),),
    applies=_has_later_visits,
)
