"""The outcome of each check on another implementation, and the verdict on them all."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from jointrisk.validation.vectors.criteria import Criteria
from jointrisk.validation.vectors.questions import LAYERS, REFUSAL
from jointrisk.validation.vectors.records import Vector
from jointrisk.validation.vectors.replies import NoNumber
from jointrisk.validation.verdict import Verdict

Outcome = Literal["pass", "wrong", "accepted", "undecided", NoNumber]
Standing = Literal["passed", "failed", "unsupported", "undecided"]

STANDINGS: tuple[Standing, ...] = ("passed", "failed", "unsupported", "undecided")

_NOT_FAILED: dict[Outcome, Standing] = {
    "pass": "passed",
    "unsupported": "unsupported",
    "undecided": "undecided",
    "not_asked": "undecided",
}


@dataclass(frozen=True)
class Check:
    id: str
    group: str
    """A layer of the vectors, or "start", "invariance" or "search"."""
    outcome: Outcome
    detail: str = ""
    answer: str | None = None
    digits: float | None = None
    """Correct digits, or None where there is no number or it is exact."""
    vector: Vector | None = field(default=None, repr=False)

    @property
    def standing(self) -> Standing:
        return _NOT_FAILED.get(self.outcome, "failed")


def count(checks: Iterable[Check]) -> dict[Standing, int]:
    counts = Counter(check.standing for check in checks)
    return {standing: counts[standing] for standing in STANDINGS}


@dataclass(frozen=True)
class Allowance:
    """What a user's CI puts up with. It changes no outcome and no verdict."""

    unsupported: bool = False
    known_failures: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Report:
    version: int
    """Of the vectors."""
    criteria: Criteria
    allowance: Allowance
    checks: tuple[Check, ...] = field(repr=False)
    saved_case: Path | None = None

    @property
    def counts(self) -> dict[Standing, int]:
        return count(self.checks)

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.standing == "failed"]

    @property
    def verdict(self) -> Verdict:
        if self.failures:
            return "fail"
        return "pass" if 0 < self.counts["passed"] == len(self.checks) else "inconclusive"

    @property
    def first_wrong_layer(self) -> str | None:
        """A missing answer fails, but says nothing about where the mathematics goes wrong."""
        wrong = {check.group for check in self.failures if check.outcome != "missing"}
        return next((layer for layer in (*LAYERS, REFUSAL) if layer in wrong), None)

    @property
    def surprises(self) -> set[str]:
        """The failures that are not listed as known, and the listed ids that did not fail."""
        return {check.id for check in self.failures} ^ self.allowance.known_failures

    @property
    def acceptable(self) -> bool:
        """Whether CI should go on. No allowance covers a run in which no risk was right."""
        return (
            not self.surprises
            and not self.counts["undecided"]
            and (self.allowance.unsupported or not self.counts["unsupported"])
            and any(c.group == "risk" and c.outcome == "pass" for c in self.checks)
        )

    def groups(self) -> dict[str, list[Check]]:
        grouped: dict[str, list[Check]] = {}
        for check in self.checks:
            grouped.setdefault(check.group, []).append(check)
        return grouped
