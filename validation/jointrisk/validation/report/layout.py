"""A report's summary, and a recheck, as text for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from jointrisk.validation.report.changes import Kind, Recheck
from jointrisk.validation.report.checks import GROUPS, Check, checks_of, not_passed
from jointrisk.validation.report.record import Outcome, Record
from jointrisk.validation.report.verdicts import counted
from jointrisk.validation.terminal import wrapped

HEADINGS: dict[Outcome, str] = {
    "pass": "passed",
    "fail": "failed",
    "inconclusive": "inconclusive",
    "unsupported": "unsupported",
    "not run": "not run",
}
_MOST_LISTED = 10
_KINDS: dict[Kind, str] = {
    "record": "Verdicts in the record that its own evidence does not give (stated -> recomputed)",
    "input": "Inputs that changed (SHA-256)",
    "outcome": "Outcomes that changed",
    "value": "Values that changed by more than their errors",
    "environment": "Changes in the environment",
    "added": "Checks that this release adds",
    "last digits": "Values that moved within their errors",
}


def counts_by_group(checks: Sequence[Check]) -> dict[str, dict[Outcome, int]]:
    outcomes = {name: [c.outcome for c in checks if c.group == key] for key, name in GROUPS.items()}
    return {name: counted(own) for name, own in outcomes.items() if own}


def summary(record: Record) -> str:
    checks = checks_of(record.run)
    rows: dict[str, Mapping[Outcome, object]] = {
        "": HEADINGS,
        **counts_by_group(checks),
        "All checks": record.counts,
    }
    width = max(map(len, rows))
    table = [
        name.ljust(width)
        + "".join(f"{row[key]:>{len(text) + 2}}" for key, text in HEADINGS.items())
        for name, row in rows.items()
    ]
    unpassed = not_passed(checks)
    verdicts = [f"installation: {record.verdicts.installation}"] * bool(record.run.audit)
    return "\n".join([*table, *_listed(unpassed), "", *verdicts, f"verdict: {record.verdict}"])


def _listed(checks: Sequence[Check]) -> Iterator[str]:
    yield from [""] * bool(checks)
    for check in checks[:_MOST_LISTED]:
        text = f"{check.outcome.upper()}  {check.id}: {' '.join(check.remarks[:1])}"
        yield from wrapped(text, "", "      ")
    if len(checks) > _MOST_LISTED:
        yield f"and {len(checks) - _MOST_LISTED:,} more checks that did not pass"


def as_text(found: Recheck) -> str:
    lines = [
        f"record: SHA-256 {found.record_sha256}",
        f"checks repeated: {found.checks_repeated:,}",
    ]
    for kind in get_args(Kind):
        changes = [change for change in found.changes if change.kind == kind]
        lines += ["", f"{_KINDS[kind]}: {len(changes):,}"] * bool(changes)
        shown = [] if kind in ("added", "last digits") else changes[:_MOST_LISTED]
        for change in shown:
            lines += wrapped(f"{change.what}: {change.before} -> {change.now}", "  ", "      ")
        lines += ["  ... (--format json lists them all)"] * (0 < len(shown) < len(changes))
    same = found.verdict == found.recorded_verdict
    return "\n".join(
        [
            *lines,
            *_listed(found.not_passed),
            "",
            f"reproduced: {'yes' if found.reproduced else 'NO'}",
            f"verdict: {found.verdict}, "
            + ("as recorded" if same else f"but recorded as {found.recorded_verdict}"),
        ]
    )
