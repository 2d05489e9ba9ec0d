"""The verification report, and the repetition of its record."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jointrisk.api.auditing import audit
from jointrisk.checks import finite_number, finite_numbers
from jointrisk.errors import InputError, OptionError, suggestion
from jointrisk.files import read_text
from jointrisk.model import ModelSource, load_model
from jointrisk.tables import TableFile, TableSource
from jointrisk.tables.source import as_table_file

if TYPE_CHECKING:
    from jointrisk.validation.report.changes import Recheck
    from jointrisk.validation.report.protocol import Protocol
    from jointrisk.validation.report.record import Input, Record, Role, Run

File = str | os.PathLike[str]
Results = TableSource | Sequence[TableSource]
Sources = list[tuple["Role", Any]]

_AUDITED: tuple["Role", ...] = ("model", "patients", "results", "draws")
_COUNTS = ("confirm", "sample_size")


def validation_report(
    report: File, *, protocol: File | None = None, intended_use: File | None = None
) -> "Record":
    """Check this installation, and write the HTML report with its JSON record beside it.

    `protocol` is a TOML file that fixes the acceptance criteria, and `intended_use` a text file
    that the report quotes. It takes about a minute. A failed check is a result, not an error.
    """
    return _reported(Path(report), [], protocol, intended_use, {})


def audit_report(
    model: ModelSource,
    patients: TableSource,
    results: Results,
    report: File,
    *,
    draws: TableSource | None = None,
    protocol: File | None = None,
    intended_use: File | None = None,
    **criteria: Any,
) -> "Record":
    """Audit the results and check this installation, and report both as `validation_report` does.

    `criteria` are the options of `audit`; with a protocol, they may only repeat what it says. The
    audit itself is the record's `run.audit`.
    """
    given = {"model": model, "patients": patients, "results": results, "draws": draws}
    return _reported(Path(report), _listed(given), protocol, intended_use, criteria)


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
    if not run.audit and (extra := _listed(given)):
        raise OptionError(extra[0][0], "is for the record of an audit, and this is not one")
    audits = run.audit and (only is None or any(id_.startswith("audit.") for id_ in chosen))
    sources = _found_again(run, path, given) if audits else []
    criteria = run.criteria.pinned(str(path))
    folder = Path(report or path).parent
    texts = [_moved(each, path, folder) for each in run.inputs if each.role not in _AUDITED]
    kept = [path, *_files(sources), *(folder / (each.path or "") for each in texts)]
    with filing(Path(report), kept) if report else nullcontext(judged) as finish:
        repeated = finish(_run(sources, texts, criteria, run.intended_use, folder, pattern))
    return compared(stored, digest, repeated, pattern)


def _reported(
    report: Path,
    sources: Sources,
    protocol: File | None,
    intended_use: File | None,
    options: Mapping[str, Any],
) -> "Record":
    from jointrisk.validation.report.filing import filing
    from jointrisk.validation.report.protocol import MAX_TEXT_BYTES, load_protocol
    from jointrisk.validation.report.provenance import described

    documents = _listed({"protocol": protocol, "intended_use": intended_use})
    texts = [described(role, source, report.parent) for role, source in documents]
    criteria = _with_options(load_protocol(Path(protocol) if protocol else None), options, protocol)
    use = read_text(Path(intended_use), MAX_TEXT_BYTES).strip() if intended_use else None
    if use == "":
        raise InputError(f"{intended_use}: holds no text")
    with filing(report, _files(sources + documents)) as write:
        return write(_run(sources, texts, criteria, use, report.parent))


def _with_options(
    criteria: "Protocol", options: Mapping[str, Any], protocol: File | None
) -> "Protocol":
    from pydantic import ValidationError

    fixed, given = criteria.audit.model_dump(), {}
    for name, value in options.items():
        if name not in fixed:
            raise OptionError(name, f"is not an option; {suggestion(name, fixed)}")
        if name == "threshold":
            given[name] = finite_numbers(name, value).tolist()
        elif name == "sample_size" and value is None:
            continue
        elif name == "partial":
            given[name] = bool(value)
        else:
            number = finite_number(name, value)
            given[name] = int(number) if name in _COUNTS and not number % 1 else number
        if protocol and given[name] != fixed[name]:
            raise OptionError(name, f"is fixed at {fixed[name]} by {protocol}, not {given[name]}")
    try:
        return criteria.model_copy(update={"audit": criteria.audit.model_validate(fixed | given)})
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['msg'].removeprefix('Input ')}, not {first['input']}"
        raise OptionError(str(first["loc"][0]), cause) from None


def _run(
    sources: Sources,
    texts: Sequence["Input"],
    criteria: "Protocol",
    intended_use: str | None,
    folder: Path,
    only: str = "*",
) -> "Run":
    """The audit comes first, so that bad input fails quickly."""
    from jointrisk.validation.report.gathering import gather
    from jointrisk.validation.report.provenance import described, environment
    from jointrisk.validation.report.record import Run
    from jointrisk.validation.report.requirements import requirements
    from jointrisk.validation.vectors.questions import spelt_out

    date, start = datetime.now(UTC).isoformat(timespec="seconds"), time.process_time()
    inputs = [described(role, source, folder) for role, source in sources]
    found = model = None
    if sources:
        named: dict[str, Any] = dict(sources)
        named["results"] = [source for role, source in sources if role == "results"]
        found = audit(**named, **criteria.audit.model_dump())
        model = spelt_out(load_model(named["model"]))
        for before, (role, source) in zip(inputs, sources, strict=True):
            if described(role, source, folder) != before:
                raise InputError(f"{before.name}: changed during the audit; run it again")
    evidence = gather(criteria.installation, only)
    return Run(
        date=date,
        cpu_seconds=round(time.process_time() - start, 1),
        environment=environment(),
        inputs=(*inputs, *texts),
        intended_use=intended_use,
        criteria=criteria,
        model=model,
        requirements=requirements(audit=bool(found)),
        evidence=evidence,
        audit=found,
    )


def _listed(given: Mapping[Any, Any]) -> Sources:
    """Return each input with its role. Results may be several."""
    listed: Sources = []
    for role, value in given.items():
        several = role == "results" and isinstance(value, Sequence) and not isinstance(value, str)
        if several and not value:
            raise OptionError(role, "needs at least one table")
        for each in value if several else [value] * (value is not None):
            listed.append((role, as_table_file(each, role) if role in _AUDITED[1:] else each))
    return listed


def _files(sources: Sources) -> list[Path]:
    bare = (each.source if isinstance(each, TableFile) else each for _, each in sources)
    return [Path(each) for each in bare if isinstance(each, str | os.PathLike)]


def _found_again(run: "Run", record: Path, given: Mapping[str, Any]) -> Sources:
    """A table given anew is read as the recorded one was, unless it says how itself."""
    sources: Sources = []
    for role in _AUDITED:
        recorded, anew = run.given(role), _listed({role: given[role]})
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
