"""The verification report."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jointrisk.api.auditing import Results
from jointrisk.api.report_runs import File, Sources, files_of, listed, recorded_run
from jointrisk.checks import finite_number, finite_numbers
from jointrisk.errors import InputError, OptionError, suggestion
from jointrisk.files import read_text
from jointrisk.model import ModelSource
from jointrisk.tables import TableSource

if TYPE_CHECKING:
    from jointrisk.validation.report.protocol import Protocol
    from jointrisk.validation.report.record import Record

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
    return _reported(Path(report), listed(given), protocol, intended_use, criteria)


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

    documents = listed({"protocol": protocol, "intended_use": intended_use})
    texts = [described(role, source, report.parent) for role, source in documents]
    criteria = _with_options(load_protocol(Path(protocol) if protocol else None), options, protocol)
    use = read_text(Path(intended_use), MAX_TEXT_BYTES).strip() if intended_use else None
    if use == "":
        raise InputError(f"{intended_use}: holds no text")
    with filing(report, files_of(sources + documents)) as write:
        return write(recorded_run(sources, texts, criteria, use, report.parent))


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
