"""The report's two files, which appear together once both are whole."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jointrisk.errors import InputError
from jointrisk.files import opened_output
from jointrisk.validation.report.commands import command_of
from jointrisk.validation.report.provenance import as_text, text_sha256
from jointrisk.validation.report.record import Record, Run, is_record
from jointrisk.validation.report.verdicts import judged


def record_beside(report: Path) -> Path:
    """Only .html is dropped, so that study.v1 and study.v2 do not share a record."""
    return report.with_name(f"{report.name.removesuffix('.html')}.json")


@contextmanager
def filing(report: Path, inputs: Iterable[Path]) -> Iterator[Callable[[Run], Record]]:
    """Yield the function that writes a run. Enter first, so that a bad path fails at once."""
    if report.suffix.lower() in (".json", ".pdf") or not report.name:
        raise InputError(
            f"{report}: a report is HTML, as in report.html; its JSON record is written beside it, "
            "and a browser prints it to PDF"
        )
    beside, inputs = record_beside(report), list(inputs)
    for path in (report, beside):
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is not a plain file, and cannot hold a report or its record")
    if beside.exists() and not is_record(beside):
        raise InputError(
            f"{beside}: is not a report's record, which would replace it; give the report another "
            "name"
        )
    with opened_output(report, inputs) as page, opened_output(beside, inputs) as data:

        def write(run: Run) -> Record:
            from jointrisk.validation.report.page import as_html

            # Another name, so that repeating a run does not replace the report that was filed.
            again = as_text(report.with_stem(f"{report.stem}-repeated"))
            record = judged(run, command_of(run, again))
            text = record.to_json()
            page.write(as_html(record, as_text(beside), text_sha256(text)))
            data.write(text)
            return record

        yield write
