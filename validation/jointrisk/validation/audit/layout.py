"""An audit as text for a terminal."""

from collections import Counter
from collections.abc import Iterator
from math import floor

from jointrisk.tables.cells import spelt
from jointrisk.validation.audit.records import Audit, Crossing, Row
from jointrisk.validation.audit.summary import correct_digits
from jointrisk.validation.audit.wording import has_several_events
from jointrisk.validation.terminal import columns, sections, wrapped
from jointrisk.validation.wording import counted

_MARKS = {"pass": "ok", "fail": "FAIL", "inconclusive": "OPEN"}
_IDS_SHOWN = 8


def as_text(audit: Audit) -> str:
    parts = (
        [f"verdict: {audit.verdict}{_qualifier(audit)}"],
        [line for f in audit.findings for line in wrapped(f.text, f"{_MARKS[f.verdict]:<6}")],
        _diagnoses(audit),
        _effects(audit),
        _worst_rows(audit),
        [line for note in audit.notes for line in wrapped(note, "note: ")],
    )
    return sections(parts)


def _qualifier(audit: Audit) -> str:
    passed, names = audit.verdict == "pass", {finding.name for finding in audit.findings}
    unconfirmed = "engines" in names and not any(row.reference for row in audit.rows)
    return (
        f", to within {audit.criteria.margin:g}" * (passed and "margin" in names)
        + ", on the printed digits" * (passed and "printed digits" in names)
        + ", by the numeric engine alone" * unconfirmed
        + ", because jointrisk itself failed" * bool(audit.crash and audit.verdict != "fail")
    )


def _diagnoses(audit: Audit) -> Iterator[str]:
    sharing = Counter(diagnosis.rank for diagnosis in audit.diagnoses)
    if audit.diagnoses:
        yield "Mistakes that explain the results"
    for each in audit.diagnoses:
        tie = " (these results cannot tell it from the others of this rank)"
        yield f"{each.rank:>2}. {each.name}{tie * (sharing[each.rank] > 1)}"
        variant = f" Best variant: {each.variant}." * bool(each.variant)
        yield from wrapped(f"{each.description}{variant} {each.evidence}", "    ")


def _effects(audit: Audit) -> Iterator[str]:
    if accuracy := audit.accuracy:
        yield (
            f"Correct digits: {_digits(accuracy.fewest_digits)} at worst, "
            f"{_digits(accuracy.median_digits)} at the median. "
            f"The largest absolute error is {accuracy.largest_error:.2g}."
        )
    patients = len({row.id for row in audit.rows})
    for crossing in audit.crossings:
        yield from wrapped(_crossed(crossing, patients), f"Threshold {spelt(crossing.threshold)}: ")


def _digits(digits: float) -> str:
    return f"{floor(10 * digits) / 10:.1f}"


def _crossed(crossing: Crossing, patients: int) -> str:
    sides = [
        f"; wrongly {side}: {', '.join(ids[:_IDS_SHOWN])}{', ...' * (len(ids) > _IDS_SHOWN)}"
        for side, ids in (("above", crossing.wrongly_above), ("below", crossing.wrongly_below))
        if ids
    ]
    return f"crossed by {crossing.patients:,} of {counted(patients, 'patient')}{''.join(sides)}"


def _worst_rows(audit: Audit) -> Iterator[str]:
    if not audit.worst_rows:
        return
    events = has_several_events(audit.rows)
    cells = [_cells(row, audit.criteria.monte_carlo, events) for row in audit.worst_rows]
    yield "Worst rows, against what each is allowed"
    yield from columns([list(cells[0]), *(list(row.values()) for row in cells)])


def _cells(row: Row, monte_carlo: bool, events: bool) -> dict[str, str]:
    shown = min(int(correct_digits(row)) + 4, 15)
    return {
        "id": row.id,
        **({"event": row.event} if events else {}),
        "landmark": f"{row.landmark:g}",
        "horizon": f"{row.horizon:g}",
        "reported": f"{row.risk:.{shown}g}",
        **({"se": f"{row.se:.2g}"} if monte_carlo else {}),
        "right": f"{row.expected.value:.{shown}g}",
        "difference": f"{row.risk - row.expected.value:+.2g}",
        "digits": _digits(correct_digits(row)),
        "judged by": f"{'reference' if row.reference else 'numeric'} ±{row.evidence.error:.1e}",
    }
