"""The options of a verification report, and the exit status of a verdict."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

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
