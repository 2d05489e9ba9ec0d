"""Each check's outcome, from nothing but what a run recorded. No engine is asked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from typing import get_args

from jointrisk.model import as_written
from jointrisk.validation.audit.judging import judge
from jointrisk.validation.audit.records import Audit, FaultKind
from jointrisk.validation.examples.running import problems_with
from jointrisk.validation.records import CRASHED, FigureResult, NumberResult, SymbolicResult, Value
from jointrisk.validation.report.protocol import InstallationCriteria
from jointrisk.validation.report.record import (
    NOT_REACHED,
    REFUSED,
    Condition,
    Outcome,
    PropertyResult,
    Run,
    VectorResult,
)

GROUPS = {
    "audit": "Audited results",
    "symbolic": "Symbolic proofs",
    "printed": "Figures printed in the source text",
    "examples": "Values in our own examples",
    "vectors": "Test vectors, through both engines",
    "behaviour": "Behaviour that every prediction must have",
    "assumption": "Assumptions",
    "diagnostic": "Diagnostics",
    "specification": "Printed formulas",
    "control": "Wrong answers rejected",
}
GRAVEST_FIRST: tuple[Outcome, ...] = ("fail", "inconclusive", "unsupported", "pass", "not run")
WIDE = Context(prec=100, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
"""Without traps, a NaN makes every comparison false."""

_BROKEN = {
    "=": "{} and {} should be equal",
    "≠": "{} and {} should differ",
    "≤": "{} should be at most {}",
    "<": "{} should be below {}",
    "is": "{} should be {}",
}
_AUDIT_TITLES = {
    "missing": ("No row is missing", "Some rows are missing"),
    "repeated": ("No row is repeated", "Some rows are repeated"),
    "not a number": ("Every risk is a finite number", "Some risks are not finite numbers"),
    "out of range": ("Every risk is between 0 and 1", "Some risks are outside [0, 1]"),
    "falling": ("No risk falls as the horizon grows", "Some risks fall as the horizon grows"),
    "total": ("Competing risks sum to at most 1", "Some competing risks sum to more than 1"),
    "tolerance": ("Every risk is within its allowance", "Some risks are out of tolerance"),
    "printed digits": ("The risks have enough digits", "The risks have too few digits"),
    "substance": ("Some risks can show a mistake", "Every risk is 0 or 1, and shows nothing"),
    "noise": ("The differences are within the noise", "The differences exceed Monte Carlo noise"),
    "sample size": ("The number of simulations is known", "The number of simulations is unknown"),
    "margin": ("Errors beyond the margin are ruled out", "Noise could hide too large an error"),
    "engines": ("The engines agree, and decide every row", "The engines leave rows undecided"),
    "confirmed": ("The reference confirms the worst rows", "The reference confirmed no row"),
}
"""Each criterion, and what to call it where it is not met."""


@dataclass(frozen=True)
class Check:
    id: str
    group: str
    title: str
    outcome: Outcome
    remarks: tuple[str, ...] = ()
    """Why it did not pass; in an audit, what was found either way."""
    values: tuple[Value, ...] = ()


def gravest(outcomes: Sequence[Outcome]) -> Outcome:
    return min(outcomes, key=GRAVEST_FIRST.index, default="not run")


def not_passed(checks: Iterable[Check]) -> tuple[Check, ...]:
    """Leave out those that were not run, too."""
    return tuple(check for check in checks if check.outcome not in ("pass", "not run"))


def audit_check_id(finding: str) -> str:
    return f"audit.{finding.replace(' ', '-')}"


def checks_of(run: Run) -> list[Check]:
    evidence = run.evidence
    return [
        *(_of_audit(run.audit, run.criteria.audit.partial) if run.audit else ()),
        *map(_of_statement, evidence.symbolic),
        *(_of_number(number) for example in evidence.examples for number in example.numbers),
        *(_of_vector(vector, run.criteria.installation) for vector in evidence.vectors),
        *map(_of_property, evidence.properties),
    ]


def _of_statement(result: SymbolicResult) -> Check:
    outcomes: list[Outcome] = ["pass"]
    remarks = []
    for label, decision, wanted in (
        ("the statement", result.decision, "proved"),
        (f"its wrong twin ({result.twin})", result.twin_decision, "refuted"),
    ):
        if decision.outcome != wanted:
            still_open = decision.outcome == "undecided" and not _crashed(decision.evidence)
            outcomes.append("inconclusive" if still_open else "fail")
            remarks.append(f"{label} is {decision.outcome}: {decision.evidence}")
    return Check(result.id, "symbolic", result.statement, gravest(outcomes), tuple(remarks))


def _crashed(text: str) -> bool:
    return text.startswith(CRASHED)


def _of_number(number: NumberResult) -> Check:
    printed = number.printed if isinstance(number, FigureResult) else None
    problems = problems_with(number.values, printed) if number.values else number.problems
    outcome: Outcome = "pass" if number.values and not problems else "fail"
    group = "printed" if printed else "examples"
    return Check(number.id, group, number.quantity, outcome, problems, number.values)


def _of_vector(vector: VectorResult, criteria: InstallationCriteria) -> Check:
    judged = [(each.source, *judge_answer(vector, each, criteria)) for each in vector.answers]
    return Check(
        vector.id,
        "vectors",
        f"{vector.layer.replace('_', ' ')}, {vector.difficulty}",
        gravest([outcome for _, outcome, _ in judged]),
        tuple(f"{source}: {remark}" for source, _, remark in judged if remark),
        vector.answers,
    )


def judge_answer(
    vector: VectorResult, answer: Value, criteria: InstallationCriteria
) -> tuple[Outcome, str]:
    """An answer must be close to the published one, and its own stated error must cover the gap."""
    if _crashed(answer.status):
        return "fail", answer.status
    if REFUSED in (vector.expected, answer.status):
        if vector.expected == answer.status:
            return "pass", ""
        return "fail", f"gave {answer.value or 'a refusal'} in place of {vector.expected}"
    with localcontext(WIDE):
        value, error, bound = Decimal(answer.value), Decimal(answer.error), Decimal(vector.bound)
        gap, scale = abs(value - Decimal(vector.expected)), Decimal(vector.scale)
        off = f"gave {value:.17g} for {Decimal(vector.expected):.17g}, which is {gap:.1e} off"
        gave_up = answer.source == "reference" and answer.status == NOT_REACHED
        if gave_up and not gap > error + bound:
            return "unsupported", f"did not reach {criteria.digits} digits within its work limit"
        if not gap <= error + bound:
            return "fail", f"{off}, but it states an error of {error:.1e}"
        if answer.source == "reference":
            if not error <= scale.scaleb(1 - criteria.digits):
                return "fail", f"its bound, {error:.1e}, is too wide for {criteria.digits} digits"
            return "pass", ""
        allowed = as_written(criteria.rtol) * scale
        if gap + bound <= allowed:
            return "pass", ""
        if gap - bound <= allowed:
            return "inconclusive", "the published answer is not known closely enough for this rtol"
        return "fail", f"{off}, where {allowed:.1e} is allowed"


def holds(condition: Condition) -> bool:
    if condition.relation == "is":
        return condition.left == condition.right
    with localcontext(WIDE):
        excess = Decimal(condition.left) - Decimal(condition.right)
        allowance = Decimal(condition.allowance)
        return (
            excess.is_finite()
            and {
                "=": abs(excess) <= allowance,
                "≠": abs(excess) > allowance,
                "≤": excess <= allowance,
                "<": excess < -allowance,
            }[condition.relation]
        )


def _of_property(result: PropertyResult) -> Check:
    remarks = [
        f"{each.what}: {_BROKEN[each.relation].format(each.left, each.right)}"
        for each in result.conditions
        if not holds(each)
    ]
    if result.crash or not result.conditions:
        remarks.append(result.crash or "nothing was compared")
    outcome: Outcome = "fail" if remarks else "pass"
    return Check(result.id, result.id.partition(".")[0], result.statement, outcome, tuple(remarks))


def _of_audit(audit: Audit, partial: bool) -> Iterator[Check]:
    """An audit reports some criteria only when they fail. Here each has its line."""
    _, findings = judge(audit.criteria, audit.rows, audit.faults)
    found: dict[str, tuple[Outcome, str]] = dict.fromkeys(get_args(FaultKind), ("pass", ""))
    if partial:
        found["missing"] = "not run", "Partial results are accepted."
    on_rows = ["falling", *["total"] * (len({row.event for row in audit.rows}) > 1)]
    found |= dict.fromkeys(on_rows, ("pass", ""))
    later = ["noise", "margin"] if audit.criteria.monte_carlo else ["tolerance"]
    found |= dict.fromkeys([*later, "engines", "confirmed"], ("not run", "The noise check failed."))
    if not audit.rows:
        skipped = [*on_rows, *later, "engines", "confirmed"]
        found |= dict.fromkeys(skipped, ("not run", "No row could be compared."))
    elif any(row.reference for row in audit.rows):
        found["confirmed"] = "pass", ""
    else:
        found["confirmed"] = "unsupported", "The verdict rests on the numeric engine alone."
    found |= {finding.name: (finding.verdict, finding.text) for finding in findings}
    if audit.crash:
        found["engines"] = "fail", f"jointrisk {audit.crash}"
    for name, (outcome, text) in found.items():
        met, unmet = _AUDIT_TITLES.get(name, (name, name))
        title = met if outcome in ("pass", "not run") else unmet
        yield Check(audit_check_id(name), "audit", title, outcome, (text,) if text else ())
