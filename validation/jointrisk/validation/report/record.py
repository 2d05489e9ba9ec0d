"""The JSON record of a report: what was run, on what, and what came out. Users store it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from jointrisk.errors import InputError
from jointrisk.files import read_text
from jointrisk.validation.audit.records import Audit
from jointrisk.validation.records import ExampleResult, SymbolicResult, Value
from jointrisk.validation.report.protocol import Protocol, first_problem
from jointrisk.validation.verdict import Verdict

RECORD, FORMAT = "jointrisk verification record", 1
MAX_RECORD_BYTES = 2_000_000_000
REFUSED, NOT_REACHED = "refused", "not reached"

Outcome = Literal["pass", "fail", "inconclusive", "unsupported", "not run"]
Role = Literal["model", "patients", "results", "draws", "protocol", "intended_use"]
Relation = Literal["=", "≠", "≤", "<", "is"]


@dataclass(frozen=True)
class Input:
    role: Role
    name: str | None
    """As it was given. None for a data frame or a model in memory."""
    path: str | None
    """From the record's folder."""
    sha256: str
    size: int
    settings: dict[str, Any]
    """How a table was read, as `TableFile` takes it."""


@dataclass(frozen=True)
class Environment:
    platform: str
    versions: dict[str, str]
    code_sha256: str
    vectors_sha256: str
    seeds: str


@dataclass(frozen=True)
class VectorResult:
    """Both engines' answers to a test vector. There are none if the protocol leaves it out."""

    id: str
    layer: str
    difficulty: str
    expected: str
    bound: str
    scale: str
    answers: tuple[Value, ...]


@dataclass(frozen=True)
class Condition:
    """Two decimals that `allowance` may part, or, with the relation "is", two equal texts."""

    what: str
    left: str
    relation: Relation
    right: str
    allowance: str = "0"


@dataclass(frozen=True)
class PropertyResult:
    id: str
    statement: str
    conditions: tuple[Condition, ...]
    crash: str


@dataclass(frozen=True)
class Evidence:
    """What the checks of the installation measured."""

    symbolic: tuple[SymbolicResult, ...]
    examples: tuple[ExampleResult, ...]
    vectors: tuple[VectorResult, ...]
    properties: tuple[PropertyResult, ...]


@dataclass(frozen=True)
class Requirement:
    id: str
    text: str
    source: str
    checks: tuple[str, ...]
    """Ids, in which * stands for any text."""
    formulas: tuple[str, ...] = ()
    """Keys of the specification."""
    remains: str = ""
    """What no calculation can settle, and is left to the user."""


@dataclass(frozen=True)
class Verdicts:
    installation: Verdict
    audit: Verdict | None
    requirements: dict[str, Outcome]
    checks: dict[str, Outcome]


class Run(BaseModel):
    """All that the verdicts follow from."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")

    date: str
    cpu_seconds: float
    environment: Environment
    inputs: tuple[Input, ...]
    intended_use: str | None
    criteria: Protocol
    model: dict[str, Any] | None
    """The audited one, without its metadata."""
    requirements: tuple[Requirement, ...]
    evidence: Evidence
    audit: Audit | None

    def given(self, role: Role) -> list[Input]:
        return [each for each in self.inputs if each.role == role]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")

    record: Literal["jointrisk verification record"] = "jointrisk verification record"
    format: Literal[1] = 1
    verdict: Verdict
    counts: dict[Outcome, int]
    command: str
    """For people to read. Nothing runs it."""
    verdicts: Verdicts
    run: Run

    def __repr__(self) -> str:
        return f"Record(verdict={self.verdict!r}, counts={self.counts})"

    __str__ = __repr__

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


def is_record(path: Path) -> bool:
    """Look at the start of a file, where a record names itself."""
    with path.open("rb") as file:
        return RECORD.encode() in file.read(100)


def load_record(path: Path) -> Record:
    text = read_text(path, MAX_RECORD_BYTES)
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or fields.get("record") != RECORD:
        raise InputError(f"{path}: is not a whole record; give the .json file beside a report")
    if fields.get("format") != FORMAT:
        raise InputError(
            f"{path}: has format {fields.get('format')!r:.20}, and this release reads {FORMAT}; "
            "upgrade jointrisk"
        )
    try:
        return Record.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error, Record)}") from None
