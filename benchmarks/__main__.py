"""python -m benchmarks"""

import os
import warnings
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits

from benchmarks import scale, targets, wide
from benchmarks.sections import Folders, hardware, print_section
from jointrisk import AccuracyWarning


class Name(StrEnum):
    TARGETS = "targets"
    WIDE = "wide"
    SCALE = "scale"


SECTIONS = {Name.TARGETS: targets.section, Name.WIDE: wide.section, Name.SCALE: scale.section}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "jointrisk-benchmarks")

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command()
def main(
    names: Annotated[
        list[Name] | None, typer.Argument(metavar="[targets|wide|scale]...", help="[default: all]")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Only rows whose name holds this. May be repeated."),
    ] = None,
    skip: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="No rows whose name holds this. May be repeated."),
    ] = None,
    cache: Annotated[Path, typer.Option(metavar="DIR", help="Where R's fits are kept.")] = CACHE,
) -> None:
    """Print Markdown tables of times. The exit status is 1 if a row could not be measured."""

    def wanted(row: str) -> bool:
        return any(text in row for text in only or [""]) and not any(t in row for t in skip or [])

    with TemporaryDirectory() as scratch, threadpool_limits(1), warnings.catch_warnings():
        # Rows that miss their tolerance are counted in the tables.
        warnings.simplefilter("ignore", AccuracyWarning)
        sections = [SECTIONS[name](Folders(Path(scratch), cache)) for name in names or Name]
        if not any(wanted(row) for section in sections for row in section.rows):
            raise typer.BadParameter("no row is left to time")
        print(hardware())
        measured = [print_section(section, wanted) for section in sections]
    raise typer.Exit(0 if all(measured) else 1)


if __name__ == "__main__":
    app()
