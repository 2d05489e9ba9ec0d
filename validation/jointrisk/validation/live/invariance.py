"""Checks that need no reference: one risk, asked for in two ways, must be the same."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import chain, zip_longest

from jointrisk.validation.live.peer import Peer
from jointrisk.validation.live.restating import from_covariate_origin, in_marker_unit, in_time_unit
from jointrisk.validation.vectors.criteria import Criteria
from jointrisk.validation.vectors.questions import Question, patient_ids
from jointrisk.validation.vectors.records import Vector, shipped
from jointrisk.validation.vectors.replies import Reply
from jointrisk.validation.vectors.report import Check
from jointrisk.validation.vectors.scoring import shown

COMPANY = {"10": "steady", "2": "one_visit", "007": "untidy", "7": "rising"}
"""Ids that are mixed up if they are sorted, or read as numbers."""


@dataclass(frozen=True)
class Invariance:
    name: str
    change: str
    restate: Callable[[Question], Question]
    applies_to: str = "risk"
    """A feature of the vectors that it starts from."""
    needs: tuple[str, ...] = ()
    suits: Callable[[Question], bool] = lambda _: True


def _reordered(question: Question) -> Question:
    rows = question["patients"]
    return question | {"patients": rows[1::2] + rows[::2][::-1]}


def _in_family(value: float | None, family: str) -> float | None:
    if value is None or family == "gaussian":
        return value
    return round(abs(value)) % 2 if family == "bernoulli" else round(abs(value))


def _in_company(question: Question) -> Question:
    """Put the patient third of five, with everyone's rows interleaved."""
    families = {marker["name"]: marker["family"] for marker in question["model"]["markers"]}
    tables = [
        [
            row | {"id": id_} | {key: _in_family(row[key], each) for key, each in families.items()}
            for row in shipped().patients[name]
        ]
        for id_, name in COMPANY.items()
    ]
    tables.insert(2, question["patients"])
    return question | {"patients": list(filter(None, chain(*zip_longest(*tables))))}


INVARIANCES = (
    Invariance(
        "covariate_origin",
        "with age counted from 50",
        partial(from_covariate_origin, name="age", origin=50),
        applies_to="covariate_number",
    ),
    Invariance(
        "marker_unit",
        "with y multiplied by 17.1",
        partial(in_marker_unit, factor=17.1),
        suits=lambda question: question["model"]["markers"][0]["family"] == "gaussian",
    ),
    Invariance("time_unit", "with time in days", partial(in_time_unit, factor=365.25)),
    Invariance("row_order", "with the rows shuffled", _reordered),
    Invariance(
        "batch_company", "among four other patients", _in_company, needs=("several_patients",)
    ),
)


def starting_points(invariance: Invariance, vectors: Iterable[Vector]) -> Iterator[Vector]:
    """Yield each model's first risk vector, if it is not hard and its time is in years."""
    for vector in vectors:
        ordinary = vector.difficulty != "hard" and "time_in_days" not in vector.flags
        first = vector.id.endswith(".risk.1") and invariance.applies_to in vector.features
        if ordinary and first and invariance.suits(shipped().question(vector.question)):
            yield vector


def check_invariances(
    peer: Peer, vectors: Sequence[Vector], replies: Mapping[str, Reply], criteria: Criteria
) -> list[Check]:
    """Compare with the implementation's own replies to the vectors, and never with the truth."""
    return [
        _check(invariance, vector, replies[vector.id], peer, criteria)
        for invariance in INVARIANCES
        for vector in starting_points(invariance, vectors)
    ]


def _check(
    invariance: Invariance, vector: Vector, before: Reply, peer: Peer, criteria: Criteria
) -> Check:
    check = partial(Check, f"invariance.{invariance.name}.{vector.question.model}", "invariance")
    if before.kind == "unsupported":
        return check("unsupported", before.detail)
    if before.kind != "answered" or not before.values[0].is_finite():
        return check("not_asked", f"{vector.id} got no number to compare with")
    original = shipped().question(vector.question)
    restated = invariance.restate(original)
    after = peer.ask(restated, [*vector.features, *invariance.needs])
    if after.kind != "answered":
        return check(after.kind, f"{vector.id} {invariance.change}: {after.detail}")
    (first,), (patient,) = before.values, patient_ids(original)
    second = after.values[patient_ids(restated).index(patient)]
    # Each of the two may be off by the tolerance.
    judged = criteria.doubled().judge(second, first, Decimal(0), first.copy_abs(), False)
    detail = f"{vector.id} gave {shown(first)}, but {shown(second)} {invariance.change}"
    return check(judged.outcome, "" if judged.outcome == "pass" else detail, shown(second))
