"""Survival to the landmark, left out or taken to the wrong time."""

from functools import partial

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.subjects import Subject
from jointrisk.validation.mistakes.unit import Mistake, for_each


def _undivided(one: Subject, *, updated: bool, from_zero: bool) -> Floats:
    """Weights that are already updated meet the survival to the landmark a second time."""
    before = one.grid(one.past.times(updated), [one.past])
    after = one.grid(one.past.times(1 + updated), one.ahead)
    risks: Floats = np.exp(after.log_survival() - before.log_survival()) * after.risks(one.ahead)
    if from_zero:
        risks += before.risks([one.past])
    return risks


def _from_last_visit(one: Subject, lengths: Floats) -> Floats:
    ahead = [one.over(one.last_visit, length) for length in lengths]
    return one.risk_given(one.over(0.0, one.last_visit), ahead)


def _to_the_same_end(one: Subject) -> Floats:
    return _from_last_visit(one, one.landmark - one.last_visit + one.horizons)


def _within_the_window(one: Subject) -> Floats:
    early = _from_last_visit(one, np.array([one.landmark - one.last_visit])).sum()
    risks: Floats = (1 - early) * one.right()
    return risks


NO_LANDMARK_UPDATE = Mistake(
    "no_landmark_update",
    "It averages over b given the marker history alone, and not given survival to the landmark.",
    (for_each("", lambda one: one.risk_given(one.past.times(0))),),
)
UNCONDITIONAL_RISK = Mistake(
    "unconditional_risk",
    "It does not divide by survival to the landmark.",
    tuple(
        for_each(
            f"{'1' if from_zero else 'S(s)'} - S(s + horizon), over b given the history"
            f"{' and survival' if updated else ' alone'}",
            partial(_undivided, updated=updated, from_zero=from_zero),
        )
        for from_zero in (False, True)
        for updated in (False, True)
    ),
)
LANDMARK_AT_LAST_VISIT = Mistake(
    "landmark_at_last_visit",
    "It conditions on survival to the last visit only, instead of to the landmark.",
    (
        for_each("the risk from the last visit to landmark + horizon", _to_the_same_end),
        for_each(
            "the horizon counted from the last visit",
            lambda one: _from_last_visit(one, one.horizons),
        ),
        for_each(
            "only the weights of b stop at the last visit",
            lambda one: one.risk_given(one.over(0.0, one.last_visit)),
        ),
        for_each("S(s) - S(s + horizon) over survival to the last visit", _within_the_window),
    ),
    applies=lambda question: any(one.last_visit < one.landmark for one in question.subjects),
)
