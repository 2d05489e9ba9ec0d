"""Competing events treated as if they did not happen."""

from dataclasses import replace

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.subjects import Subject
from jointrisk.validation.mistakes.unit import Mistake, Variant, for_each


def _each_alone(question: Question) -> Floats:
    model = question.model
    models = (model.model_copy(update={"events": (event,)}) for event in model.events)
    return np.hstack([replace(question, model=each).right for each in models])


def _alone_ahead(one: Subject, past_factor: float) -> Floats:
    past = one.past.times(past_factor)
    windows = ([window.of_event(event) for window in one.ahead] for event in range(one.events))
    return np.vstack([one.risk_given(past, ahead) for ahead in windows])


COMPETING_EVENTS_IGNORED = Mistake(
    "competing_events_ignored",
    "It reports 1 - exp(-H) of each event alone, as if no other event could come first.",
    (
        Variant("b given survival from that event alone", _each_alone),
        for_each("b given survival from all events", lambda one: _alone_ahead(one, 1)),
        for_each("b given the history alone", lambda one: _alone_ahead(one, 0)),
    ),
    applies=lambda question: len(question.model.events) > 1,
)
