"""What differs between a stored run and its repetition."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal, localcontext
from fnmatch import fnmatchcase
from itertools import zip_longest
from typing import Literal

from pydantic import TypeAdapter

from jointrisk.validation.audit.records import Audit
from jointrisk.validation.audit.wording import located
from jointrisk.validation.records import Value
from jointrisk.validation.report.checks import WIDE, Check, checks_of, gravest, not_passed
from jointrisk.validation.report.record import Outcome, Record, Run
from jointrisk.validation.report.verdicts import judged

Kind = Literal["record", "input", "outcome", "value", "environment", "added", "last digits"]

HARMLESS: tuple[Kind, ...] = ("environment", "added", "last digits")
"""A run is still reproduced with these."""
ABSENT = "absent"


@dataclass(frozen=True)
class Change:
    kind: Kind
    what: str
    before: str
    now: str


@dataclass(frozen=True, repr=False)
class Recheck:
    """The results of `jointrisk.recheck`."""

    reproduced: bool
    """Whether the inputs and the results are as recorded, whatever the verdict."""
    verdict: Outcome
    recorded_verdict: Outcome
    record_sha256: str
    checks_repeated: int
    changes: tuple[Change, ...]
    not_passed: tuple[Check, ...]

    def __repr__(self) -> str:
        summary = f"reproduced={self.reproduced}, verdict={self.verdict!r}"
        return f"Recheck({summary}, {len(self.changes)} changes)"

    def to_json(self) -> str:
        return TypeAdapter(type(self)).dump_json(self, indent=2, ensure_ascii=True).decode()


def compared(stored: Record, digest: str, repeated: Record, only: str = "*") -> Recheck:
    """`only` is the pattern of the checks that were repeated."""
    before, now = (
        {check.id: check for check in checks_of(record.run) if fnmatchcase(check.id, only)}
        for record in (stored, repeated)
    )
    old, new = stored.run, repeated.run
    same_code = old.environment.code_sha256 == new.environment.code_sha256
    changes = (
        *_within_the_record(stored),
        *(_of_inputs(old, new) if new.audit or not old.audit else ()),
        *_of_checks(before, now, same_code),
        *(_of_audit(old.audit, new.audit) if old.audit and new.audit else ()),
        *_differing("environment", _surroundings(old), _surroundings(new)),
    )
    verdicts: list[Outcome] = [stored.verdict, repeated.verdict]
    if only != "*":
        verdicts = [gravest([check.outcome for check in each.values()]) for each in (before, now)]
    return Recheck(
        reproduced=all(change.kind in HARMLESS for change in changes),
        verdict=verdicts[1],
        recorded_verdict=verdicts[0],
        record_sha256=digest,
        checks_repeated=len(now),
        changes=changes,
        not_passed=not_passed(now.values()),
    )


def _differing(
    kind: Kind, before: Mapping[str, object], now: Mapping[str, object]
) -> Iterator[Change]:
    for what in {**before, **now}:
        old, new = (str(each.get(what, ABSENT)) for each in (before, now))
        if old != new:
            yield Change(kind, what, old, new)


def _within_the_record(stored: Record) -> Iterator[Change]:
    def stated(record: Record) -> dict[str, object]:
        verdicts = record.verdicts
        return {
            "the verdict": record.verdict,
            "the installation's verdict": verdicts.installation,
            "the audit's verdict": verdicts.audit,
            **{f"the count of {outcome}": count for outcome, count in record.counts.items()},
            **verdicts.requirements,
            **verdicts.checks,
        }

    return _differing("record", stated(stored), stated(judged(stored.run)))


def _of_inputs(old: Run, new: Run) -> Iterator[Change]:
    for role in dict.fromkeys(each.role for each in (*old.inputs, *new.inputs)):
        for before, now in zip_longest(old.given(role), new.given(role)):
            hashes = [each.sha256 if each else ABSENT for each in (before, now)]
            if hashes[0] != hashes[1]:
                name = (now or before).name or "in memory"
                yield Change("input", f"{role} ({name})", *hashes)


def _surroundings(run: Run) -> dict[str, str]:
    found = run.environment
    hashes = {"code": found.code_sha256, "vectors": found.vectors_sha256}
    return found.versions | {"platform": found.platform} | hashes


def _of_checks(
    before: Mapping[str, Check], now: Mapping[str, Check], same_code: bool
) -> Iterator[Change]:
    for id_ in {**before, **now}:
        old, new = before.get(id_), now.get(id_)
        outcomes = [each.outcome if each else ABSENT for each in (old, new)]
        if outcomes[0] != outcomes[1]:
            # The same code has the same checks, so then one was taken out of the record.
            added = not old and not same_code and outcomes[1] == "pass"
            yield Change("added" if added else "outcome", id_, *outcomes)
        elif old and new:
            for first, second in zip(old.values, new.values, strict=False):
                if first.value != second.value:
                    kind: Kind = "last digits" if _overlap(first, second) else "value"
                    yield Change(kind, f"{id_} ({first.source})", first.value, second.value)


def _overlap(first: Value, second: Value) -> bool:
    with localcontext(WIDE):
        gap = abs(Decimal(first.value) - Decimal(second.value))
        return gap <= Decimal(first.error) + Decimal(second.error)


def _of_audit(old: Audit, new: Audit) -> Iterator[Change]:
    named = [", ".join(each.name for each in audit.diagnoses) or "none" for audit in (old, new)]
    if named[0] != named[1]:
        yield Change("outcome", "the diagnosis", *named)
    before, now = (
        {(row.id, row.event, row.landmark, row.horizon): row for row in audit.rows}
        for audit in (old, new)
    )
    for key, row in (before | now).items():
        first, second = before.get(key), now.get(key)
        risks = [repr(each.risk) if each else ABSENT for each in (first, second)]
        if risks[0] != risks[1]:
            yield Change("value", f"reported risk of {located(row)}", *risks)
        if first and second and (gap := abs(first.expected.value - second.expected.value)):
            within = gap <= first.expected.error + second.expected.error
            values = repr(first.expected.value), repr(second.expected.value)
            yield Change(
                "last digits" if within else "value", f"right risk of {located(row)}", *values
            )
