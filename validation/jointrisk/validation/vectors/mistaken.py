"""What each named mistake would answer to a vector."""

import math

import pandas as pd

from jointrisk.model import load_model
from jointrisk.tables import read_patients
from jointrisk.validation import mistakes
from jointrisk.validation.vectors.answering import position
from jointrisk.validation.vectors.questions import Question

CAUGHT = 1e-3
"""A vector is flagged with a mistake that moves its risk by more than this share."""


def mistaken_risks(question: Question, truth: float) -> dict[str, list[float]]:
    """Return, for each mistake that the question catches, the wrong risks of its variants."""
    model = load_model(question["model"])
    everyone = read_patients(model, pd.DataFrame(question["patients"]), math.inf)
    asked = mistakes.Question.of(model, everyone, question["landmark"], question["horizon"])
    event, found = position(model.events, question["event"]), {}
    for name, mistake in mistakes.MISTAKES.items():
        if mistake.applies(asked):
            risks = [float(f"{each.risks(asked)[0, event, 0]:.6g}") for each in mistake.variants]
            wrong = [risk for risk in risks if abs(risk - truth) > CAUGHT * truth]
            if risks[0] in wrong:
                found[name] = list(dict.fromkeys(wrong))
    return found
