"""What a validation run found, as plain frozen data. Ids are permanent; numbers are text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

Verdict = Literal["pass", "fail", "undecided"]
Outcome = Literal["proved", "refuted", "undecided"]


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    evidence: str
    """The argument, the counterexample, or what could not be settled."""


@dataclass(frozen=True)
class SymbolicResult:
    """It passes when the statement is proved and its deliberately wrong twin is refuted."""

    id: str
    verdict: Verdict
    statement: str
    scope: str
    """What was held fixed; empty when nothing was."""
    decision: Decision
    twin: str
    twin_decision: Decision


@dataclass(frozen=True)
class Value:
    """One source's answer: from the "reference", the "numeric" engine, or "independent" of both."""

    source: str
    value: str
    error: str
    status: str


@dataclass(frozen=True)
class Replayed:
    """What a text's arithmetic makes of one engine's values."""

    source: str
    figure: str
    """With the text's own rounding."""
    unrounded: Value | None
    """Without any rounding; None where the text shows no arithmetic."""


@dataclass(frozen=True)
class Printed:
    """A figure as a text prints it, and how it arises."""

    figure: str
    replayed: str
    """What the text's own rounding makes of the reference's values."""
    correctly_rounded: str
    remarks: tuple[str, ...]
    """Where the figure departs from the exact value, or from the arithmetic shown beside it."""
    replays: tuple[Replayed, ...]


@dataclass(frozen=True)
class NumberResult:
    id: str
    verdict: Verdict
    quantity: str
    values: tuple[Value, ...]
    """The reference's comes first."""
    problems: tuple[str, ...]


@dataclass(frozen=True)
class FigureResult(NumberResult):
    printed: Printed


@dataclass(frozen=True)
class ExampleResult:
    id: str
    origin: Literal["source", "ours"]
    title: str
    setting: str
    numbers: tuple[FigureResult | NumberResult, ...]


@dataclass(frozen=True)
class Validation:
    """The results of `jointrisk.validate`."""

    symbolic: tuple[SymbolicResult, ...]
    examples: tuple[ExampleResult, ...]

    @property
    def checks(self) -> tuple[SymbolicResult | NumberResult, ...]:
        return (*self.symbolic, *(n for example in self.examples for n in example.numbers))

    @property
    def counts(self) -> dict[Verdict, int]:
        return count_verdicts(self.checks)

    @property
    def verdict(self) -> Verdict:
        """A failure outranks an undecided check, and a run without checks is no pass."""
        counts = self.counts
        if counts["fail"]:
            return "fail"
        return "undecided" if counts["undecided"] or not counts["pass"] else "pass"


def count_verdicts(checks: Iterable[SymbolicResult | NumberResult]) -> dict[Verdict, int]:
    verdicts = [check.verdict for check in checks]
    return {verdict: verdicts.count(verdict) for verdict in get_args(Verdict)}


CRASHED = "raised "


def crash(error: Exception) -> str:
    """Describe an exception, which fails its own check and lets the others run."""
    return f"{CRASHED}{type(error).__name__}: {error}"
