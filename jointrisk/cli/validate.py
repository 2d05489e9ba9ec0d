"""jointrisk validate"""

from typing import Annotated, Literal

from typer import Option

import jointrisk
from jointrisk.cli.reports import (
    IntendedUseFile,
    ProtocolFile,
    ReportFile,
    ending,
    filed,
    refuse_without_report,
)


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
