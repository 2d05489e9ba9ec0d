"""A report as text for a terminal, or as JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from jointrisk.text import printable
from jointrisk.validation.terminal import sections, wrapped
from jointrisk.validation.vectors.clues import matching_mistakes, shared_traits
from jointrisk.validation.vectors.flags import DIFFICULTIES
from jointrisk.validation.vectors.questions import LAYERS, REFUSAL
from jointrisk.validation.vectors.report import STANDINGS, Check, Report, count

MOST_SHOWN = 3


def as_json(report: Report) -> str:
    def fields(check: Check) -> dict[str, object]:
        own = {name: value for name, value in vars(check).items() if name != "vector"}
        wanted = {"expected", "difficulty", "features", "flags"}
        return own | (check.vector.model_dump(include=wanted) if check.vector else {})

    summary = {
        "verdict": report.verdict,
        "acceptable": report.acceptable,
        "vectors_version": report.version,
        "rtol": report.criteria.rtol,
        "atol": report.criteria.atol,
        "allow_unsupported": report.allowance.unsupported,
        "known_failures": sorted(report.allowance.known_failures),
        "counts": report.counts,
        "groups": {group: count(checks) for group, checks in report.groups().items()},
        "first_wrong_layer": report.first_wrong_layer,
        "shared_traits": [asdict(clue) for clue in shared_traits(report)],
        "diagnoses": [asdict(clue) for clue in matching_mistakes(report)],
        "saved_case": report.saved_case and str(report.saved_case),
        "checks": [fields(check) for check in report.checks],
    }
    return json.dumps(summary, indent=2)


def as_table(report: Report) -> str:
    parts = (_counts(report), _first_layer(report), _others(report), _ending(report))
    return sections(parts)


def verdict_line(report: Report) -> str:
    counts = ", ".join(f"{n} {standing}" for standing, n in report.counts.items() if n)
    allowed = report.acceptable and report.verdict != "pass"
    return f"verdict: {report.verdict} ({counts}){'; allowed by the options given' * allowed}"


def _wrapped(text: str, indent: str = "") -> list[str]:
    """Ids stay whole, since users copy them."""
    return wrapped(text, indent, indent + "    " * bool(indent), whole_words=True)


def _counts(report: Report) -> Iterator[str]:
    def row(name: str, *cells: object) -> str:
        return f"{name:<18}{''.join(f'{cell:>13}' for cell in cells)}".rstrip()

    criteria = report.criteria
    yield f"vectors version {report.version}, rtol {criteria.rtol:g}, atol {criteria.atol:g}"
    yield ""
    yield row("", *STANDINGS, "least digits")
    for group, checks in report.groups().items():
        digits = min((c.digits for c in checks if c.digits is not None), default="")
        yield row(group, *count(checks).values(), digits)


def _listed(checks: Sequence[Check]) -> Iterator[str]:
    """Show the easiest first, since they are the quickest to redo by hand."""

    def hardness(check: Check) -> int:
        return DIFFICULTIES.index(check.vector.difficulty) if check.vector else 0

    for check in sorted(checks, key=hardness)[:MOST_SHOWN]:
        yield from _wrapped(": ".join(filter(None, (check.id, check.outcome, check.detail))), "  ")
    if len(checks) > MOST_SHOWN:
        yield f"  and {len(checks) - MOST_SHOWN} more"


def _first_layer(report: Report) -> Iterator[str]:
    if not (layer := report.first_wrong_layer):
        return
    groups = report.groups()
    yield f"first wrong layer: {layer}"
    yield from _listed([c for c in report.failures if c.group == layer and c.outcome != "missing"])
    earlier = list(LAYERS)[: list(LAYERS).index(layer)] if layer in LAYERS else []
    if unseen := [name for name in earlier if not count(groups[name])["passed"]]:
        yield from _wrapped(f"The cause may lie earlier: nothing passed in {', '.join(unseen)}.")
    for title, clues in (
        ("these failures go with:", shared_traits(report)),
        ("the wrong risks match:", matching_mistakes(report)),
    ):
        yield from [title] if clues else []
        for clue in clues:
            yield from _wrapped(f"{clue.name} ({clue.evidence}): {clue.meaning}", "  ")


def _others(report: Report) -> Iterator[str]:
    def section(title: str, checks: Iterable[Check]) -> list[str]:
        chosen = list(checks)
        return [f"{title}:", *_listed(chosen)] if chosen else []

    failures, first = report.failures, report.first_wrong_layer
    later = [c for c in failures if c.vector and c.group != first]
    yield from section("missing", (c for c in failures if c.outcome == "missing"))
    no_number = (c for c in later if c.outcome not in ("wrong", "missing") and c.group != REFUSAL)
    yield from section("no answer in later layers", no_number)
    yield from section(REFUSAL, (c for c in later if c.group == REFUSAL and c.outcome != "missing"))
    for group in ("start", "invariance", "search"):
        yield from section(group, (c for c in failures if c.group == group))
    yield from section("undecided", (c for c in report.checks if c.standing == "undecided"))
    yield from section(
        "search",
        (c for c in report.checks if c.id == "search" and c.outcome in ("pass", "unsupported")),
    )
    if report.saved_case:
        yield f"the case is saved in {printable(str(report.saved_case))}"


def _ending(report: Report) -> Iterator[str]:
    known = report.allowance.known_failures
    for title, ids in (
        ("listed as known failures, but did not fail", report.surprises & known),
        ("failed, and not listed as known failures", known and report.surprises - known),
    ):
        if ids:
            more = f" and {len(ids) - 10} more" * (len(ids) > 10)
            yield from _wrapped(f"{title}: {', '.join(sorted(ids)[:10])}{more}")
    if report.verdict == "inconclusive" and report.counts["unsupported"]:
        yield "Nothing failed, but what is unsupported has not passed."
    yield verdict_line(report)
