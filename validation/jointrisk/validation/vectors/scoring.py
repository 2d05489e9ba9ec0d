"""From the replies to the vectors to the outcome of each."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from functools import partial

from jointrisk.validation.vectors.criteria import Criteria
from jointrisk.validation.vectors.records import Vector
from jointrisk.validation.vectors.replies import Reply
from jointrisk.validation.vectors.report import Check

NO_REPLY = Reply("missing", "it has no answer; if it is out of scope, answer `unsupported`")


def declared_unsupported(needed: Collection[str], unsupported: Collection[str]) -> Reply | None:
    lacking = sorted(feature for feature in needed if feature in unsupported)
    return Reply("unsupported", f"needs {', '.join(lacking)}") if lacking else None


def score(
    vectors: Sequence[Vector], replies: Mapping[str, Reply], criteria: Criteria
) -> list[Check]:
    def reply_to(id_: str | None) -> Reply:
        return replies.get(id_ or "", NO_REPLY)

    return [
        _refusal(vector, reply_to(vector.id), reply_to(vector.twin))
        if vector.twin
        else _number(vector, reply_to(vector.id), criteria)
        for vector in vectors
    ]


def shown(number: Decimal) -> str:
    """Enough of a number to see a difference in float64."""
    return f"{number:.17g}"


def _number(vector: Vector, reply: Reply, criteria: Criteria) -> Check:
    check = partial(Check, vector.id, vector.layer, vector=vector)
    if reply.kind != "answered":
        return check(reply.kind, reply.detail)
    (answer,), (truth, error, scale) = reply.values, vector.truth
    judged = criteria.judge(answer, truth, error, scale, vector.layer in ("survival", "risk"))
    detail = judged.remark and f"gave {shown(answer)} for {shown(truth)}: {judged.remark}"
    return check(judged.outcome, detail, shown(answer), judged.digits)


def _refusal(vector: Vector, reply: Reply, to_twin: Reply) -> Check:
    """To refuse counts only if it is for the fault, so the twin must have got a number."""
    check = partial(Check, vector.id, vector.layer, vector=vector)
    if reply.kind == "answered":
        answer = shown(reply.values[0])
        return check("accepted", f"gave {answer} for input that must be refused", answer)
    if reply.kind != "refused":
        return check(reply.kind, reply.detail)
    if to_twin.kind == "answered" and to_twin.values[0].is_finite():
        return check("pass")
    detail = f"it gave no number for {vector.twin} either, which is valid"
    return check("unsupported" if to_twin.kind == "unsupported" else "undecided", detail)
