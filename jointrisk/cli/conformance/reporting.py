"""How `score` and `live` end: the report, the JUnit file and the exit status."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit

from jointrisk.cli.running import Status
from jointrisk.errors import InputError
from jointrisk.files import opened_output

if TYPE_CHECKING:
    from jointrisk.testing import Report


def report_on(run: Callable[[], "Report"], format_: str, junit: Path | None) -> None:
    from jointrisk.testing import as_json, as_junit, as_table

    if junit and os.path.isfile(junit) and not _is_replaceable(junit):
        raise InputError(f"{junit}: exists, and is not an earlier report; choose another file")
    with opened_output(junit) if junit else nullcontext() as stream:
        report = run()
        if stream:
            stream.write(as_junit(report))
    print(as_json(report) if format_ == "json" else as_table(report))
    if not report.acceptable:
        raise Exit(Status.CHECK_FAILED if report.surprises else Status.NOT_ACCURATE)


def _is_replaceable(path: Path) -> bool:
    from jointrisk.validation.vectors.junit import OPENING

    with path.open("rb") as file:
        return file.read(len(OPENING)) in (b"", OPENING.encode())
