"""Known mistakes, each as the risks that an implementation with it would give.

    question = Question.of(model, read_patients(model, path, math.inf), landmark=5, horizons=[1, 2])
    MISTAKES["frozen_hazard"].risks(question)  # (patient, event, horizon), like question.right

These risks serve to recognise a mistake. They carry no error estimate, and no verdict rests on
them. To add a mistake, write a `Mistake` and list it here.
"""

from collections.abc import Mapping

from immutabledict import immutabledict

from jointrisk.validation.mistakes import (
    associations,
    coarse_grid,
    competing,
    conditioning,
    held_constant,
    misread,
    summaries,
    wrong_hazard,
)
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.unit import Mistake, Target, Variant

__all__ = ["MISTAKES", "Mistake", "Question", "Target", "Variant"]

MISTAKES: Mapping[str, Mistake] = immutabledict(
    (mistake.name, mistake)
    for mistake in (
        summaries.PLUG_IN_MEAN,
        summaries.PLUG_IN_MODE,
        summaries.MEDIAN_RISK,
        conditioning.NO_LANDMARK_UPDATE,
        conditioning.UNCONDITIONAL_RISK,
        misread.SURVIVAL_FOR_RISK,
        associations.VALUE_FOR_SLOPE,
        associations.CUMULATIVE_FOR_AVERAGE,
        associations.AVERAGE_FOR_CUMULATIVE,
        held_constant.FROZEN_HAZARD,
        held_constant.LAST_VALUE_CARRIED_FORWARD,
        misread.HORIZON_AS_TIME,
        conditioning.LANDMARK_AT_LAST_VISIT,
        misread.FUTURE_VISITS,
        wrong_hazard.LANDMARK_UPDATE_WRONG_HAZARD,
        coarse_grid.COARSE_TIME_GRID,
        competing.COMPETING_EVENTS_IGNORED,
    )
)
