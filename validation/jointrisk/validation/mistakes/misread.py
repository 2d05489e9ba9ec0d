"""The right calculation for another question."""

from dataclasses import replace

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.grids import Grid
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.subjects import Subject
from jointrisk.validation.mistakes.unit import Mistake, Variant, for_each


def _until_the_horizon(one: Subject) -> Floats:
    ahead = [one.over(one.landmark, end - one.landmark) for end in one.horizons]
    return one.risk_given(one.past, ahead)


def _even_backwards(one: Subject) -> Floats:
    def log_survival(time: float) -> float:
        return Grid.around(one.over(0.0, min(time, one.landmark)), []).log_survival()

    backwards = np.array([log_survival(end) for end in one.horizons]) - log_survival(one.landmark)
    risks: Floats = _until_the_horizon(one) - np.expm1(backwards)
    return risks


def _with_every_visit(question: Question) -> Floats:
    cohort = replace(question.cohort, visits=question.all_visits or question.cohort.visits)
    return question.engine.risk(cohort, question.horizons, None).value[:, 0]


def _has_later_visits(question: Question) -> bool:
    known = question.cohort.visits
    return any(len(v.time) > len(known[m].time) for m, v in (question.all_visits or {}).items())


SURVIVAL_FOR_RISK = Mistake(
    "survival_for_risk",
    "It reports the probability of survival, 1 - risk.",
    (Variant("", lambda question: 1 - question.right[:, 0]),),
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
