"""The repetition of a report's record."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jointrisk.api.auditing import Results
from jointrisk.api.report_runs import AUDITED, File, Sources, files_of, listed, recorded_run
from jointrisk.errors import InputError, OptionError, suggestion
from jointrisk.model import ModelSource
from jointrisk.tables import TableFile, TableSource
from jointrisk.tables.source import as_table_file

if TYPE_CHECKING:
    from jointrisk.validation.report.changes import Recheck
    from jointrisk.validation.report.record import Input, Run


def recheck(
    record: File,
    *,
    only: str | None = None,
    report: File | None = None,
    model: ModelSource | None = None,
    patients: TableSource | None = None,
    results: Results | None = None,
    draws: TableSource | None = None,
) -> "Recheck":
    """Repeat a recorded run under its own criteria, and say what changed.

    An audit's files are looked for where they were, as seen from the record; give those that have
    moved or were data frames. `only` is the id of the checks to repeat, in which * is any text.
    `report` writes the report of the new run.
    """
    from jointrisk.validation.report.changes import compared
    from jointrisk.validation.report.filing import filing
    from jointrisk.validation.report.provenance import file_sha256
    from jointrisk.validation.report.record import load_record
    from jointrisk.validation.report.verdicts import judged

    path, pattern = Path(record), only or "*"
    stored = load_record(path)
    run, digest = stored.run, file_sha256(path)
    try:
        judged(run)
        for each in run.inputs:
            TableFile(path, **each.settings)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        raise InputError(f"{path}: holds values that no run records; it was edited") from None
    chosen = [id_ for id_ in stored.verdicts.checks if fnmatchcase(id_, pattern)]
    if only is not None and report is not None:
        raise OptionError("only", "repeats part of a run, and a report needs the whole")
    if only is not None and not chosen:
        raise OptionError("only", f"matches no check; {suggestion(only, stored.verdicts.checks)}")
    given = {"model": model, "patients": patients, "results": results, "draws": draws}
    if not run.audit and (extra := listed(given)):
        raise OptionError(extra[0][0], "is for the record of an audit, and this is not one")
    audits = run.audit and (only is None or any(id_.startswith("audit.") for id_ in chosen))
    sources = _found_again(run, path, given) if audits else []
    criteria = run.criteria.pinned(str(path))
    folder = Path(report or path).parent
    texts = [_moved(each, path, folder) for each in run.inputs if each.role not in AUDITED]
    kept = [path, *files_of(sources), *(folder / (each.path or "") for each in texts)]
    with filing(Path(report), kept) if report else nullcontext(judged) as finish:
        repeated = finish(recorded_run(sources, texts, criteria, run.intended_use, folder, pattern))
    return compared(stored, digest, repeated, pattern)


def _found_again(run: "Run", record: Path, given: Mapping[str, Any]) -> Sources:
    """A table given anew is read as the recorded one was, unless it says how itself."""
    sources: Sources = []
    for role in AUDITED:
        recorded, anew = run.given(role), listed({role: given[role]})
        if anew:
            pairs = [(source, recorded[0].settings if recorded else {}) for _, source in anew]
        else:
            pairs = [(_where(each, run, record), each.settings) for each in recorded]
        for source, settings in pairs:
            if role != "model" and not (table := as_table_file(source, role)).settings:
                source = TableFile(table.source, **settings)
            sources.append((role, source))
    return sources


def _where(recorded: "Input", run: "Run", record: Path) -> Any:
    if recorded.path is None:
        if recorded.role == "model":
            return run.model
        raise OptionError(recorded.role, "is needed, since the recorded run had a data frame")
    path = _beside(record, recorded.path)
    if not path.exists():
        raise OptionError(recorded.role, f"is needed, since there is no longer a file {path}")
    return path


def _beside(record: Path, relative: str) -> Path:
    whole = Path(os.path.normpath(record.parent.resolve() / relative))
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole


def _moved(text: "Input", record: Path, folder: Path) -> "Input":
    """What a protocol or a statement of use says is in the record, so its file is not read."""
    from jointrisk.validation.report.provenance import seen_from

    return replace(text, path=seen_from(folder, _beside(record, text.path or "")))
