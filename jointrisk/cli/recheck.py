"""jointrisk recheck"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import jointrisk
from jointrisk.cli.reports import ReportFile, ending

Moved = Annotated[Path | None, Option(metavar="FILE", help="Use this in the recorded one's place.")]


def recheck(
    record: Annotated[Path, Argument(metavar="RECORD", help="The JSON file beside a report.")],
    *,
    only: Annotated[
        str | None, Option(metavar="ID", help="Repeat only this check; * stands for any text.")
    ] = None,
    model: Moved = None,
    patients: Moved = None,
    results: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Use this in the recorded ones' place. May be repeated."),
    ] = None,
    draws: Moved = None,
    report: ReportFile = None,
    format_: Annotated[
        Literal["table", "json"], Option("--format", help="JSON lists every change.")
    ] = "table",
) -> None:
    """Repeat the run of a verification report, and say what changed."""
    found = jointrisk.recheck(
        record,
        only=only,
        report=report,
        model=model,
        patients=patients,
        results=results or None,
        draws=draws,
    )
    from jointrisk.validation.report.layout import as_text

    print(found.to_json() if format_ == "json" else as_text(found))
    raise ending(found.verdict if found.reproduced else "fail")
