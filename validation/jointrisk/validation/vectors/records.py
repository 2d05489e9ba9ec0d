"""The vectors file: its structure, its JSON Schema, and the copy that ships with the package."""

from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from jointrisk.errors import OptionError
from jointrisk.validation.vectors.flags import Difficulty
from jointrisk.validation.vectors.questions import (
    EVERY_LAYER,
    LAYER_OF,
    Question,
    Row,
)

SHIPPED = Path(__file__).with_name("data") / "vectors.json"

TABLES = {"model": "models", "patients": "patients", "points": "points"}
"""The arguments that a vector gives by name, and where the name is looked up."""

DecimalText = Annotated[str, Field(pattern=r"^-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?$")]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class Asked(_Record):
    """A question, with its model and tables given by name."""

    quantity: Annotated[str, Field(json_schema_extra={"enum": [*LAYER_OF]})]
    model: str
    patients: str | None = None
    basis: str | None = None
    marker: str | None = None
    event: str | None = None
    effects: list[float] | None = None
    """A known b."""
    time: float | None = None
    landmark: float | None = None
    horizon: float | None = None
    given: Literal["history", "survival"] | None = None
    row: int | None = None
    """A random effect, counted from 1."""
    column: int | None = None
    """A basis column or a second random effect, counted from 1."""
    points: str | None = None
    weights_given: Literal["history", "survival"] | None = None


class Vector(_Record):
    """One question and its answer."""

    id: str
    """Permanent: an id always stands for the same question."""
    since: int
    """The version that added it."""
    layer: Annotated[str, Field(json_schema_extra={"enum": list(EVERY_LAYER)})]
    difficulty: Difficulty
    question: Asked
    expected: DecimalText | Literal["refused"]
    error: DecimalText | None = None
    """A proved bound on the distance from `expected` to the true value."""
    scale: DecimalText | None = None
    """An answer is right if it is within rtol * scale of the true value."""
    twin: str | None = None
    """For a refusal, the vector that is the same without the fault."""
    features: list[str]
    flags: list[str]
    mistaken: dict[str, list[float]] = {}
    """What each named mistake among the flags gives. These values are not proved."""

    @property
    def truth(self) -> tuple[Decimal, Decimal, Decimal]:
        """The expected value, its error and its scale."""
        return Decimal(self.expected), Decimal(self.error or 0), Decimal(self.scale or 0)


class Point(_Record):
    """A value of b, and its weight before normalising."""

    weight: float
    effects: list[float]


class VectorSet(_Record):
    """Test vectors for dynamic predictions from joint models."""

    version: int
    layers: list[str]
    """In the order in which they build on each other."""
    features: dict[str, str]
    flags: dict[str, str]
    models: dict[str, dict[str, Any]]
    """As in a model file, with every default filled in. Some are invalid on purpose."""
    patients: dict[str, list[Row]]
    """One patient each, with a row for each visit. null is a missing value."""
    points: dict[str, list[Point]]
    vectors: list[Vector]

    @property
    def features_used(self) -> set[str]:
        return {feature for vector in self.vectors for feature in vector.features}

    def as_of(self, version: int | None) -> Self:
        """Return the vectors that a version had. None is the latest."""
        if version is None:
            return self
        if version not in range(1, self.version + 1):
            raise OptionError(
                "vectors_version", f"should be from 1 to {self.version}, not {version!r:.60}"
            )
        vectors = [vector for vector in self.vectors if vector.since <= version]
        return self.model_copy(update={"version": int(version), "vectors": vectors})

    def question(self, asked: Asked) -> Question:
        """Return the question with its model and tables in place of their names."""
        question = asked.model_dump(exclude_none=True)
        for key in TABLES.keys() & question:
            question[key] = getattr(self, TABLES[key])[question[key]]
        if "points" in question:
            question["points"] = [point.model_dump() for point in question["points"]]
        return question


@cache
def shipped() -> VectorSet:
    return VectorSet.model_validate_json(SHIPPED.read_bytes())


def vectors_schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | VectorSet.model_json_schema()
