"""The shipped vectors, and a set of right answers to spoil."""

from decimal import Decimal

from jointrisk.validation.vectors.records import shipped

VECTORS = {vector.id: vector for vector in shipped().vectors}
RISK = "value.risk.1"


def question_of(vector):
    return shipped().question(vector.question)


def right_answers():
    return {id_: vector.expected for id_, vector in VECTORS.items()}


def off_by(id_, share):
    value, _, scale = VECTORS[id_].truth
    return str(value + Decimal(share) * scale)


def as_text(answers, delimiter=","):
    return "".join(f"{a}{delimiter}{b}\n" for a, b in [("id", "answer"), *answers.items()])


def outcomes(report):
    """Return the outcome of each check that did not pass."""
    return {check.id: check.outcome for check in report.checks if check.outcome != "pass"}
