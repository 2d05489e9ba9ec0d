"""Commands for people to type, spelt from a run's fields. Nothing here runs one."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from jointrisk.tables.source import MARK_NAMES
from jointrisk.validation.report.protocol import AuditCriteria
from jointrisk.validation.report.record import Input, Run


def typed(*words: str) -> str:
    """Quote for a POSIX shell."""
    return " ".join(["jointrisk", *map(_quoted, words)])


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    escaped = "".join(f"\\x{byte:02x}" for byte in word.encode(errors="surrogateescape"))
    return f"$'{escaped}'"


def file_word(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def on_disk(run: Run) -> bool:
    return all(each.name is not None for each in run.inputs)


def command_of(run: Run, report: str) -> str:
    """Return the command that does this run afresh, or "" if only Python can."""
    results = run.given("results")
    if not on_disk(run) or any(each.settings != results[0].settings for each in results):
        return ""
    words = ["validate"]
    if run.audit:
        words = [*audit_words(run, [each.name or "" for each in results])]
        words += reading_words(results[0], run)
        words += [] if run.given("protocol") else criteria_words(run.criteria.audit)
    for each in (*run.given("protocol"), *run.given("intended_use")):
        words += [f"--{each.role.replace('_', '-')}", each.name or ""]
    return typed(*words, "--report", report)


def audit_words(run: Run, results: Sequence[str]) -> Iterator[str]:
    """Spell an audit of these results, with the run's model, patients and draws."""
    (model,), (patients,) = run.given("model"), run.given("patients")
    yield "audit"
    yield from map(file_word, (model.name or "MODEL", patients.name or "PATIENTS", *results))
    yield from reading_words(patients, run)
    for draws in run.given("draws"):
        yield from ("--draws", draws.name or "DRAWS", *reading_words(draws, run))


def criteria_words(criteria: AuditCriteria) -> Iterator[str]:
    for name, value in criteria.model_dump(exclude_defaults=True).items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            yield flag
        else:
            for each in value if isinstance(value, list) else [value]:
                yield from (flag, repr(each))


def reading_words(table: Input, run: Run) -> Iterator[str]:
    settings: dict[str, Any] = table.settings
    (patients,) = run.given("patients")
    inherited = [patients.settings.get("columns", {}).get("id"), "id"]
    values = [
        ("column", f"{name}={own if isinstance(own, str) else own[0]}")
        for name, own in settings.get("columns", {}).items()
        if own != inherited
    ]
    values += [("decimal", MARK_NAMES[mark]) for mark in settings.get("decimal", "")]
    values += [("missing", code) for code in settings.get("missing", ())]
    values += [("encoding", settings["encoding"])] if "encoding" in settings else []
    for option, value in values:
        plain = table.role == "patients" and ":" not in value
        yield from (f"--{option}", value if plain else f"{table.role}:{value}")
