"""The vectors as the files that users get: JSON with its schema, and flat CSV."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from jointrisk.validation.vectors.folders import as_csv
from jointrisk.validation.vectors.records import SHIPPED, Vector, shipped, vectors_schema


def exported_files() -> dict[str, str]:
    vectors = shipped()
    most_effects = max(len(vector.question.effects or ()) for vector in vectors.vectors)
    return {
        "README.md": SHIPPED.with_name("README.md").read_text(encoding="utf-8"),
        "vectors.json": SHIPPED.read_text(encoding="utf-8"),
        "vectors.schema.json": json.dumps(vectors_schema(), indent=2) + "\n",
        "vectors.csv": as_csv(_flat(vector, most_effects) for vector in vectors.vectors),
        "models.csv": as_csv(
            {"model": name, "key": key, "value": value}
            for name, model in vectors.models.items()
            for key, value in _leaves(model)
        ),
        "patients.csv": as_csv(
            {"patients": name, **row} for name, rows in vectors.patients.items() for row in rows
        ),
        "points.csv": as_csv(
            {"points": name, "weight": point.weight, **_numbered(point.effects)}
            for name, points in vectors.points.items()
            for point in points
        ),
        "flags.csv": as_csv(
            {"kind": kind, "name": name, "meaning": meaning}
            for kind, meanings in (("flag", vectors.flags), ("feature", vectors.features))
            for name, meaning in meanings.items()
        ),
    }


def _numbered(effects: Sequence[float | None]) -> dict[str, float | None]:
    return {f"b{index + 1}": effect for index, effect in enumerate(effects)}


def _flat(vector: Vector, most_effects: int) -> dict[str, Any]:
    effects = vector.question.effects or []
    return {
        **vector.model_dump(include={"id", "since", "layer", "difficulty"}),
        **vector.question.model_dump(exclude={"effects"}),
        **_numbered([*effects, *[None] * (most_effects - len(effects))]),
        **vector.model_dump(include={"expected", "error", "scale", "twin"}),
        "features": " ".join(vector.features),
        "flags": " ".join(vector.flags),
    }


def _leaves(node: Any, *path: str) -> Iterator[tuple[str, Any]]:
    """Yield each value with its keys and positions, counted from 1, joined by dots."""
    if not isinstance(node, dict | list):
        yield ".".join(path), node
        return
    for step, child in node.items() if isinstance(node, dict) else enumerate(node, start=1):
        yield from _leaves(child, *path, str(step))
