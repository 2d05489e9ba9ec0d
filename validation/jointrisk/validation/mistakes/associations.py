"""One kind of association in the place of another."""

from dataclasses import replace

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.model import AssociationType
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.rewriting import with_associations
from jointrisk.validation.mistakes.subjects import Subject
from jointrisk.validation.mistakes.unit import Mistake, Variant


def ahead_only(question: Question, changed: Question) -> Floats:
    """Take the weights of b from the true hazard, and the risk from the changed one."""
    pairs = zip(question.subjects, changed.subjects, strict=True)
    return np.array([wrong.risk_given(right.past) for right, wrong in pairs])


def _swap(used: AssociationType, meant: AssociationType, description: str) -> Mistake:
    def swapped(question: Question) -> Question:
        model = with_associations(
            question.model,
            lambda each: each.model_copy(update={"type": used}) if each.type == meant else each,
        )
        return replace(question, model=model)

    return Mistake(
        f"{used}_for_{meant}",
        description,
        (
            Variant("at all times", lambda question: swapped(question).each(Subject.right)),
            Variant(
                "after the landmark only", lambda question: ahead_only(question, swapped(question))
            ),
        ),
        applies=lambda question: any(each.type == meant for each in question.associations),
    )


VALUE_FOR_SLOPE = _swap("value", "slope", "It puts m(t) where the model has the slope m'(t).")
CUMULATIVE_FOR_AVERAGE = _swap(
    "cumulative", "average", "It does not divide the integral of m by t, although the model does."
)
AVERAGE_FOR_CUMULATIVE = _swap(
    "average", "cumulative", "It divides the integral of m by t, although the model does not."
)
