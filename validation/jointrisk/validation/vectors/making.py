"""Make the shipped vectors: `python -m jointrisk.validation.vectors.making`.

Answers already in the file are kept, so a run after the catalogue grows computes only what is new.
Without the file, everything is computed. It refuses to change or drop a published question.
"""

import json
from collections.abc import Iterator
from decimal import Context, Decimal
from typing import Any

from jointrisk.errors import InputError
from jointrisk.model import load_model
from jointrisk.validation.mistakes import MISTAKES
from jointrisk.validation.vectors.answering import Numeric, Reference, answer
from jointrisk.validation.vectors.catalogue.cases import Case, cases
from jointrisk.validation.vectors.catalogue.models import MODELS
from jointrisk.validation.vectors.catalogue.refusals import REFUSALS, Refusal
from jointrisk.validation.vectors.catalogue.tables import PATIENTS, POINTS
from jointrisk.validation.vectors.features import FEATURES, HARD_CASES, features_of
from jointrisk.validation.vectors.flags import FLAGS, difficulty_of, visible_flags
from jointrisk.validation.vectors.mistaken import mistaken_risks
from jointrisk.validation.vectors.questions import (
    EVERY_LAYER,
    LAYER_OF,
    REFUSAL,
    Question,
    spelt_out,
)
from jointrisk.validation.vectors.records import SHIPPED, TABLES, Asked, Vector, VectorSet, shipped

VERSION = 2

_ROUGHLY = Numeric(1e-9)


def proved(question: Question, digits: int) -> dict[str, str]:
    """Return a vector's `expected`, `error` and `scale`."""
    found = answer(question, Reference(digits))
    if not found.reached:
        raise ArithmeticError(f"the reference did not reach {digits} digits for {question}")
    scale = Context(prec=4).normalize(_scale(question, found.value))
    numbers = {"expected": found.value, "error": found.error, "scale": scale}
    return {name: f"{number:e}" if number else "0" for name, number in numbers.items()}


def _scale(question: Question, value: Decimal) -> Decimal:
    """The size of a value, or of its neighbours where it can be 0 by cancellation."""

    def beside(**changes: Any) -> Decimal:
        return abs(answer(question | changes, _ROUGHLY).value)

    def sd(effect: int) -> Decimal:
        """An effect that cannot vary takes the scale of the first."""
        variance = beside(quantity="posterior_covariance", row=effect, column=effect)
        return variance.sqrt() or sd(1)

    match question["quantity"]:
        case "basis":
            return max(abs(value), Decimal(1))
        case "value" | "slope" | "integral":
            return max(abs(value), beside(time=1.0))
        case "survival":
            return value * max(-value.ln(), Decimal(1))
        case "posterior_mean" | "posterior_mode":
            return abs(value) + sd(question["row"])
        case "posterior_covariance":
            return sd(question["row"]) * sd(question["column"])
    return value


def tables() -> VectorSet:
    """Return the set without any vector."""
    return VectorSet.model_validate(
        {
            "version": VERSION,
            "layers": list(EVERY_LAYER),
            "features": FEATURES,
            "flags": FLAGS | {name: mistake.description for name, mistake in MISTAKES.items()},
            "models": {name: spelt_out(load_model(model)) for name, model in MODELS.items()},
            "patients": PATIENTS,
            "points": POINTS,
            "vectors": [],
        }
    )


def _vector(case: Case, question: Question, old: Vector | None) -> Vector:
    features, flags = features_of(question), {*case.flags, *visible_flags(question)}
    difficulty = difficulty_of(flags, features)
    kept = old and old.model_dump(include={"expected", "error", "scale"})
    numbers = kept or proved(question, case.digits)
    # The mistakes' risks carry no error estimate, so they are left off the hard vectors.
    telling = case.asked.quantity == "risk" and difficulty != "hard" and numbers["expected"] != "0"
    mistaken = mistaken_risks(question, float(numbers["expected"])) if telling else {}
    return Vector.model_validate(
        {
            "id": case.id,
            "since": old.since if old else VERSION,
            "layer": LAYER_OF[case.asked.quantity],
            "difficulty": difficulty,
            "question": case.asked,
            "features": sorted(features | ({HARD_CASES} if difficulty == "hard" else set())),
            "flags": [*sorted(flags), *mistaken],
            "mistaken": mistaken,
            **numbers,
        }
    )


def _refusal(refusal: Refusal, twin: Vector, named: dict[str, Any], since: int) -> Vector:
    """Also add the spoilt model or table to `named`."""
    question = refusal.spoilt(VectorSet.model_validate(named).question(twin.question))
    try:
        answer(question, _ROUGHLY)
    except InputError:
        pass
    else:
        raise ValueError(f"our own engine does not refuse {refusal.name}")
    key = str(refusal.place[0])
    if key in TABLES:
        named[TABLES[key]][refusal.name] = question[key]
    changed = {key: refusal.name if key in TABLES else question[key]}
    return Vector(
        id=f"{REFUSAL}.{refusal.name}",
        since=since,
        layer=REFUSAL,
        difficulty="easy",
        question=Asked.model_validate(twin.question.model_dump() | changed),
        expected="refused",
        twin=twin.id,
        features=sorted([*twin.features, REFUSAL]),
        flags=[refusal.flag],
    )


def make(published: VectorSet | None) -> VectorSet:
    old = {vector.id: vector for vector in published.vectors} if published else {}
    empty = tables()
    made = {c.id: _vector(c, empty.question(c.asked), old.get(c.id)) for c in cases()}
    named = empty.model_dump()
    for refusal in REFUSALS:
        before = old.get(f"{REFUSAL}.{refusal.name}")
        vector = _refusal(refusal, made[refusal.twin], named, before.since if before else VERSION)
        made[vector.id] = vector
    by_layer = sorted(made.values(), key=lambda vector: empty.layers.index(vector.layer))
    new = VectorSet.model_validate(named | {"vectors": by_layer})
    if published:
        require_unchanged(published, new)
    return new


def require_unchanged(published: VectorSet, new: VectorSet) -> None:
    questions = {vector.id: new.question(vector.question) for vector in new.vectors}
    for old in published.vectors:
        if questions.get(old.id) != published.question(old.question):
            raise ValueError(f"{old.id} is published, so its question cannot be changed or dropped")


def as_text(vectors: VectorSet) -> str:
    """Write JSON with one line for each model, table and vector, so that additions diff well."""

    def members() -> Iterator[str]:
        for key, value in vectors.model_dump(exclude_defaults=True).items():
            if isinstance(value, dict):
                lines = (f"{json.dumps(name)}:{_compact(each)}" for name, each in value.items())
                yield f'"{key}":{{\n' + ",\n".join(lines) + "\n}"
            elif key == "vectors":
                yield f'"{key}":[\n' + ",\n".join(map(_compact, value)) + "\n]"
            else:
                yield f'"{key}":{_compact(value)}'

    return "{\n" + ",\n".join(members()) + "\n}\n"


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


if __name__ == "__main__":
    text = as_text(make(shipped() if SHIPPED.exists() else None))
    SHIPPED.write_text(text, encoding="utf-8", newline="")
