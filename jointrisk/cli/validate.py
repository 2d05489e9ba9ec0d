"""jointrisk validate"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

import jointrisk
from jointrisk.cli.running import Status, say
from jointrisk.errors import OptionError

if TYPE_CHECKING:
    from jointrisk.validation.report.record import Record

ReportFile = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Write the verification report as HTML, with its JSON record beside it. It takes "
        "about a minute.",
    ),
]
ProtocolFile = Annotated[
    Path | None, Option(metavar="FILE", help="The report's acceptance criteria, in TOML.")
]
IntendedUseFile = Annotated[
    Path | None, Option(metavar="FILE", help="Your statement of intended use, for the report.")
]


def validate(
    format_: Annotated[
        Literal["table", "json"], Option("--format", help="JSON keeps every digit and every twin.")
    ] = "table",
    report: ReportFile = None,
    protocol: ProtocolFile = None,
    intended_use: IntendedUseFile = None,
) -> None:
    """Check this installation: symbolic proofs, and worked examples through both engines."""
    if report:
        from jointrisk.validation.report.layout import summary

        record = jointrisk.validation_report(report, protocol=protocol, intended_use=intended_use)
        print(record.to_json().rstrip() if format_ == "json" else summary(record))
        raise filed(report, record)
    refuse_without_report(protocol=protocol, intended_use=intended_use)
    from jointrisk.validation.layout import as_json, as_table

    validation = jointrisk.validate()
    print(as_json(validation) if format_ == "json" else as_table(validation))
    raise ending(validation.verdict)


def ending(verdict: str) -> Exit:
    known = {"pass": Status.SUCCESS, "fail": Status.CHECK_FAILED}
    return Exit(known.get(verdict, Status.NOT_ACCURATE))


def filed(report: Path, record: "Record") -> Exit:
    from jointrisk.validation.report.filing import record_beside

    say(f"wrote {report} and {record_beside(report)}, with the verdict {record.verdict}")
    return ending(record.verdict)


def refuse_without_report(**files: Path | None) -> None:
    for option, path in files.items():
        if path:
            raise OptionError(option, "is for a report; add --report FILE")
