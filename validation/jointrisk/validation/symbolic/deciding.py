"""The one decision procedure that statements and their wrong twins both go through."""

from collections.abc import Iterable

from jointrisk.validation.records import Decision, SymbolicResult, Verdict, crash
from jointrisk.validation.symbolic.claims import Claim, Statement
from jointrisk.validation.symbolic.counterexamples import counterexample
from jointrisk.validation.symbolic.proof import proves

_ATTEMPTS = 20


def decide(claims: Iterable[Claim]) -> Decision:
    """Return "proved" if every claim has a symbolic proof, "refuted" if any is false at a point."""
    identities = signs = unsettled = 0
    for claim in claims:
        # One point comes first: it is cheap, and a false claim can take long to expand.
        found = counterexample(claim, 0)
        if not found and proves(claim):
            identities += claim.relation == "= 0"
            signs += claim.relation != "= 0"
            continue
        later = (counterexample(claim, attempt) for attempt in range(1, _ATTEMPTS))
        if found := found or next(filter(None, later), None):
            return Decision("refuted", found)
        unsettled += 1
    if unsettled:
        return Decision("undecided", f"claims with no proof and no counterexample: {unsettled}")
    if not identities + signs:
        return Decision("undecided", "there was nothing to prove")
    return Decision("proved", f"reductions to zero: {identities}; signs established: {signs}")


def check(statement: Statement) -> SymbolicResult:
    decisions, crashed = [], False
    for wrong in (False, True):
        try:
            decisions.append(decide(statement.claims(wrong)))
        except Exception as error:
            decisions.append(Decision("undecided", crash(error)))
            crashed = True
    decision, twin = decisions
    verdict: Verdict = "pass"
    if crashed or decision.outcome == "refuted" or twin.outcome == "proved":
        verdict = "fail"
    elif "undecided" in (decision.outcome, twin.outcome):
        verdict = "undecided"
    return SymbolicResult(
        statement.id, verdict, statement.text, statement.scope, decision, statement.twin, twin
    )
