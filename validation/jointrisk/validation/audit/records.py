"""What an audit found, as plain frozen data that JSON can hold."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import TypeAdapter

from jointrisk.validation.verdict import Verdict

FaultKind = Literal["missing", "repeated", "not a number", "out of range"]


@dataclass(frozen=True)
class Criteria:
    """What the results are held to."""

    rtol: float
    atol: float
    monte_carlo: bool
    """The next four apply only if this is true."""
    margin: float
    """A pass rules out an absolute error beyond this in any row."""
    se_factor: float
    """How many times too small a standard error may be."""
    false_alarm_rate: float
    degrees_of_freedom: int | None
    """Of standard errors that come from repeated runs."""
    parameter_draws: int = 0
    """The right risk is the mean over so many draws of the parameters; 0 holds them fixed."""
    sample_size: int | None = None
    """How many simulated risks each result averages, if its standard error is worked out so."""
    sample_size_assumed: bool = False
    """Nothing passes on an assumption."""


@dataclass(frozen=True, slots=True)
class Value:
    """One engine's risk, with an absolute error that only the reference proves."""

    value: float
    error: float


@dataclass(frozen=True, slots=True)
class Row:
    """A reported risk, or the mean of its runs, beside the engines' values."""

    id: str
    event: str
    landmark: float
    horizon: float
    place: str
    risk: float
    rounding: float
    """How far printing may have moved the risk."""
    se: float
    """As it is used, before `se_factor`; 0 for deterministic results."""
    numeric: Value
    reference: Value | None
    se_of_draws: float = 0.0
    """The part of `se` that is the noise of the mean over the parameters' draws itself."""

    @property
    def engines_disagree(self) -> bool:
        return self.reference is not None and (
            abs(self.reference.value - self.numeric.value)
            > self.reference.error + self.numeric.error
        )

    @property
    def evidence(self) -> Value:
        """What the row is judged against."""
        return self.reference or self.numeric

    @property
    def expected(self) -> Value:
        """The value with the most digits, unless the reference contradicts it."""
        sharper = self.numeric.error < self.evidence.error and not self.engines_disagree
        return self.numeric if sharper else self.evidence


@dataclass(frozen=True, slots=True)
class Fault:
    """A row that fails whatever the right risk is."""

    kind: FaultKind
    id: str
    landmark: float | None
    horizon: float | None
    """Both are None for a patient without any row."""
    place: str
    event: str | None = None
    """None unless it concerns one of several events."""


@dataclass(frozen=True)
class Finding:
    """One criterion, and how the results fared."""

    name: str
    verdict: Verdict
    text: str


@dataclass(frozen=True)
class Accuracy:
    """Correct digits are -log10 of the relative error, as far as the engines can tell."""

    fewest_digits: float
    median_digits: float
    largest_error: float


@dataclass(frozen=True)
class Crossing:
    """The patients whom some row puts on the wrong side. A risk at the threshold is above it."""

    threshold: float
    patients: int
    wrongly_above: tuple[str, ...]
    wrongly_below: tuple[str, ...]


@dataclass(frozen=True)
class Diagnosis:
    name: str
    rank: int
    """Shared by mistakes that these results cannot tell apart."""
    description: str
    variant: str
    share_left: float
    """Of the discrepancy, as the ratio of two weighted root mean squares."""
    largest_left: float
    """The largest absolute difference between the results and this mistake's."""
    evidence: str


@dataclass(frozen=True)
class Audit:
    """The results of `jointrisk.audit`. `judge(criteria, rows, faults)` recomputes the findings."""

    verdict: Verdict
    findings: tuple[Finding, ...]
    diagnoses: tuple[Diagnosis, ...]
    notes: tuple[str, ...]
    criteria: Criteria
    accuracy: Accuracy | None
    """None if no row could be compared."""
    draws_needed: int | None
    """For each risk, to settle an inconclusive Monte Carlo verdict."""
    crossings: tuple[Crossing, ...]
    worst_rows: tuple[Row, ...]
    faults: tuple[Fault, ...]
    rows: tuple[Row, ...]
    crash: str = ""
    """What jointrisk itself raised. There are then no rows."""

    def __repr__(self) -> str:
        names = [diagnosis.name for diagnosis in self.diagnoses]
        return f"Audit(verdict={self.verdict!r}, diagnoses={names}, {len(self.rows)} rows)"

    def to_json(self) -> str:
        return TypeAdapter(type(self)).dump_json(self, indent=2, ensure_ascii=True).decode()

    @classmethod
    def from_json(cls, text: str) -> Self:
        return TypeAdapter(cls).validate_json(text)
