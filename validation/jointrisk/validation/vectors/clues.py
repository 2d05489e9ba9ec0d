"""What the failed vectors say about the cause. Clues are counts, and no verdict rests on them."""

from collections.abc import Sequence
from dataclasses import dataclass

from jointrisk.validation.vectors.records import Vector, shipped
from jointrisk.validation.vectors.report import Check, Report

MOST_CLUES = 3
CLOSE = 0.01
"""An answer matches a mistake that accounts for all but this share of its error."""


@dataclass(frozen=True)
class Clue:
    name: str
    evidence: str
    meaning: str


def shared_traits(report: Report) -> list[Clue]:
    """Return the flags and features that go with failure in the first wrong layer."""
    layer = report.groups().get(report.first_wrong_layer or "", [])
    tried = [
        (_traits(check.vector), check.standing == "failed")
        for check in layer
        if check.vector and check.standing in ("passed", "failed") and check.outcome != "missing"
    ]
    meanings = shipped().features | shipped().flags
    failures = sum(failed for _, failed in tried)
    ranked = []
    for trait in sorted({trait for traits, failed in tried if failed for trait in traits}):
        having = [failed for traits, failed in tried if trait in traits]
        hits, others = sum(having), len(tried) - len(having)
        if others and hits / len(having) >= max(0.5, 2 * (failures - hits) / others):
            evidence = (
                f"{hits} of {len(having)} with it failed, and {failures - hits} of {others} without"
            )
            ranked.append((hits / (len(having) + failures), Clue(trait, evidence, meanings[trait])))
    return _best(ranked)


def matching_mistakes(report: Report) -> list[Clue]:
    """Return the mistakes that give most of the wrong risks, and that most answers fit."""
    tried = [c for c in report.checks if c.vector and c.vector.mistaken and c.answer is not None]
    wrong = [check for check in tried if check.outcome == "wrong"]
    ranked = []
    for name in sorted({name for check in wrong if check.vector for name in check.vector.mistaken}):
        flagged = [check for check in tried if check.vector and name in check.vector.mistaken]
        hits = sum(_matches(check, name) for check in wrong)
        if hits >= 3 and 2 * hits > max(len(wrong), len(flagged)):
            evidence = f"gives {hits} of the {len(wrong)} wrong risks that were compared"
            ranked.append((float(hits), Clue(name, evidence, shipped().flags[name])))
    return _best(ranked)


def _traits(vector: Vector) -> set[str]:
    return {*vector.features, *vector.flags} - vector.mistaken.keys()


def _matches(check: Check, name: str) -> bool:
    assert check.vector
    assert check.answer
    answer, truth = float(check.answer), float(check.vector.expected)
    risks = check.vector.mistaken.get(name, ())
    return any(abs(answer - risk) <= CLOSE * abs(risk - truth) for risk in risks)


def _best(ranked: Sequence[tuple[float, Clue]]) -> list[Clue]:
    """Keep those that score nearly as well as the best."""
    ordered = sorted(ranked, key=lambda pair: -pair[0])[:MOST_CLUES]
    return [clue for merit, clue in ordered if merit >= 0.9 * ordered[0][0]]
