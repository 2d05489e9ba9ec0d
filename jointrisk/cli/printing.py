"""Results as a table, CSV, JSON or Parquet. No format rounds a value, so its error still holds."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from jointrisk.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

NOT_WRITTEN = {".xlsx", ".xls", ".ods", ".rds", ".rda", ".rdata", ".sas7bdat", ".xpt", ".dta"}
NOT_WRITTEN |= {".sav", ".gz", ".zip", ".pdf", ".docx", ".html", ".png", ".svg", ".tsv"}


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"


def ending_of(output: Path | None, choices: str) -> str:
    """Return the suffix, unless it promises a format that no command writes results in."""
    if (suffix := output.suffix.lower() if output else "") in NOT_WRITTEN:
        raise OptionError("output", f"cannot be a {suffix} file; end its name in {choices}")
    return suffix


def format_of(output: Path | None) -> Format:
    """Return the format that the name of an output file asks for."""
    suffix = ending_of(output, ".csv, .json, .parquet or .txt")
    return next((each for each in Format if suffix == f".{each}"), Format.TABLE)


def check_format(format_: Format, stream: TextIO) -> None:
    """Refuse a format that the stream cannot take. Call it before a long computation."""
    if format_ == Format.PARQUET and stream.isatty():
        raise OptionError("format", "parquet is not text; name a file with --output")


def print_results(results: "pd.DataFrame", format_: Format, stream: TextIO) -> None:
    from jointrisk.tables import writing

    writers = {
        Format.TABLE: writing.write_aligned,
        Format.CSV: writing.write_csv,
        Format.JSON: writing.write_json,
        Format.PARQUET: writing.write_parquet,
    }
    writers[format_](results, stream)
