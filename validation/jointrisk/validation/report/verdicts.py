"""From the checks' outcomes to those of the requirements, and to the verdict."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from jointrisk.validation.audit.judging import judge
from jointrisk.validation.report.checks import GRAVEST_FIRST, Check, checks_of, gravest
from jointrisk.validation.report.record import Outcome, Record, Run, Verdicts
from jointrisk.validation.report.requirements import OF_AUDITS, traced
from jointrisk.validation.verdict import Verdict


def judged(run: Run, command: str = "") -> Record:
    """Work out every verdict. For a stored record, `judged(record.run)` must give its own."""
    checks = checks_of(run)
    outcomes = {check.id: check.outcome for check in checks}
    requirements = {
        each.id: gravest([outcomes[id_] for id_ in traced(each, outcomes)])
        for each in run.requirements
    }
    crashed = run.audit and run.audit.crash
    installation: Verdict = "fail" if crashed else _of_installation(checks, requirements)
    audit = judge(run.audit.criteria, run.audit.rows, run.audit.faults)[0] if run.audit else None
    verdict: Verdict = min(installation, audit or "pass", key=GRAVEST_FIRST.index)
    return Record(
        verdict=verdict,
        counts=counted(outcomes.values()),
        command=command,
        verdicts=Verdicts(installation, audit, requirements, outcomes),
        run=run,
    )


def counted(outcomes: Iterable[Outcome]) -> dict[Outcome, int]:
    counts = Counter(outcomes)
    return {outcome: counts[outcome] for outcome in get_args(Outcome)}


def _of_installation(checks: Sequence[Check], requirements: dict[str, Outcome]) -> Verdict:
    """What a protocol leaves out is no obstacle, while each requirement keeps a check that ran."""
    worst = gravest([check.outcome for check in checks if check.group != "audit"])
    if worst == "fail":
        return "fail"
    own = {outcome for id_, outcome in requirements.items() if not id_.startswith(OF_AUDITS)}
    return "pass" if worst == "pass" and own == {"pass"} else "inconclusive"
