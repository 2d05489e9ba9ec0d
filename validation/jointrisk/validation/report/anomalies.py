"""The checks that did not pass, gathered by cause, each lot with its smallest reproducer."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jointrisk.validation.audit.records import Audit
from jointrisk.validation.audit.wording import located
from jointrisk.validation.report.checks import GROUPS, Check, audit_check_id, not_passed
from jointrisk.validation.report.commands import audit_words, criteria_words, file_word, typed
from jointrisk.validation.report.record import Outcome, Run
from jointrisk.validation.report.shrinking import as_results, fewest_rows
from jointrisk.validation.vectors.questions import EVERY_LAYER
from jointrisk.validation.vectors.records import shipped
from jointrisk.validation.wording import counted

REPRODUCER = "reproducer.csv"
_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Anomaly:
    title: str
    outcome: Outcome
    checks: tuple[Check, ...]
    """The reproducer's comes first."""
    reproducer: str
    """What it is, in words."""
    data: str
    command: str


def anomalies(run: Run, checks: Sequence[Check], record_name: str) -> list[Anomaly]:
    """The audit's come first, then the vectors' from the lowest layer, where a fault begins."""
    unpassed = not_passed(checks)
    again = ("recheck", file_word(record_name), "--only")
    found = []
    if run.audit:
        found += [_of_audit(run, run.audit, c, again) for c in unpassed if c.group == "audit"]
    found += _of_vectors(run, [check for check in unpassed if check.group == "vectors"], again)
    alike = defaultdict(list)
    for check in (each for each in unpassed if each.group not in ("audit", "vectors")):
        alike[check.group, check.outcome].append(check)
    for (group, outcome), own in alike.items():
        # An example that crashed is one check, under the id that its numbers begin with.
        pattern = own[0].id + "*" * (group == "examples" and not own[0].values)
        words = "The first of these checks, run alone."
        found.append(Anomaly(GROUPS[group], outcome, tuple(own), words, "", typed(*again, pattern)))
    return found


def _of_vectors(run: Run, checks: Sequence[Check], again: Sequence[str]) -> Iterator[Anomaly]:
    vectors = {f"vector.{vector.id}": vector for vector in shipped().vectors}

    def question(check: Check) -> str:
        asked = shipped().question(vectors[check.id].question)
        return "{" + ",\n ".join(json.dumps({key: x})[1:-1] for key, x in asked.items()) + "}"

    alike = defaultdict(list)
    for check in checks:
        sources = " and ".join(remark.partition(":")[0] for remark in check.remarks)
        alike[EVERY_LAYER.index(vectors[check.id].layer), sources, check.outcome].append(check)
    for (_, sources, outcome), own in sorted(alike.items()):
        own.sort(key=lambda check: (len(vectors[check.id].features), len(question(check))))
        layer = vectors[own[0].id].layer.replace("_", " ")
        engines = "both engines" if "and" in sources else f"the {sources} engine"
        yield Anomaly(
            f"Test vectors of the layer “{layer}”, in {engines}",
            outcome,
            tuple(own),
            f"{own[0].id} needs the fewest features and data of these. Its question is:",
            question(own[0]),
            typed(*again, own[0].id),
        )


def _of_audit(run: Run, audit: Audit, check: Check, again: Sequence[str]) -> Anomaly:
    def anomaly(words: str, data: str = "", command: str = typed(*again, check.id)) -> Anomaly:
        return Anomaly(check.title, check.outcome, (check,), words, data, command)

    if faults := [fault for fault in audit.faults if audit_check_id(fault.kind) == check.id]:
        listed = [located(fault) for fault in faults[:_FAULTS_SHOWN]]
        more = [f"and {len(faults) - len(listed):,} more"] * (len(faults) > len(listed))
        words = "It takes no calculation: look for these rows in the results."
        return anomaly(words, "\n".join(listed + more))
    finding = next((each for each in audit.findings if audit_check_id(each.name) == check.id), None)
    if not (rows := fewest_rows(audit, finding) if finding else []):
        return anomaly(
            "No few rows show it alone. This repeats the audit, without the other checks."
        )
    used = audit.criteria
    changes = {"partial": True, "threshold": [], "se_factor": used.se_factor}
    if used.parameter_draws and not used.monte_carlo:
        # From so few rows an audit cannot tell that the results are exact.
        changes["sample_size"] = 0
    criteria = run.criteria.audit.model_copy(update=changes)
    return anomaly(
        f"{counted(len(rows), 'row')} of the results can show it alone. Save this as {REPRODUCER}:",
        as_results(rows, with_se=used.monte_carlo and not used.sample_size),
        typed(*audit_words(run, [REPRODUCER]), *criteria_words(criteria)),
    )
